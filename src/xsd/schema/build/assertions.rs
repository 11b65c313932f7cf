//! `xs:assert`, `xs:assertion` and `xs:alternative`: their tests are compiled as XPath 2.0.

use std::sync::Arc;

use super::{Builder, collect_all};
use crate::datatype::{self, Scope};
use crate::message::{Message, visible};
use crate::resolve::Uri;
use crate::xpath::{Compiler, ExprId, StaticContext};
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{
    Alternative, Assertion, AssertionFacet, AssertionId, Derivations, ElementId, TypeId,
};

/// The namespaces in which Xerces and Saxon take a `message` attribute for an assertion.
const MESSAGE_NAMESPACES: [&str; 2] = ["http://xerces.apache.org", "http://saxon.sf.net/"];

/// The prefixes of a schema's element. `xmlns` does not set the default namespace of its test.
struct TestScope<'a> {
    item: Item<'a>,
    default: &'a str,
}

impl Scope for TestScope<'_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        if prefix.is_empty() { Some(self.default) } else { self.item.node.resolve_prefix(prefix) }
    }
}

/// A compiler for tests that may use `$value`.
fn assertion_compiler() -> Compiler {
    let mut compiler = Compiler::default();
    compiler.declare_external("value");
    compiler
}

impl<'d> Builder<'_, 'd> {
    /// The assertions of a complex type: those of its base, and the `xs:assert`s among the children of `body`.
    pub(super) fn assertions(&mut self, body: Item, base: TypeId) -> Built<Vec<AssertionId>> {
        let own = collect_all(body.children().filter(|item| item.kind() == "assert").map(|item| {
            let mut compiler = self.assertion_compiler.take().unwrap_or_else(assertion_compiler);
            let assertion = self.assertion(item, &mut compiler);
            self.assertion_compiler = Some(compiler);
            self.schema.assertions.push(assertion?);
            Ok(AssertionId::new(self.schema.assertions.len() - 1))
        }))?;
        Ok([&self.schema[base].assertions[..], &own].concat())
    }

    /// The `xs:assertion`s among the children of `body`.
    pub(super) fn assertion_facets(&mut self, body: Item) -> Built<Vec<Arc<dyn datatype::Assertion>>> {
        collect_all(body.children().filter(|item| item.kind() == "assertion").map(|item| {
            let mut compiler = assertion_compiler();
            let assertion = self.assertion(item, &mut compiler)?;
            Ok(Arc::new(AssertionFacet { assertion, program: compiler.finish(), limits: *self.limits }) as _)
        }))
    }

    fn assertion(&mut self, item: Item, compiler: &mut Compiler) -> Built<Assertion> {
        let text = item.token("test").ok_or(Reported)?;
        let test = self.compile_test(item, text, compiler)?;
        let message = item
            .node
            .attributes()
            .find(|it| it.local == "message" && MESSAGE_NAMESPACES.contains(&it.namespace));
        let words =
            message.map(|it| it.value).or_else(|| item.source.documentation_of(item.node, self.limits));
        Ok(Assertion {
            test,
            text: quotable(text),
            words: words.map(quotable).filter(|it| !it.is_empty()),
            place: item.place(),
        })
    }

    fn compile_test(&mut self, item: Item, text: &str, compiler: &mut Compiler) -> Built<ExprId> {
        let namespaces = &TestScope { item, default: item.xpath_default_namespace(&self.schema.names) };
        let base_uri = Uri::of_file(&item.source.path).map(|uri| uri.to_string());
        let context = StaticContext { namespaces, base_uri: base_uri.as_deref(), ..StaticContext::default() };
        compiler.compile_test(text, &context).map_err(|error| {
            let sentence = format!("the test \"{}\" is not valid XPath 2.0: {error}", quotable(text));
            let message = error
                .limit()
                .cloned()
                .unwrap_or_else(|| Message::error("schema.xpath", sentence).rule("xpath-valid"));
            self.problems.add(item.place(), message)
        })
    }

    /// The `xs:alternative`s of an element declaration (src-element.5, src-ta).
    pub(super) fn alternatives(&mut self, element: Item<'d>) -> Vec<Alternative> {
        let items: Vec<_> = element.children().filter(|item| item.kind() == "alternative").collect();
        let alternatives = collect_all(items.iter().enumerate().map(|(index, &item)| {
            let text = item.token("test");
            if text.is_none() && index + 1 < items.len() {
                self.problems.error(
                    item.place(),
                    "schema.declaration",
                    "src-element.5",
                    "only the last xs:alternative can do without a 'test'",
                );
            }
            let mut compiler = self.alternative_compiler.take().unwrap_or_default();
            let test = text.map(|text| self.compile_test(item, text, &mut compiler)).transpose();
            self.alternative_compiler = Some(compiler);
            let ty = self.required_type(item, "type", "src-ta")?;
            Ok(Alternative { test: test?, text: quotable(text.unwrap_or_default()), ty, place: item.place() })
        }));
        alternatives.unwrap_or_default()
    }

    /// e-props-correct.7
    pub(super) fn check_alternatives(&mut self, id: ElementId) {
        let (schema, element) = (&*self.schema, &self.schema[id]);
        for &Alternative { ty, place, .. } in &element.alternatives {
            let is_error = schema[ty].datatype().is_some_and(|datatype| datatype.is_error());
            let fault = match schema.derives_from(ty, element.ty, Derivations::NONE) {
                _ if is_error
                    || self.outline.broken.contains(&id)
                    || schema.derives_from(ty, element.ty, element.block) =>
                {
                    continue;
                }
                true => "in a way that the element does not block",
                false => "from it",
            };
            let (own, declared) = (schema.describe_type(ty), schema.describe_type(element.ty));
            let text =
                format!("the element has {declared}, so {own} of this alternative must be derived {fault}");
            self.problems.error(place, "schema.derivation", "e-props-correct.7", text);
        }
    }
}

/// The schema's text on one line, and no longer than a message can bear.
fn quotable(text: &str) -> String {
    const LONGEST: usize = 600;
    let line = lexical::words(text).collect::<Vec<_>>().join(" ");
    let kept = &line[..line.floor_char_boundary(LONGEST)];
    format!("{}{}", visible(kept), if kept.len() < line.len() { "…" } else { "" })
}
