//! Building calls: of constructors, of the library, of `xsl:function`s, and of `key`.

use std::sync::{Arc, OnceLock};

use super::{Compiler, StaticContext, UserFunction};
use crate::message::{near_miss, shown};
use crate::xml::dom::Name;
use crate::xpath::error::fail;
use crate::xpath::expr::{Anchor, Call, ExprId, Literal, Op, Predicate, SequenceType, SetOperator};
use crate::xpath::functions::{self, Function, Implicit};
use crate::xpath::program::CodeList;
use crate::xpath::value::{Atomic, AtomicType, resolve_qname};
use crate::xpath::{FUNCTIONS_NAMESPACE, Result, XSD_NAMESPACE};

/// The functions that become operators, with their arities, and whether they are XSLT's.
const OPERATORS: [(&str, &[usize], bool); 11] = [
    ("true", &[0], false),
    ("false", &[0], false),
    ("not", &[1], false),
    ("boolean", &[1], false),
    ("exists", &[1], false),
    ("empty", &[1], false),
    ("count", &[1], false),
    ("static-base-uri", &[0], false),
    ("current", &[0], true),
    ("key", &[2, 3], true),
    ("regex-group", &[1], true),
];

/// The form in which variables, functions and keys are named.
pub fn expanded(namespace: &str, local: &str) -> String {
    if namespace.is_empty() { local.to_owned() } else { format!("{{{namespace}}}{local}") }
}

impl Compiler {
    /// The variable that `current()` reads within `xsl:for-each`, where it is not the rule's node.
    pub(crate) const CURRENT: &str = "#current";
    /// The variable that holds the current match within `xsl:analyze-string`.
    pub(crate) const MATCH: &str = "#match";

    /// The form in which a variable, a function or a key is named, from the name as it is written.
    pub(crate) fn expand(written: &str, context: &StaticContext) -> Result<String> {
        let name = resolve_qname(written, context.namespaces)?;
        Ok(expanded(if name.prefix.is_empty() { "" } else { &name.namespace }, &name.local))
    }

    pub(crate) fn call(
        &mut self,
        name: Name,
        arguments: Vec<ExprId>,
        context: &StaticContext,
    ) -> Result<ExprId> {
        let arity = arguments.len();
        if name.namespace == XSD_NAMESPACE
            && let (Some(target), [operand]) = (AtomicType::named(name.local), &arguments[..])
            && !target.is_abstract()
        {
            return self.cast(*operand, target, true, context);
        }
        if let Some(&index) = self.function_names.get(&(expanded(name.namespace, name.local), arity)) {
            let types = self.functions[index as usize].parameters.clone();
            let converted =
                arguments.iter().zip(&types).map(|(&value, ty)| self.convert(value, ty.as_ref())).collect();
            return Ok(self.add(Op::UserCall(index, converted)));
        }
        if name.namespace == FUNCTIONS_NAMESPACE {
            let is_known = |is_xslt: bool| context.is_xslt || !is_xslt;
            if OPERATORS.iter().any(|it| it.0 == name.local && it.1.contains(&arity) && is_known(it.2)) {
                return self.operator(name.local, &arguments, context);
            }
            if let Some(function) =
                functions::find(name.local).filter(|it| it.takes(arity) && is_known(it.is_xslt))
            {
                return self.library_call(function, arguments, context);
            }
        }
        let names = functions::names().chain(OPERATORS.iter().map(|it| it.0));
        let similar = near_miss(name.local, names).filter(|similar| *similar != name.local);
        let advice = similar.map(|similar| format!("; did you mean {similar}()?")).unwrap_or_default();
        let plural = if arity == 1 { "" } else { "s" };
        fail!(
            "XPST0017",
            "there is no function {}() with {arity} argument{plural}{advice}",
            shown(name.written)
        )
    }

    fn operator(&mut self, name: &str, arguments: &[ExprId], context: &StaticContext) -> Result<ExprId> {
        Ok(match name {
            "true" | "false" => self.literal(name == "true"),
            "not" => self.not(arguments[0]),
            "boolean" => self.truth(arguments[0]),
            "exists" => self.add(Op::Exists(arguments[0])),
            "empty" => {
                let exists = self.add(Op::Exists(arguments[0]));
                self.not(exists)
            }
            "count" => self.add(Op::Count(arguments[0])),
            "current" => self.variable(Self::CURRENT).unwrap_or_else(|| self.add(Op::Current)),
            "key" => return self.key(arguments, context),
            "regex-group" => match self.variable(Self::MATCH) {
                Some(found) => self.internal_call("#group", vec![found, arguments[0]], false),
                None => self.literal(""),
            },
            _ => self.base_uri(context),
        })
    }

