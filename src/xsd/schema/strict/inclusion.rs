//! Content Type Restricts (cos-content-act-restrict), the rule of XSD 1.1: the base accepts every list of children
//! that the restriction accepts, and declares each child no more narrowly.
//!
//! Both content models are run side by side on all lists of children, shortest first.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::Checker;
use crate::message::shown;
use crate::xsd::schema::content::{Match, Model, Progress};
use crate::xsd::schema::{NameId, NamespaceId, Place, ProcessContents, Schema, Term, sorted};

pub(super) enum Inclusion {
    Holds,
    /// With the reason, and the particle of the restriction that is to blame if there is one.
    Fails(String, Option<Place>),
    /// The models have too many states to try them all, as large occurrence bounds and all groups do.
    Undecided,
}

/// A child's namespace and name. `None` stands for all those that neither model mentions.
type Symbol = (Option<NamespaceId>, Option<NameId>);

/// The last child of a list, and the index of the list before it.
type Trail = Vec<(Symbol, Option<usize>)>;

impl Checker<'_> {
    pub(super) fn inclusion(&self, own: &Model, base: &Model) -> Inclusion {
        let schema = self.schema;
        let symbols = symbols(schema, own, base);
        let start = (vec![Progress::default()], vec![Progress::default()]);
        let (mut seen, mut trail) = (HashSet::from_iter([start.clone()]), Trail::new());
        let mut pending = VecDeque::from([(start, None)]);
        let mut budget = self.limits.max_model_size.saturating_mul(2);
        while let Some(((own_set, base_set), last)) = pending.pop_front() {
            if may_end(own, &own_set) && !may_end(base, &base_set) {
                let children = list(schema, &trail, last).unwrap_or_else(|| "nothing".into());
                return Inclusion::Fails(
                    format!("it can end after {children}, where the base requires more"),
                    None,
                );
            }
            for &symbol in &symbols {
                let Some(left) = budget.checked_sub(own_set.len()) else { return Inclusion::Undecided };
                budget = left;
                let Some((own_next, own_match)) = step(schema, own, &own_set, symbol) else { continue };
                let fails = |fault: &str| {
                    let place =
                        list(schema, &trail, last).map_or("at the start".into(), |it| format!("after {it}"));
                    let text = format!("{place}, {} {fault}", describe(schema, symbol));
                    Inclusion::Fails(text, Some(own.particle(own_match.0).place))
                };
                let Some((base_next, base_match)) = step(schema, base, &base_set, symbol) else {
                    return fails("is allowed here, and in the base it is not");
                };
                if let Some(fault) = self.binding_fault(symbol, (own, own_match), (base, base_match)) {
                    return fails(fault);
                }
                let next = (own_next, base_next);
                if seen.insert(next.clone()) {
                    pending.push_back((next, Some(trail.len())));
                    trail.push((symbol, last));
                }
            }
        }
        Inclusion::Holds
    }

    /// Why the base's way of validating a child does not subsume that of the restriction.
    fn binding_fault(
        &self,
        (_, name): Symbol,
        own: (&Model, Match),
        base: (&Model, Match),
    ) -> Option<&'static str> {
        let schema = self.schema;
        let term = |(model, (leaf, element)): (&Model, Match)| {
            element.map_or(model.particle(leaf).term, Term::Element)
        };
        match (term(own), term(base)) {
            (Term::Element(own), Term::Element(base)) => self.declaration_fault(own, base),
            (Term::Wildcard(own), Term::Wildcard(base)) => schema[own]
                .is_weaker_than(&schema[base])
                .then_some("meets a wildcard with a weaker processContents than in the base"),
            (Term::Wildcard(own), Term::Element(base)) => {
                let is_validated = schema[own].process != ProcessContents::Skip;
                match name.and_then(|name| schema.global_element(name)).filter(|_| is_validated) {
                    Some(global) => self.declaration_fault(global, base),
                    None => Some("meets a wildcard, and in the base it has a declaration"),
                }
            }
            _ => None,
        }
    }
}

/// One child of each kind that the two models can tell apart, and that the restriction may take.
fn symbols(schema: &Schema, own: &Model, base: &Model) -> Vec<Symbol> {
    let named = |name| (Some(schema.names.namespace(name)), Some(name));
    let mut symbols: Vec<_> = own.names().map(named).collect();
    if own.wildcards().next().is_some() {
        symbols.extend(base.names().map(named).chain([(None, None)]));
        let wildcards = || own.wildcards().chain(base.wildcards()).map(|wildcard| &schema[wildcard]);
        for wildcard in wildcards() {
            symbols.extend(wildcard.namespaces.listed().iter().map(|&namespace| (Some(namespace), None)));
            symbols.extend(wildcard.excluded.names.iter().copied().map(named));
        }
        if wildcards().any(|wildcard| wildcard.excluded.defined) {
            symbols.extend(schema.global_elements().map(|element| named(schema[element].name)));
        }
    }
    sorted(symbols)
}

fn may_end(model: &Model, set: &[Progress]) -> bool {
    set.iter().any(|from| !model.routes(from, None).is_empty())
}

fn step(
    schema: &Schema,
    model: &Model,
    set: &[Progress],
    (namespace, name): Symbol,
) -> Option<(Vec<Progress>, Match)> {
    let (routes, taker) = model.follow(schema, set, name, namespace)?;
    let mut next: Vec<_> = routes.into_iter().map(|route| route.to).collect();
    // In an all group it makes no difference which child came last.
    for progress in next.iter_mut().filter(|progress| model.is_all() && !progress.counts.is_empty()) {
        progress.leaf = Some(1);
    }
    model.prune(&mut next);
    Some((next, taker))
}

fn describe(schema: &Schema, symbol: Symbol) -> String {
    match symbol {
        (_, Some(name)) => format!("'{}'", schema.names.display(name)),
        (Some(NamespaceId::NONE), None) => "an element in no namespace".into(),
        (Some(namespace), None) => {
            format!("an element in the namespace '{}'", shown(schema.names.uri(namespace)))
        }
        (None, None) => "an element in some other namespace".into(),
    }
}

/// The children that lead up to `last`, if there are any.
fn list(schema: &Schema, trail: &Trail, last: Option<usize>) -> Option<String> {
    const MOST_SHOWN: usize = 8;
    let backwards: Vec<_> = std::iter::successors(Some(last?), |&index| trail[index].1).collect();
    let shown: Vec<_> =
        backwards.iter().take(MOST_SHOWN).rev().map(|&index| describe(schema, trail[index].0)).collect();
    Some(match backwards.len() {
        ..=MOST_SHOWN => shown.join(", "),
        count => format!("{count} children that end with {}", shown.join(", ")),
    })
}
