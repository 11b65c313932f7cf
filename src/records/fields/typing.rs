//! The type of a field, by following its routes through a schema.

use foldhash::{HashMap, HashSet};

use crate::columns::{Scalar, Type, Unfolder};
use crate::records::path::{Compiled, Items, NameTest, Operation, RecordPath, Route, Start, Step};
use crate::xpath::expr::Predicate;
use crate::xsd::schema::{ElementId, Schema};

/// A schema, and the declarations of the records in it.
pub struct Typing<'t> {
    unfolder: &'t Unfolder<'t>,
    schema: &'t Schema,
    /// The elements that may be the root, and those of them that no other element can hold.
    globals: &'t [ElementId],
    outermost: &'t [ElementId],
    records: Vec<ElementId>,
    /// For each element, those that can hold it.
    parents: &'t HashMap<ElementId, Vec<ElementId>>,
    /// The records, and all that can hold them at any depth.
    around: HashSet<ElementId>,
    has_records: bool,
}

/// Where a route has come to.
#[derive(Default)]
struct Reached {
    elements: Vec<ElementId>,
    /// Whether one record can see several.
    repeats: bool,
    /// Whether a wildcard may let in others.
    is_open: bool,
}

impl Typing<'_> {
    /// Calls `then` once for each namespace that has records. Each is most often a schema of its own.
    pub fn each<T>(
        schema: &Schema,
        record: Option<&RecordPath>,
        root: Option<&str>,
        then: impl Fn(&Typing) -> T,
    ) -> Vec<T> {
        let (unfolder, root) = (Unfolder::new(schema), root.map_or(NameTest::Any, NameTest::of));
        let is_root = |&it: &ElementId| !schema[it].is_abstract && root.may_take(schema, schema[it].name);
        let globals: Vec<_> = schema.global_elements().filter(is_root).collect();
        let mut parents = HashMap::<_, Vec<_>>::default();
        for parent in unfolder.reach.descendants(globals.clone()).0 {
            unfolder
                .reach
                .children(&[parent])
                .0
                .into_iter()
                .for_each(|it| parents.entry(it).or_default().push(parent));
        }
        let is_outermost = |it: &ElementId| parents.get(it).is_none_or(|all| all == &[*it]);
        let namespace = |it: ElementId| schema.names.namespace(schema[it].name);
        let is_named = |it: &ElementId| schema.named_namespaces.contains(&namespace(*it));
        let choices: [&dyn Fn(&ElementId) -> bool; 3] =
            [&|it| is_named(it) && is_outermost(it), &is_named, &|_| true];
        let mut choices =
            choices.iter().map(|choice| globals.iter().copied().filter(|it| choice(it)).collect::<Vec<_>>());
        let outermost = choices.find(|it| !it.is_empty()).unwrap_or_default();
        let (records, around) = Default::default();
        let (unfolder, globals, outermost, parents) = (&unfolder, &globals[..], &outermost[..], &parents);
        let mut typing = Typing {
            unfolder,
            schema,
            globals,
            outermost,
            records,
            parents,
            around,
            has_records: record.is_some(),
        };
        let records = record.map_or_else(|| outermost.to_vec(), |path| typing.records_of(path));
        let mut seen = HashSet::default();
        let each = |first: &ElementId| {
            typing.records =
                records.iter().copied().filter(|&it| namespace(it) == namespace(*first)).collect();
            let mut waiting = typing.records.clone();
            typing.around.clear();
            while let Some(element) = waiting.pop() {
                waiting.extend(
                    parents.get(&element).filter(|_| !typing.around.contains(&element)).into_iter().flatten(),
                );
                typing.around.insert(element);
            }
            then(&typing)
        };
        records.iter().filter(|&&it| seen.insert(namespace(it))).map(each).collect()
    }

    /// A schema for single records knows only the last step, as does one that a wildcard leads to.
    fn records_of(&self, path: &RecordPath) -> Vec<ElementId> {
        let of = |route: &Route| {
            let found = self.start_at_document(&route.steps, self.globals).elements;
            let last = &route.steps[route.steps.len() - 1].name;
            if found.is_empty() { self.named(self.schema.global_elements(), last) } else { found }
        };
        distinct(path.routes.iter().flat_map(of))
    }

    fn named(&self, elements: impl Iterator<Item = ElementId>, name: &NameTest) -> Vec<ElementId> {
        elements
            .filter(|&it| !self.schema[it].is_abstract && name.may_take(self.schema, self.schema[it].name))
            .collect()
    }

    pub fn whole(&self) -> Type {
        self.unfolder.whole(&self.records)
    }

    /// `None` if the path can never match.
    pub fn field(&self, path: &Compiled) -> Option<Type> {
        let ty = self.items(&path.items)?;
        let repeats = |branch: &Items| match branch {
            Items::Nodes(routes) => matches!(self.nodes(routes), Some(Type::List(_))),
            _ => true,
        };
        Some(match path.items {
            _ if path.plural_branches.is_empty() => ty.item().clone(),
            Items::Nodes(_) => ty,
            _ => ty.list_if(path.plural_branches.iter().any(repeats)),
        })
    }

    fn items(&self, items: &Items) -> Option<Type> {
        let (operation, operands) = match items {
            Items::Nodes(routes) => return self.nodes(routes),
            Items::Atomic(ty) => return Some(Type::Scalar(ty.clone())),
            Items::Computed(operation, operands) => (*operation, operands),
        };
        let scalar = |operand: &Items| match (self.items(operand)?.item(), operand) {
            (Type::Scalar(Scalar::String(_)), Items::Nodes(_)) if operation != Operation::Choice => {
                Some(Scalar::DECIMAL)
            }
            (Type::Scalar(ty), _) => Some(ty.clone()),
            _ => Some(Scalar::TEXT),
        };
        let types: Vec<_> = operands.iter().filter_map(scalar).collect();
        let scales: Option<Vec<_>> = types.iter().map(|ty| ty.digits().map(|(_, scale)| scale)).collect();
        let are_integers = types.iter().all(|ty| matches!(ty, Scalar::Int32 | Scalar::Int64));
        Some(Type::Scalar(match (operation, scales) {
            (Operation::Choice, _) => {
                types.into_iter().reduce(|all, ty| all.common(&ty).unwrap_or(Scalar::TEXT))?
            }
            (Operation::Sum | Operation::Product, Some(_)) if are_integers => Scalar::Int64,
            (Operation::Sum, Some(scales)) => Scalar::Decimal(38, scales.into_iter().max()?),
            (Operation::Product, Some(scales)) => Scalar::Decimal(38, scales.iter().sum::<u8>().min(20)),
            _ if types.iter().all(|ty| ty.digits().is_some() || *ty == Scalar::Double) => Scalar::Double,
            _ => Scalar::TEXT,
        }))
    }

    fn nodes(&self, routes: &[Route]) -> Option<Type> {
        // Without a record path, a field may be meant for documents with another root than the usual one.
        self.nodes_from(routes, self.outermost).or_else(|| self.nodes_from(routes, self.globals))
    }

    fn nodes_from(&self, routes: &[Route], roots: &[ElementId]) -> Option<Type> {
        let (mut elements, mut texts, mut repeats, mut matching) = (Vec::new(), Vec::new(), false, 0);
        for route in routes {
            let reached = self.follow(route, roots);
            let before = elements.len() + texts.len();
            if let Some(name) = &route.attribute {
                let it = self.unfolder.unfolding(&reached.elements);
                let found = it
                    .attributes
                    .iter()
                    .filter(|(ids, _)| ids.iter().any(|&id| name.may_take(self.schema, id)));
                repeats |= *name == NameTest::Any;
                texts.extend(found.map(|(_, ty)| ty.clone()));
            } else {
                elements.extend(&reached.elements);
            }
            let is_found = elements.len() + texts.len() > before;
            texts.extend((!is_found && reached.is_open).then_some(Type::TEXT));
            matching += usize::from(is_found || reached.is_open);
            repeats |= reached.repeats && (is_found || reached.is_open);
        }
        texts.extend((!elements.is_empty()).then(|| self.unfolder.field(&distinct(elements.into_iter()))));
        let ty = texts.into_iter().reduce(|all, ty| all.merged(&ty, "").unwrap_or(Type::TEXT))?;
        Some(ty.list_if(repeats || (matching > 1 && !self.are_alternatives(routes, roots))))
    }

    /// Whether the routes differ only in their last element, of which their parent can have but one, as in a choice.
    fn are_alternatives(&self, routes: &[Route], roots: &[ElementId]) -> bool {
        let names = |route: &Route| {
            route
                .steps
                .iter()
                .map(|it| it.name.local().filter(|_| !it.is_at_any_depth).map(String::from))
                .collect::<Option<Vec<_>>>()
        };
        let Some(all) = routes.iter().map(names).collect::<Option<Vec<_>>>() else { return false };
        let shared =
            (0..all[0].len()).take_while(|&at| all.iter().all(|it| it.get(at) == Some(&all[0][at]))).count();
        let Some(forks) = all.iter().map(|it| it.get(shared).map(|it| &**it)).collect::<Option<HashSet<_>>>()
        else {
            return false;
        };
        let parents =
            self.follow(&Route { steps: routes[0].steps[..shared].to_vec(), ..routes[0].clone() }, roots);
        let has_one_start = routes.iter().all(|it| it.start == routes[0].start);
        has_one_start
            && forks.len() == routes.len()
            && !self.unfolder.may_hold_several(&parents.elements, &forks)
    }

    fn follow(&self, route: &Route, roots: &[ElementId]) -> Reached {
        let start = match route.start {
            Start::Document => return self.start_at_document(&route.steps, roots),
            Start::Record if !self.has_records && roots.len() > self.outermost.len() => roots.to_vec(),
            Start::Record => self.records.clone(),
            Start::Ancestor(levels) => (0..levels).fold(self.records.clone(), |inner, _| {
                distinct(inner.iter().filter_map(|it| self.parents.get(it)).flatten().copied())
            }),
        };
        route.steps.iter().fold(Reached { elements: start, ..Reached::default() }, |from, step| {
            self.step(from, step, false)
        })
    }

    /// The steps that the record's own ancestors share count once.
    fn start_at_document(&self, steps: &[Step], roots: &[ElementId]) -> Reached {
        let Some((first, rest)) = steps.split_first() else { return Reached::default() };
        let mut roots = roots.to_vec();
        if roots.iter().any(|it| self.around.contains(it)) {
            roots.retain(|it| self.around.contains(it));
        }
        let candidates = if first.is_at_any_depth { self.unfolder.reach.descendants(roots).0 } else { roots };
        let elements = self.named(candidates.into_iter(), &first.name);
        let (mut reached, mut is_shared) =
            (Reached { elements, repeats: first.is_at_any_depth, is_open: false }, self.has_records);
        for step in rest {
            is_shared &= !reached.elements.iter().any(|it| self.records.contains(it));
            reached = self.step(reached, step, is_shared);
            is_shared &= reached.elements.iter().any(|it| self.around.contains(it));
        }
        reached
    }

    fn step(&self, from: Reached, step: &Step, may_be_shared: bool) -> Reached {
        let it = self.unfolder.unfolding(&from.elements);
        let (mut elements, mut repeats, mut is_open) =
            (Vec::new(), step.is_at_any_depth, it.has_other_children);
        if step.is_at_any_depth {
            let reach = &self.unfolder.reach;
            let (below, has_wildcard) = reach.descendants(reach.children(&from.elements).0);
            (elements, is_open) = (self.named(below.into_iter(), &step.name), is_open || has_wildcard);
        }
        for child in it.children.iter().filter(|_| !step.is_at_any_depth) {
            let found = self.named(child.elements.iter().copied(), &step.name);
            repeats |= !found.is_empty() && (child.repeats || !elements.is_empty());
            elements.extend(found);
        }
        if elements.is_empty() && is_open && step.name != NameTest::Any {
            elements = self.named(self.schema.global_elements(), &step.name);
        }
        let is_picked =
            step.predicates.iter().any(|it| matches!(it, Predicate::At(_))) && !step.is_at_any_depth;
        let is_shared = may_be_shared && elements.iter().any(|it| self.around.contains(it));
        let is_open = elements.is_empty() && (is_open || from.is_open);
        Reached { elements, repeats: from.repeats || (repeats && !is_picked && !is_shared), is_open }
    }
}

fn distinct(elements: impl Iterator<Item = ElementId>) -> Vec<ElementId> {
    let mut seen = HashSet::default();
    elements.filter(|&it| seen.insert(it)).collect()
}