    fn base_uri(&mut self, context: &StaticContext) -> ExprId {
        match context.base_uri {
            Some(uri) => self.literal(Atomic::uri(uri.to_owned())),
            None => self.empty(),
        }
    }

    /// A call that has all its arguments, of a function that is known to exist.
    pub(crate) fn internal_call(&mut self, name: &str, arguments: Vec<ExprId>, is_1_0: bool) -> ExprId {
        let function = functions::find(name).expect("the library has this function");
        self.add(Op::Call(Call { function, arguments: arguments.into(), is_1_0, regex: None }))
    }

    fn library_call(
        &mut self,
        function: &'static Function,
        mut arguments: Vec<ExprId>,
        context: &StaticContext,
    ) -> Result<ExprId> {
        match function.implicit {
            Implicit::Context if arguments.len() < function.most => arguments.push(self.add(Op::Context)),
            Implicit::String if arguments.is_empty() => {
                let item = self.add(Op::Context);
                arguments.push(self.internal_call("string", vec![item], context.is_1_0));
            }
            Implicit::BaseUri => arguments.insert(0, self.base_uri(context)),
            _ => {}
        }
        self.asks_for_addresses |= matches!(function.name, "base-uri" | "document-uri");
        if matches!(function.name, "doc" | "document" | "doc-available") {
            let constant = self.text_of(arguments[1]).filter(|_| arguments.len() == 2);
            match constant.and_then(|address| functions::absolute_address(address, context.base_uri).ok()) {
                Some(address) if function.name == "doc-available" => _ = self.document(address),
                Some(address) => return Ok(self.document(address)),
                None => self.has_computed_addresses = true,
            }
        }
        let regex = match function.flags_at.zip(arguments.get(1)) {
            Some((at, &pattern)) => self.constant_regex(pattern, arguments.get(at).copied())?,
            None => None,
        };
        let call = Call { function, arguments: arguments.into(), is_1_0: context.is_1_0, regex };
        let in_list = self.code_list(&call);
        let plain = self.add(Op::Call(call));
        Ok(in_list.map_or(plain, |(value, list)| self.add(Op::InList { value, list, plain })))
    }

    /// The documents at `addresses`, which start from the document of the context node.
    pub(crate) fn documents_beside_context(&mut self, addresses: ExprId) -> ExprId {
        let arguments = vec![self.empty(), addresses, self.add(Op::Context)];
        let documents = self.internal_call("document", arguments, false);
        self.keep(documents)
    }

    /// The segments of `xsl:analyze-string`, from its text, its pattern and its flags.
    pub(crate) fn analyze(&mut self, arguments: Vec<ExprId>, context: &StaticContext) -> Result<ExprId> {
        self.call(Name::new(FUNCTIONS_NAMESPACE, "#analyze"), arguments, context)
    }

    fn document(&mut self, address: String) -> ExprId {
        let known = self.addresses.iter().find(|(known, _)| *known == address).map(|(_, tree)| *tree);
        let tree = known.unwrap_or_else(|| {
            let tree = self.new_tree();
            self.addresses.push((address, tree));
            tree
        });
        self.add(Op::Document(tree))
    }

    /// A place for the regular expression, if it is the same for all documents. A literal one is checked now.
    fn constant_regex(&mut self, pattern: ExprId, flags: Option<ExprId>) -> Result<Option<u32>> {
        if let Some(&known) = self.regex_numbers.get(&(pattern, flags)) {
            return Ok(Some(known));
        }
        if ![pattern].iter().chain(&flags).all(|it| self.facts(*it).is_constant()) {
            return Ok(None);
        }
        let texts = self.text_of(pattern).zip(flags.map_or(Some(""), |flags| self.text_of(flags)));
        let parsed = texts.map(|(pattern, flags)| functions::parse_regex(pattern, flags)).transpose()?;
        self.regexes.push(parsed.map_or_else(OnceLock::new, |regex| OnceLock::from(Arc::new(regex))));
        self.regex_numbers.insert((pattern, flags), self.regexes.len() as u32 - 1);
        Ok(Some(self.regexes.len() as u32 - 1))
    }

