//! The grammar of XPath 2.0, by recursive descent. The numbers are those of its productions.

mod operators;
mod paths;
mod scanner;
mod types;

use scanner::Scanner;

use super::compile::{Compiler, StaticContext, expanded};
use super::error::fail;
use super::expr::{ExprId, Op, SequenceType};
use super::with_more_stack;
use super::{FUNCTIONS_NAMESPACE, Result};
use crate::message::shown;
use crate::xml::XML_NAMESPACE;
use crate::xml::dom::Name;

/// Far above what anybody writes. It bounds the memory that the stack takes.
const DEEPEST: usize = 2_000;

/// The functions that calculate with their first argument.
const CALCULATING: [&str; 9] =
    ["sum", "avg", "min", "max", "abs", "round", "round-half-to-even", "floor", "ceiling"];

struct Parser<'p> {
    compiler: &'p mut Compiler,
    context: &'p StaticContext<'p>,
    scanner: Scanner<'p>,
    depth: usize,
}

pub fn expression(compiler: &mut Compiler, text: &str, context: &StaticContext) -> Result<ExprId> {
    whole(compiler, text, context, |parser| parser.expression())
}

pub fn sequence_type(compiler: &mut Compiler, text: &str, context: &StaticContext) -> Result<SequenceType> {
    whole(compiler, text, context, |parser| parser.sequence_type())
}

fn whole<T>(
    compiler: &mut Compiler,
    text: &str,
    context: &StaticContext,
    parse: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<T> {
    let mut parser = Parser { compiler, context, scanner: Scanner::new(text), depth: 0 };
    let parsed = parse(&mut parser)?;
    if parser.scanner.is_at_end() {
        Ok(parsed)
    } else {
        Err(parser.scanner.expected("an operator or the end"))
    }
}

impl<'p> Parser<'p> {
    /// `[2] Expr`
    fn expression(&mut self) -> Result<ExprId> {
        let mut items = vec![self.single()?];
        while self.scanner.eat(",") {
            items.push(self.single()?);
        }
        Ok(self.compiler.sequence(items))
    }

    /// `[3] ExprSingle`
    fn single(&mut self) -> Result<ExprId> {
        self.nested(|parser| {
            for keyword in ["for", "let", "some", "every"] {
                if parser.scanner.eat_word_before(keyword, "$") {
                    return parser.binding(keyword);
                }
            }
            if parser.scanner.eat_word_before("if", "(") { parser.conditional() } else { parser.or() }
        })
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            fail!("XPST0003", "an expression may nest {DEEPEST} deep at most");
        }
        self.depth += 1;
        let parsed = with_more_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    /// `[4] ForExpr`, `[6] QuantifiedExpr` or 3.1's `LetExpr`, from one of its variables on.
    fn binding(&mut self, keyword: &str) -> Result<ExprId> {
        self.scanner.expect("$")?;
        let (name, _) = self.variable_name()?;
        if keyword == "let" { self.scanner.expect(":=") } else { self.scanner.expect_word("in") }?;
        let input = self.single()?;
        let mark = self.compiler.enter_scope();
        let slot = self.compiler.declare_local(&name);
        let body = if self.scanner.eat(",") {
            self.nested(|parser| parser.binding(keyword))?
        } else {
            self.scanner.expect_word(if matches!(keyword, "for" | "let") {
                "return"
            } else {
                "satisfies"
            })?;
            self.single()?
        };
        self.compiler.leave_scope(mark);
        Ok(match keyword {
            "for" => self.compiler.add(Op::For { slot, input, body }),
            "let" => self.compiler.add(Op::Let { slot, value: input, body }),
            _ => self.compiler.quantified(keyword == "every", slot, input, body),
        })
    }

    /// `[7] IfExpr`, after its keyword.
    fn conditional(&mut self) -> Result<ExprId> {
        self.scanner.expect("(")?;
        let test = self.expression()?;
        self.scanner.expect(")")?;
        self.scanner.expect_word("then")?;
        let then = self.single()?;
        self.scanner.expect_word("else")?;
        let otherwise = self.single()?;
        Ok(self.compiler.conditional(test, then, otherwise))
    }

    /// `[41] PrimaryExpr`, if one comes next.
    fn primary(&mut self) -> Result<Option<ExprId>> {
        if let Some(value) = self.scanner.literal()? {
            return Ok(Some(self.compiler.literal(value)));
        }
        if self.scanner.eat("$") {
            let (name, written) = self.variable_name()?;
            let Some(variable) = self.compiler.variable(&name) else {
                fail!("XPST0008", "the variable ${} is not declared", shown(written));
            };
            return Ok(Some(variable));
        }
        if self.scanner.eat("(") {
            let inner = if self.scanner.sees(")") { self.compiler.empty() } else { self.expression()? };
            return self.scanner.expect(")").map(|()| Some(inner));
        }
        if !self.scanner.sees("..") && self.scanner.eat(".") {
            return Ok(Some(self.compiler.add(Op::Context)));
        }
        let is_call = self.scanner.name_before("(").is_some_and(|name| !types::is_reserved(name));
        is_call.then(|| self.call(Vec::new())).transpose()
    }

    /// `[48] FunctionCall`. `arguments` has those that come before the written ones.
    fn call(&mut self, mut arguments: Vec<ExprId>) -> Result<ExprId> {
        let name = self.name(FUNCTIONS_NAMESPACE)?;
        self.scanner.expect("(")?;
        let given = arguments.len();
        while !self.scanner.eat(")") {
            if arguments.len() > given && !self.scanner.eat(",") {
                return Err(self.scanner.expected("',' or ')'"));
            }
            arguments.push(self.single()?);
        }
        if let ([first, ..], true) = (&mut arguments[..], CALCULATING.contains(&name.local)) {
            *first = self.compiler.as_operand(*first);
        }
        self.compiler.call(name, arguments, self.context)
    }

    /// As it is declared, and as it is written.
    fn variable_name(&mut self) -> Result<(String, &'p str)> {
        let name = self.name("")?;
        Ok((expanded(name.namespace, name.local), name.written))
    }

    /// A QName, or 3.1's `Q{namespace}local`. Without a prefix it is in the namespace `default`.
    fn name(&mut self, default: &'p str) -> Result<Name<'p>> {
        let Some(written) = self.scanner.name() else { return Err(self.scanner.expected("a name")) };
        let (namespace, local) = match (written.strip_prefix("Q{"), written.split_once(':')) {
            (Some(braced), _) => braced.split_once('}').unwrap_or_default(),
            (None, Some((prefix, local))) => (self.namespace_of(prefix)?, local),
            (None, None) => (default, written),
        };
        Ok(Name { namespace: namespace.trim(), local, written })
    }

    fn namespace_of(&self, prefix: &str) -> Result<&'p str> {
        match self.context.namespaces.resolve_prefix(prefix) {
            _ if prefix == "xml" => Ok(XML_NAMESPACE),
            Some(namespace) => Ok(namespace),
            None => fail!("XPST0081", "the prefix '{}' is not declared", shown(prefix)),
        }
    }

    /// That of element and type names without a prefix.
    fn default_namespace(&self) -> &'p str {
        self.context.namespaces.resolve_prefix("").unwrap_or("")
    }
}
