//! Sequence types and kind tests.

use super::Parser;
use crate::message::shown;
use crate::xml::chars::is_ncname;
use crate::xml::dom::Kind;
use crate::xpath::error::fail;
use crate::xpath::expr::{ItemType, SequenceType, Test};
use crate::xpath::value::AtomicType;
use crate::xpath::{Result, XSD_NAMESPACE};

/// Whether a name before `(` is that of a test or a keyword, and so not of a function (A.3).
pub fn is_reserved(name: &str) -> bool {
    matches!(
        name,
        "node" | "text" | "comment" | "processing-instruction" | "namespace-node" | "document-node"
    ) || matches!(name, "element" | "attribute" | "schema-element" | "schema-attribute")
        || matches!(name, "item" | "empty-sequence" | "if" | "typeswitch")
}

impl Parser<'_> {
    /// `[50] SequenceType`
    pub(super) fn sequence_type(&mut self) -> Result<SequenceType> {
        let start = self.scanner.rest();
        let item = match self.scanner.name_before("(") {
            Some(name @ ("empty-sequence" | "item")) => {
                [name, "(", ")"].into_iter().try_for_each(|token| self.scanner.expect(token))?;
                if name == "item" { ItemType::Any } else { ItemType::Nothing }
            }
            Some(_) => ItemType::Node(self.kind_test()?),
            None => ItemType::Atomic(self.atomic_type()?),
        };
        let sign = match item {
            ItemType::Nothing => "?",
            _ => ["?", "*", "+"].into_iter().find(|sign| self.scanner.eat(sign)).unwrap_or(""),
        };
        let text = start[..start.len() - self.scanner.rest().len()].trim().into();
        Ok(SequenceType {
            item,
            allows_none: matches!(sign, "?" | "*"),
            allows_many: matches!(sign, "*" | "+"),
            text,
        })
    }

    /// `[53] AtomicType`
    pub(super) fn atomic_type(&mut self) -> Result<AtomicType> {
        let name = self.name(self.default_namespace())?;
        match AtomicType::named(name.local) {
            Some(ty) if name.namespace == XSD_NAMESPACE => Ok(ty),
            _ => fail!("XPST0051", "{} is not a built-in atomic type", shown(name.written)),
        }
    }

    /// `[54] KindTest`
    pub(super) fn kind_test(&mut self) -> Result<Test> {
        let before = self.scanner;
        let name = self.scanner.name().unwrap_or_default();
        self.scanner.expect("(")?;
        let is_bare = self.scanner.sees(")");
        let test = match name {
            "node" => Test::Any,
            "text" => Test::Kind(Kind::Text),
            "comment" => Test::Kind(Kind::Comment),
            "namespace-node" => Test::Kind(Kind::Namespace),
            "processing-instruction" if is_bare => Test::Kind(Kind::Instruction),
            "processing-instruction" => self.instruction_test()?,
            "document-node" if is_bare => Test::Kind(Kind::Document),
            "document-node"
                if matches!(self.scanner.name_before("("), Some("element" | "schema-element")) =>
            {
                Test::DocumentOf(Box::new(self.kind_test()?))
            }
            "element" if is_bare => Test::Kind(Kind::Element),
            "element" => self.typed_test(Kind::Element)?,
            "attribute" if is_bare => Test::Kind(Kind::Attribute),
            "attribute" => self.typed_test(Kind::Attribute)?,
            "schema-element" | "schema-attribute" => {
                fail!("XPST0008", "no declaration of {} is known here", shown(self.name("")?.written));
            }
            _ => return Err(before.expected("a node test")),
        };
        self.scanner.expect(")").map(|()| test)
    }

    /// The name within `[59] PITest`.
    fn instruction_test(&mut self) -> Result<Test> {
        let target = match self.scanner.literal()? {
            Some(literal) if is_ncname(literal.string().trim_ascii()) => literal.string().trim_ascii().into(),
            Some(literal) if !literal.is_numeric() => {
                fail!("XPTY0004", "{} is not a name", literal.describe())
            }
            _ => match self.scanner.name() {
                Some(name) if is_ncname(name) => name.into(),
                _ => return Err(self.scanner.expected("a name without a prefix")),
            },
        };
        Ok(Test::Local(Kind::Instruction, target))
    }

    /// What stands within `[60] AttributeTest` or `[64] ElementTest`.
    fn typed_test(&mut self, kind: Kind) -> Result<Test> {
        let test = self.name_test(kind)?;
        if !self.scanner.eat(",") {
            return Ok(test);
        }
        let ty = self.name(self.default_namespace())?;
        let others = ["anyType", "untyped", "anySimpleType", "NMTOKENS", "IDREFS", "ENTITIES"];
        if ty.namespace != XSD_NAMESPACE
            || !(AtomicType::named(ty.local).is_some() || others.contains(&ty.local))
        {
            fail!("XPST0008", "{} is not a built-in type", shown(ty.written));
        }
        let allows_nil = kind == Kind::Element && self.scanner.eat("?");
        Ok(Test::Typed { test: Box::new(test), ty: ty.local.into(), allows_nil })
    }
}
