//! The subset of XPath that selectors and fields use (3.11.6).

use crate::message::shown;
use crate::xml::chars::{is_name_char, is_name_start_char};
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::{NameTest, Names, NamespaceId, Path};

/// Parses the path of `item`, an `xs:selector` or `xs:field`. The error is a clause that says what is wrong.
pub(super) fn parse(text: &str, item: Item, names: &mut Names) -> Result<Vec<Path>, String> {
    let uri = item.xpath_default_namespace(names).to_owned();
    let mut parser = Parser { rest: text, item, default_namespace: names.intern_namespace(&uri), names };
    let mut paths = vec![parser.path()?];
    while parser.eat(&["|"]) {
        paths.push(parser.path()?);
    }
    if parser.rest.trim_ascii().is_empty() { Ok(paths) } else { Err(parser.unexpected()) }
}

struct Parser<'a> {
    rest: &'a str,
    item: Item<'a>,
    /// Of element names without a prefix. `xmlns` does not set it.
    default_namespace: NamespaceId,
    names: &'a mut Names,
}

impl<'a> Parser<'a> {
    /// `Path ::= ('.//')? (Step '/')* (Step | '@' NameTest)`
    fn path(&mut self) -> Result<Path, String> {
        let mut path = Path { descendant: self.eat(&[".", "//"]), steps: Vec::new(), attribute: None };
        loop {
            if self.eat(&["@"]) || self.eat(&["attribute", "::"]) {
                if self.item.kind() == "selector" {
                    return Err("a selector picks elements, and only a field can end at an attribute".into());
                }
                path.attribute = Some(self.name_test(NamespaceId::NONE)?);
                return Ok(path);
            }
            if self.eat(&["child", "::"]) || !self.eat(&["."]) {
                path.steps.push(self.name_test(self.default_namespace)?);
            }
            if !self.eat(&["/"]) {
                return Ok(path);
            }
        }
    }

    /// `NameTest ::= QName | '*' | NCName ':' '*'`
    fn name_test(&mut self, unprefixed: NamespaceId) -> Result<NameTest, String> {
        if self.eat(&["*"]) {
            return Ok(NameTest::Any);
        }
        self.rest = self.rest.trim_ascii_start();
        let first = self.ncname()?;

        let Some(after_colon) = self.rest.strip_prefix(':').filter(|after| !after.starts_with(':')) else {
            return Ok(NameTest::Name(self.names.intern(unprefixed, first)));
        };
        let undeclared = || format!("the prefix '{}' is not declared", shown(first));
        let namespace =
            self.names.intern_namespace(self.item.node.resolve_prefix(first).ok_or_else(undeclared)?);
        if let Some(after_star) = after_colon.strip_prefix('*') {
            self.rest = after_star;
            return Ok(NameTest::Namespace(namespace));
        }
        self.rest = after_colon;
        let local = self.ncname()?;
        Ok(NameTest::Name(self.names.intern(namespace, local)))
    }

    fn ncname(&mut self) -> Result<&'a str, String> {
        let end = self.rest.find(|c| c == ':' || !is_name_char(c)).unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(end);
        if !name.starts_with(is_name_start_char) {
            return Err(self.unexpected());
        }
        self.rest = rest;
        Ok(name)
    }

    /// Consumes all of these tokens, with white space before each, or nothing.
    fn eat(&mut self, tokens: &[&str]) -> bool {
        let after =
            tokens.iter().try_fold(self.rest, |rest, token| rest.trim_ascii_start().strip_prefix(token));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn unexpected(&self) -> String {
        match self.rest.trim_ascii() {
            "" => "a name is missing at its end".into(),
            rest => format!(
                "it cannot go on with '{}'; XSD allows only names, '*' and '.' joined by '/', a leading './/', and '|'",
                shown(rest)
            ),
        }
    }
}
