//! Variables, keys and functions.

use foldhash::HashMap;

use super::patterns::{Active, Parameters};
use super::{Loader, SCHEMATRON, Step, XSLT, attribute, token};
use crate::message::shown;
use crate::xml::dom::{Kind, Node};
use crate::xpath::ExprId;
use crate::xpath::expr::Anchor;

pub fn is_variable(element: Node) -> bool {
    matches!(
        (element.name().namespace, element.name().local),
        (SCHEMATRON, "let" | "param") | (XSLT, "variable" | "param")
    )
}

/// What may refer to other declarations, in any order.
enum Global<'s, 'p> {
    Variable(Node<'s>, Option<&'p Parameters<'s>>),
    /// All the declarations of one name.
    Key(String, Vec<Node<'s>>),
}

impl<'s> Loader<'s> {
    /// Compiles the declarations among `own`, the children of the schema and the phase, and among those
    /// of the patterns. A pattern's variables are global too, as in other processors. Returns those whose
    /// names were taken, each after its pattern.
    pub(super) fn declare_globals(
        &mut self,
        own: Vec<Node<'s>>,
        patterns: &[Active<'s>],
    ) -> Vec<(Node<'s>, Node<'s>)> {
        let of_patterns = patterns
            .iter()
            .flat_map(|pattern| pattern.children.iter().map(move |child| (*child, Some(pattern))));
        let (mut globals, mut functions, mut shadowing) = (Vec::new(), Vec::new(), Vec::new());
        let mut taken: HashMap<String, Node> = HashMap::default();
        for (element, pattern) in own.into_iter().map(|element| (element, None)).chain(of_patterns) {
            let is_xslt = |local| element.name().is(XSLT, local);
            if !(is_variable(element) || is_xslt("key") || is_xslt("function")) {
                continue;
            }
            let name = self.declared_name(element);
            let Some(name) = self.note(name) else { continue };
            if is_xslt("function") {
                let declared = self.declare_function(name, element);
                functions.extend(self.note(declared).map(|index| (index, element)));
            } else if is_xslt("key") {
                match globals
                    .iter_mut()
                    .find(|global| matches!(global, Global::Key(known, _) if *known == name))
                {
                    Some(Global::Key(_, declarations)) => declarations.push(element),
                    _ => globals.push(Global::Key(name, vec![element])),
                }
            } else if let Some(&earlier) = taken.get(&name) {
                self.declared_twice(earlier, element, pattern.is_some());
                shadowing.extend(pattern.map(|pattern| (pattern.element, element)));
            } else {
                taken.insert(name, element);
                globals.push(Global::Variable(element, pattern.map(|pattern| &pattern.parameters)));
            }
        }
        self.declare_in_any_order(globals);
        self.set.parameters.clear();
        for (index, function) in functions {
            let defined = self.define_function(index, function);
            self.note(defined);
        }
        shadowing
    }

    /// Tries those again that refer to later ones, for as long as that gets somewhere.
    fn declare_in_any_order(&mut self, mut waiting: Vec<Global<'s, '_>>) {
        loop {
            let (before, mut faults) = (waiting.len(), Vec::new());
            waiting.retain(|global| match self.declare_global(global) {
                Err(fault) if fault.is_undeclared => {
                    faults.push(fault);
                    true
                }
                declared => self.note(declared).is_some_and(|()| false),
            });
            if waiting.len() == before {
                return faults.into_iter().for_each(|fault| self.tell(*fault.message));
            }
        }
    }

    fn declare_global(&mut self, global: &Global<'s, '_>) -> Step<()> {
        match global {
            Global::Variable(element, parameters) => {
                self.set.parameters = parameters.cloned().unwrap_or_default();
                self.declare_variable(*element, Anchor::Document)
            }
            Global::Key(name, elements) => {
                self.set.parameters.clear();
                let declarations =
                    elements.iter().map(|element| self.key(*element)).collect::<Step<Vec<_>>>()?;
                self.output.compiler.declare_key(name.clone(), &declarations);
                Ok(())
            }
        }
    }

    /// In a pattern or a rule, the later one hides the earlier. Elsewhere the two must agree.
    pub(super) fn declared_twice(&mut self, earlier: Node<'s>, later: Node<'s>, hides: bool) {
        let text = format!(
            "the variable ${} is declared at {} already",
            shown(token(later, "name").unwrap_or("")),
            self.sources.place(earlier)
        );
        let value = |variable: Node<'s>| attribute(variable, "value").or(attribute(variable, "select"));
        if earlier == later {
            // One abstract pattern, filled in twice.
        } else if hides || (value(earlier).is_some() && value(earlier) == value(later)) {
            self.slip(later, text);
        } else {
            self.tell(*self.fault("sch.rules", later, text + ", with another value").message);
        }
    }

    pub(super) fn declare_variable(&mut self, element: Node<'s>, anchor: Anchor) -> Step<()> {
        let (name, value) = (self.declared_name(element)?, self.variable_value(element)?);
        self.output.compiler.declare_variable(&name, anchor, value);
        Ok(())
    }

    /// Without a type, a variable's content becomes a document.
    pub(super) fn variable_value(&mut self, element: Node<'s>) -> Step<ExprId> {
        let (ty, local) =
            (self.declared_type(element)?, if element.name().namespace == XSLT { "select" } else { "value" });
        let value = match (self.optional_expression(element, local)?, &ty) {
            (Some(value), _) => value,
            (None, Some(ty)) => self.content(element, ty.is_atomic())?,
            (None, None) if element.first_child().is_none() => self.output.compiler.literal(""),
            (None, None) => {
                let content = self.content(element, false)?;
                self.output.compiler.construct(Kind::Document, None, content)
            }
        };
        Ok(self.output.compiler.convert(value, ty.as_ref()))
    }

    /// Its pattern, and the values of a node that matches.
    fn key(&mut self, element: Node<'s>) -> Step<(ExprId, ExprId)> {
        self.forbid(element, &["collation", "composite"])?;
        let pattern = self.expression(element, "match")?;
        if self.output.compiler.calls_current(pattern) {
            return Err(self.fault(
                "sch.unsupported",
                element,
                "current() is not supported in a key's match",
            ));
        }
        let values =
            self.optional_expression(element, "use")?.map_or_else(|| self.content(element, true), Ok)?;
        Ok((pattern, values))
    }

    fn parameters_of(function: Node<'s>) -> impl Iterator<Item = Node<'s>> {
        function.child_elements().filter(|child| child.name().is(XSLT, "param"))
    }

    fn declare_function(&mut self, name: String, element: Node<'s>) -> Step<u32> {
        let parameters = Self::parameters_of(element)
            .map(|parameter| self.declared_type(parameter))
            .collect::<Step<_>>()?;
        let result = self.declared_type(element)?;
        let declared = self.output.compiler.declare_function(name, parameters, result);
        declared.ok_or_else(|| {
            self.fault("sch.rules", element, "a function of this name and arity is declared already")
        })
    }

    /// Functions are XSLT 2.0, whatever the rules around them are.
    fn define_function(&mut self, index: u32, element: Node<'s>) -> Step<()> {
        let (scope, was_1_0) = (self.output.compiler.enter_scope(), std::mem::take(&mut self.set.is_1_0));
        let body = Self::parameters_of(element)
            .try_for_each(|parameter| {
                self.declared_name(parameter).map(|name| _ = self.output.compiler.declare_local(&name))
            })
            .and_then(|()| self.declared_type(element))
            .and_then(|ty| self.content(element, ty.is_some_and(|ty| ty.is_atomic())));
        self.output.compiler.leave_scope(scope);
        self.set.is_1_0 = was_1_0;
        self.output.compiler.define_function(index, body?);
        Ok(())
    }
}
