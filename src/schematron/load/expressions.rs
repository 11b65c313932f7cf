//! Compiling the XPath in an attribute, in the context of its element.

use super::{Fault, Loader, Step, XSLT, attribute};
use crate::datatype::Scope;
use crate::message::shown;
use crate::xml::dom::Node;
use crate::xpath::{self, Compiler, ExprId, FUNCTIONS_NAMESPACE, SequenceType, StaticContext, XSD_NAMESPACE};

/// The prefixes that an expression may use. Only XSLT can give a namespace to names without one.
struct Prefixes<'p, 's> {
    declared: &'p foldhash::HashMap<&'s str, &'s str>,
    element: Node<'s>,
}

impl Scope for Prefixes<'_, '_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        let (declared, inherited) =
            (|| self.declared.get(prefix).copied(), || self.element.resolve_prefix(prefix));
        let found = match self.element.name().namespace {
            _ if prefix.is_empty() => {
                return self.element.ancestors_or_self().find_map(|element| {
                    let namespace = if element.name().namespace == XSLT { "" } else { XSLT };
                    element.attribute(namespace, "xpath-default-namespace")
                });
            }
            XSLT => inherited().or_else(declared),
            _ => declared().or_else(inherited),
        };
        // The stylesheets that other processors make of the rules declare these, and rule sets count on it.
        found.or(match prefix {
            "xs" | "xsd" => Some(XSD_NAMESPACE),
            "fn" => Some(FUNCTIONS_NAMESPACE),
            _ => None,
        })
    }
}

impl<'s> Loader<'s> {
    /// Runs `compile` in the static context of `element`. `what` names the text in a fault.
    pub(super) fn in_context<T>(
        &mut self,
        element: Node<'s>,
        (what, text): (&str, &str),
        compile: impl FnOnce(&mut Compiler, &StaticContext) -> xpath::Result<T>,
    ) -> Step<T> {
        let context = StaticContext {
            namespaces: &Prefixes { declared: &self.set.namespaces, element },
            base_uri: element.dom.uri.as_deref(),
            is_1_0: self.set.is_1_0,
            is_xslt: true,
            ignores_namespaces: false,
        };
        compile(&mut self.output.compiler, &context).map_err(|error| Fault {
            is_undeclared: matches!(error.code(), "XPST0008" | "XTDE1260"),
            ..self.fault("sch.xpath", element, format!("{what}=\"{}\" is wrong: {error}", shown(text.trim())))
        })
    }

    /// The expression in a required attribute, and its text with the parameters filled in.
    pub(super) fn expression_and_text(&mut self, element: Node<'s>, local: &str) -> Step<(ExprId, String)> {
        let text = self.fill_in(self.required(element, local)?);
        Ok((
            self.in_context(element, (local, &text), |compiler, context| compiler.parse(&text, context))?,
            text,
        ))
    }

    pub(super) fn expression(&mut self, element: Node<'s>, local: &str) -> Step<ExprId> {
        Ok(self.expression_and_text(element, local)?.0)
    }

    pub(super) fn optional_expression(&mut self, element: Node<'s>, local: &str) -> Step<Option<ExprId>> {
        attribute(element, local).map(|_| self.expression(element, local)).transpose()
    }

    /// The attribute `as`.
    pub(super) fn declared_type(&mut self, element: Node<'s>) -> Step<Option<SequenceType>> {
        let read = |text| {
            self.in_context(element, ("as", text), |compiler, context| compiler.sequence_type(text, context))
        };
        attribute(element, "as").map(read).transpose()
    }

    /// The attribute `name`, as the compiler wants it.
    pub(super) fn declared_name(&mut self, element: Node<'s>) -> Step<String> {
        let name = self.required(element, "name")?;
        self.in_context(element, ("name", name), |_, context| Compiler::expand(name, context))
    }
}
