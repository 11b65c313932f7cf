//! Paths, steps and name tests.

use super::Parser;
use crate::xml::chars::is_name_start_char;
use crate::xml::dom::Kind;
use crate::xpath::Result;
use crate::xpath::expr::{Axis, ExprId, Op, Predicate, Step, Test};

const AXES: [(&str, Axis); 13] = [
    ("child", Axis::Child),
    ("attribute", Axis::Attribute),
    ("self", Axis::Itself),
    ("parent", Axis::Parent),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("following-sibling", Axis::FollowingSibling),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("following", Axis::Following),
    ("preceding", Axis::Preceding),
    ("namespace", Axis::Namespace),
];

impl Parser<'_> {
    /// `[25] PathExpr`
    pub(super) fn path(&mut self) -> Result<ExprId> {
        let mut path = if self.scanner.sees("/") { self.compiler.add(Op::Root) } else { self.step(None)? };
        loop {
            if self.scanner.eat("//") {
                path = self.compiler.step(path, Step::new(Axis::DescendantOrSelf, Test::Any));
            } else if !self.scanner.eat("/") || (*self.compiler.op(path) == Op::Root && !self.sees_step()) {
                return Ok(path);
            }
            path = self.step(Some(path))?;
        }
    }

    fn sees_step(&self) -> bool {
        self.scanner
            .rest()
            .starts_with(|c: char| is_name_start_char(c) || c.is_ascii_digit() || "*@.($'\"".contains(c))
    }

    /// `[27] StepExpr`, joined to the path before it.
    fn step(&mut self, before: Option<ExprId>) -> Result<ExprId> {
        if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            let filtered = predicates.into_iter().fold(primary, |input, it| self.compiler.filter(input, it));
            return Ok(before.map_or(filtered, |before| self.compiler.path(before, filtered)));
        }
        let (axis, test) =
            if self.scanner.eat("..") { (Axis::Parent, Test::Any) } else { self.axis_and_test()? };
        let step = Step { axis, test, predicates: self.predicates()? };
        let from = before.unwrap_or_else(|| self.compiler.add(Op::Context));
        Ok(self.compiler.step(from, step))
    }

    fn axis_and_test(&mut self) -> Result<(Axis, Test)> {
        let axis = match self.scanner.name_before("::") {
            Some(name) => {
                let named = AXES.into_iter().find(|axis| axis.0 == name);
                let (_, axis) = named.ok_or_else(|| self.scanner.expected("an axis"))?;
                self.scanner.eat(name);
                self.scanner.eat("::");
                axis
            }
            None if self.scanner.eat("@") => Axis::Attribute,
            None if matches!(self.scanner.name_before("("), Some("attribute" | "schema-attribute")) => {
                Axis::Attribute
            }
            None => Axis::Child,
        };
        let kind = match axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        let test =
            if self.scanner.name_before("(").is_some() { self.kind_test()? } else { self.name_test(kind)? };
        Ok((axis, test))
    }

    /// `[36] NameTest`
    pub(super) fn name_test(&mut self, kind: Kind) -> Result<Test> {
        if let Some(local) = self.scanner.local_wildcard() {
            return Ok(Test::Local(kind, local.into()));
        }
        if self.scanner.eat("*") {
            return Ok(Test::Kind(kind));
        }
        if let Some(qualifier) = self.scanner.namespace_wildcard() {
            let namespace = match qualifier.strip_prefix("Q{") {
                Some(braced) => braced.trim_end_matches('}').trim(),
                None => self.namespace_of(qualifier.trim_end_matches(':'))?,
            };
            return Ok(Test::Namespace(kind, namespace.into()));
        }
        if !self.scanner.rest().starts_with(is_name_start_char) {
            return Err(self.scanner.expected("a name, a value or '('"));
        }
        if self.context.ignores_namespaces
            && let Some(name) = self.scanner.name()
        {
            let is_qualified = name.contains([':', '{']);
            return Ok(if is_qualified {
                Test::Spelled(kind, name.into())
            } else {
                Test::Local(kind, name.into())
            });
        }
        let name = self.name(if kind == Kind::Element { self.default_namespace() } else { "" })?;
        Ok(match kind == Kind::Namespace && name.written == name.local {
            true => Test::Local(kind, name.local.into()),
            false => Test::Name(kind, self.compiler.vocabulary.intern(name.namespace, name.local)),
        })
    }

    /// `[39] PredicateList`
    fn predicates(&mut self) -> Result<Vec<Predicate>> {
        let mut predicates = Vec::new();
        while self.scanner.eat("[") {
            let expr = self.expression()?;
            self.scanner.expect("]")?;
            predicates.extend(self.compiler.predicates(expr));
        }
        Ok(predicates)
    }
}