    /// For `contains(' A B C ', concat(' ', value, ' '))`, the value and the number of the list.
    fn code_list(&mut self, call: &Call) -> Option<(ExprId, u32)> {
        let ("contains", &[list, wanted]) = (call.function.name, &*call.arguments) else { return None };
        let Op::Call(wanted) = self.op(wanted) else { return None };
        let ("concat", &[before, value, after]) = (wanted.function.name, &*wanted.arguments) else {
            return None;
        };
        let separator: char = self.text_of(before).filter(|_| before == after)?.parse().ok()?;
        if let Some(&known) = self.list_numbers.get(&(list, separator)) {
            return Some((value, known));
        }
        let inner = self.text_of(list)?.split_once(separator)?.1.rsplit_once(separator)?.0;
        self.lists.push(CodeList { separator, codes: inner.split(separator).map(Box::from).collect() });
        self.list_numbers.insert((list, separator), self.lists.len() as u32 - 1);
        Some((value, self.lists.len() as u32 - 1))
    }

    pub(crate) fn cast(
        &mut self,
        operand: ExprId,
        target: AtomicType,
        allows_empty: bool,
        context: &StaticContext,
    ) -> Result<ExprId> {
        let value = match self.op(operand) {
            Op::Literal(Literal(Atomic::Text(_, text))) if target == AtomicType::QName => {
                Some(Atomic::parse(target, text.clone(), context.namespaces)?)
            }
            Op::Literal(Literal(value)) => value.clone().cast(target).ok(),
            _ => None,
        };
        Ok(match value {
            Some(value) => self.literal(value),
            None => self.add(Op::Cast { operand, target, allows_empty }),
        })
    }

    /// Makes an `xsl:function` known, so that it can be called before its body is compiled. `None` if
    /// there is one of this name and arity already.
    pub(crate) fn declare_function(
        &mut self,
        name: String,
        parameters: Vec<Option<SequenceType>>,
        result: Option<SequenceType>,
    ) -> Option<u32> {
        let index = self.functions.len() as u32;
        let is_new = *self.function_names.entry((name, parameters.len())).or_insert(index) == index;
        is_new.then(|| self.functions.push(UserFunction { parameters, result, body: None })).map(|()| index)
    }

    /// `body` finds the parameters in the first local slots.
    pub(crate) fn define_function(&mut self, index: u32, body: ExprId) {
        let result = self.functions[index as usize].result.clone();
        self.functions[index as usize].body = Some(self.convert(body, result.as_ref()));
    }

    /// Makes an `xsl:key` known. Each declaration is a pattern, and the values of a node that matches it.
    pub(crate) fn declare_key(&mut self, name: String, declarations: &[(ExprId, ExprId)]) {
        let indexed = |&(pattern, values): &(ExprId, ExprId)| {
            let nodes = self.all_matches(pattern);
            [nodes, values].map(|value| self.add(Op::Variable { anchor: Anchor::Context, value })).into()
        };
        let declarations = declarations.iter().map(indexed).collect();
        self.keys.push((name, declarations));
    }

    /// `key(name, values, top)`, as a look-up among all the nodes that the key matches.
    fn key(&mut self, arguments: &[ExprId], context: &StaticContext) -> Result<ExprId> {
        let Some(written) = self.text_of(arguments[0]) else {
            fail!("XTDE1260", "the name of a key must be a string literal");
        };
        let name = Self::expand(written, context)?;
        let Some((_, declarations)) = self.keys.iter().find(|(declared, _)| *declared == name).cloned()
        else {
            fail!("XTDE1260", "no xsl:key is named '{}'", shown(written));
        };
        let as_compared = |compiler: &mut Self, values: ExprId| match context.is_1_0 {
            true => compiler.internal_call("#strings", vec![values], true),
            false => values,
        };
        // The values are wanted at the caller's focus, so the look-up reads them from a variable.
        let mark = self.enter_scope();
        let (wanted, slot) = (as_compared(self, arguments[1]), self.declare_local(""));
        let probe = self.add(Op::Local(slot));
        self.leave_scope(mark);
        let mut found = self.empty();
        for (index, (mut nodes, values)) in declarations.into_iter().enumerate() {
            if let Some(&top) = arguments.get(2) {
                nodes = self.add(Op::Map { input: top, body: nodes });
            }
            let key = as_compared(self, values);
            let plain = self.internal_call("#share-value", vec![key, probe], false);
            let is_constant_key = self.facts(key).outside_focus().is_constant();
            let part = match self.facts(nodes).validity() {
                Some(_) if is_constant_key || !self.facts(nodes).is_constant() => {
                    self.lookup(nodes, key, probe, plain)
                }
                _ => self.filter(nodes, Predicate::Test(plain)),
            };
            found = if index == 0 { part } else { self.add(Op::Set(SetOperator::Union, found, part)) };
        }
        let found = self.add(Op::Let { slot, value: wanted, body: found });
        Ok(match arguments.get(2) {
            Some(&top) => self.internal_call("#within", vec![found, top], false),
            None => found,
        })
    }
}
