//! Conditional type assignment (XSD 1.1 part 1, 3.12): an element's attributes choose its type.

use super::annotations::Annotations;
use super::report::Site;
use super::{Pass, Stop, wording};
use crate::message::{Message, shown};
use crate::xml::Reader;
use crate::xml::dom::Dom;
use crate::xpath::{Evaluator, Settings};
use crate::xsd::schema::{Alternative, ElementId};

#[derive(Default)]
pub struct Alternatives {
    /// The element whose type is being chosen, alone with its attributes.
    tree: Option<Box<Dom>>,
    /// Outermost first. Those of an element that has ended stay until another takes its place.
    inheritable: Vec<Inheritable>,
}

#[derive(Clone)]
struct Inheritable {
    /// Of the element that has it. 0 stands for one outside this pass.
    depth: usize,
    namespace: Box<str>,
    name: Box<str>,
    value: Box<str>,
}

impl Alternatives {
    pub fn clear(&mut self) {
        self.inheritable.clear();
    }
}

impl Pass<'_, '_, '_> {
    /// Keeps an inheritable attribute of the innermost element for the elements within. `name` is as it is written.
    #[cold]
    pub(super) fn pass_on(&mut self, namespace: &str, name: &str, value: &str) {
        if self.grammar.schema().alternative_program.is_none() {
            return;
        }
        let depth = self.work.frames.len();
        let is_first = !std::mem::replace(&mut self.frame_mut().has_inheritable, true);
        let all = &mut self.work.alternatives.inheritable;
        while all.pop_if(|ended| is_first && ended.depth >= depth).is_some() {}
        all.push(Inheritable { depth, namespace: namespace.into(), name: name.into(), value: value.into() });
    }

    /// The inheritable attributes of the open elements, outermost first.
    fn inheritable(&self) -> impl DoubleEndedIterator<Item = &Inheritable> {
        let is_open = |depth: usize| {
            depth == 0 || self.work.frames.get(depth - 1).is_some_and(|frame| frame.has_inheritable)
        };
        self.work.alternatives.inheritable.iter().filter(move |attribute| is_open(attribute.depth))
    }

    /// For a pass that starts within the innermost element of `outer`.
    pub(super) fn inherit_from(&mut self, outer: &Pass<'_, '_, '_>) {
        self.work
            .alternatives
            .inheritable
            .extend(outer.inheritable().map(|it| Inheritable { depth: 0, ..it.clone() }));
    }

    /// Gives the innermost element the type of the first alternative that applies. Returns false if that is `xs:error`.
    #[inline(never)]
    pub(super) fn choose_type(&mut self, reader: &Reader<'_>, element: ElementId) -> Result<bool, Stop> {
        let schema = self.grammar.schema();
        let Some(chosen) = self.first_that_applies(reader, &schema[element].alternatives)? else {
            return Ok(true);
        };
        if schema[chosen.ty].datatype().is_some_and(|datatype| datatype.is_error()) {
            self.report(reader, Site::Element, |_| {
                wording::placed(schema, refusal(reader, chosen, &schema[element].alternatives), chosen.place)
            });
            return Ok(false);
        }
        self.retype(chosen.ty);
        Ok(true)
    }

    fn first_that_applies<'s>(
        &mut self,
        reader: &Reader<'_>,
        alternatives: &'s [Alternative],
    ) -> Result<Option<&'s Alternative>, Stop> {
        let Some(program) = &self.grammar.schema().alternative_program else { return Ok(None) };
        let mut tree = self
            .work
            .alternatives
            .tree
            .take()
            .unwrap_or_else(|| Box::new(Dom::new(program.vocabulary().clone())));
        tree.clear();
        let element = tree.start(reader);
        let mut names = foldhash::HashSet::default();
        for Inheritable { namespace, name, value, .. } in self.inheritable().rev() {
            let local = name.rsplit(':').next().unwrap_or(name);
            let is_own = reader.attributes().any(|own| own.local == local && own.namespace == &**namespace);
            if !is_own && names.insert((namespace, local)) {
                tree.attribute(namespace, name, value);
            }
        }
        drop(names);
        tree.end();
        tree.confine(element);
        let types = Annotations { grammar: self.grammar, elements: &[] };
        let settings = Settings { limits: *reader.limits(), types: Some(&types), ..Settings::default() };
        let evaluator = Evaluator::new(program, Some(&tree), &settings);
        let mut chosen = None;
        for alternative in alternatives {
            match alternative.test.map_or(Ok(true), |test| evaluator.holds(test, Some(tree.root().into()))) {
                Ok(true) => {
                    chosen = Some(alternative);
                    break;
                }
                Err(ref error) if let Some(limit) = error.limit() => {
                    return Err(Stop::Fatal(limit.clone().at(reader.position()).into()));
                }
                // A test that raises an error counts as false.
                _ => {}
            }
        }
        drop(evaluator);
        self.work.alternatives.tree = Some(tree);
        Ok(chosen)
    }
}

fn refusal(reader: &Reader<'_>, chosen: &Alternative, all: &[Alternative]) -> Message {
    let quoted = |alternative: &Alternative| format!("\"{}\"", alternative.text);
    let name = shown(reader.name());
    let message = |text| Message::error("xsd.alternative", text).rule("cvc-elt.4");
    if chosen.test.is_some() {
        return message(format!(
            "the attributes of {name} satisfy {}, which the schema forbids",
            quoted(chosen)
        ));
    }
    let tests: Vec<_> = all.iter().filter(|it| it.test.is_some() && it.ty != chosen.ty).map(quoted).collect();
    let expected = wording::one_of(&tests, "no such element");
    message(format!("the attributes of {name} select none of its types; expected {expected}"))
        .expected(expected)
}
