//! Whether a schema lets a path match at all. One that cannot is a slip, and would lose rows or values in silence.

use super::path::{Field, NameTest, RecordPath, Route, Start, Step};
use crate::message::{near_miss, shown};
use crate::xsd::schema::{ElementId, NameId, Reach, Schema};

/// The elements that a path may have come to, or `None` if a wildcard lets any be there.
type Reached = Option<Vec<ElementId>>;

/// Why one of the paths can match in no document that is valid against `schema`.
///
/// With `may_be_per_record`, the schema may be one for single records, which knows nothing of their envelope.
pub fn check_paths(
    schema: &Schema,
    record: Option<&RecordPath>,
    fields: &[Field],
    may_be_per_record: bool,
) -> Result<(), String> {
    let (reach, roots) = (Reach::new(schema), schema.global_elements().collect::<Vec<_>>());
    let origins = match record.map(|path| (path, records(&reach, roots.clone(), path))) {
        Some((_, Ok(records))) => records,
        Some((path, Err(why))) if !may_be_per_record => {
            return Err(format!("--record {path} can never match: {why}"));
        }
        _ => Some(roots.clone()),
    };
    fields.iter().try_for_each(|field @ Field { path, .. }| {
        let follow = |route: &Route| {
            let found = match route.start {
                Start::Record => descend(&reach, origins.clone(), &route.steps),
                Start::Document if !may_be_per_record => from_root(&reach, roots.clone(), route),
                _ => Ok(None),
            };
            check_attribute(&reach, found?, route).map(|()| None)
        };
        let found =
            path.compiled.items.routes().into_iter().try_for_each(|routes| any_of(routes, follow).map(drop));
        found.map_err(|why| format!("--field {field} can never match: {why}"))
    })
}

/// Why no valid document with this root can hold a record.
pub(super) fn check_root(
    schema: &Schema,
    (namespace, local): (&str, &str),
    path: &RecordPath,
) -> Result<(), String> {
    let root = schema.names.find(namespace, local).and_then(|name| schema.global_element(name));
    root.map_or(Ok(()), |root| records(&Reach::new(schema), vec![root], path).map(drop))
}

fn records(reach: &Reach, roots: Vec<ElementId>, path: &RecordPath) -> Result<Reached, String> {
    any_of(&path.routes, |route| from_root(reach, roots.clone(), route))
}

/// All that the `routes` of a union lead to. One that matches is enough, since the others may be for other schemas.
fn any_of(routes: &[Route], follow: impl Fn(&Route) -> Result<Reached, String>) -> Result<Reached, String> {
    let joined = |first: Result<Reached, String>, second: Result<Reached, String>| match (first, second) {
        (Ok(first), Ok(second)) => Ok(first.zip(second).map(|(first, second)| [first, second].concat())),
        (Err(_), found @ Ok(_)) | (found, _) => found,
    };
    routes.iter().map(follow).reduce(joined).unwrap_or(Ok(None))
}

fn from_root(reach: &Reach, roots: Vec<ElementId>, route: &Route) -> Result<Reached, String> {
    let first = &route.steps[0];
    let found = match first.is_at_any_depth {
        true => at_any_depth(reach, roots, false, first)?,
        false => picked(reach.schema, roots, &first.name, "as a root")?,
    };
    descend(reach, found, &route.steps[1..])
}

/// Many standards have a wildcard somewhere. Where the name is declared too, it is that one that is meant.
fn at_any_depth(reach: &Reach, from: Vec<ElementId>, is_open: bool, step: &Step) -> Result<Reached, String> {
    let (declared, has_wildcard) = reach.descendants(from);
    picked(reach.schema, declared, &step.name, "there")
        .or_else(|why| if is_open || has_wildcard { Ok(None) } else { Err(why) })
}

fn descend(reach: &Reach, from: Reached, steps: &[Step]) -> Result<Reached, String> {
    steps.iter().try_fold(from, |parents, step| {
        let Some(parents) = parents else { return Ok(None) };
        match reach.children(&parents) {
            (children, is_open) if step.is_at_any_depth => at_any_depth(reach, children, is_open, step),
            (_, true) => Ok(None),
            (children, false) => picked(reach.schema, children, &step.name, &within(reach.schema, &parents)),
        }
    })
}

fn picked(
    schema: &Schema,
    candidates: Vec<ElementId>,
    step: &NameTest,
    place: &str,
) -> Result<Reached, String> {
    let found: Vec<_> =
        candidates.iter().copied().filter(|&it| step.may_take(schema, schema[it].name)).collect();
    if found.is_empty() {
        return Err(lacking(
            schema,
            "element",
            step,
            candidates.iter().map(|&it| schema[it].name).collect(),
            place,
        ));
    }
    Ok(Some(found))
}

fn check_attribute(reach: &Reach, elements: Reached, path: &Route) -> Result<(), String> {
    const XSI: [&str; 4] = ["type", "nil", "schemaLocation", "noNamespaceSchemaLocation"];
    let (Some(step), Some(elements)) = (&path.attribute, elements) else { return Ok(()) };
    match reach.attributes(&elements) {
        Some(names)
            if step.local().is_some_and(|local| !XSI.contains(&local))
                && !names.iter().any(|&name| step.may_take(reach.schema, name)) =>
        {
            Err(lacking(reach.schema, "attribute", step, names, &within(reach.schema, &elements)))
        }
        _ => Ok(()),
    }
}

fn within(schema: &Schema, parents: &[ElementId]) -> String {
    match parents {
        [only] => format!("in `{}`", shown(schema.names.local(schema[*only].name))),
        _ => "there".into(),
    }
}

fn lacking(schema: &Schema, kind: &str, step: &NameTest, names: Vec<NameId>, place: &str) -> String {
    const MOST_LISTED: usize = 8;
    let wanted = step.local().unwrap_or("*");
    let mut locals: Vec<_> = names.iter().map(|&name| schema.names.local(name)).collect();
    locals.sort_by_cached_key(|&local| (strsim::osa_distance(wanted, local), local));
    locals.dedup();
    let advice = match (
        names.iter().find(|&&it| schema.names.local(it) == wanted),
        near_miss(wanted, locals.iter().copied()),
    ) {
        (Some(&other), _) => format!("; in its namespace, that name is `{}`", schema.names.display(other)),
        (None, Some(near)) => format!("; did you mean `{}`?", shown(near)),
        (None, None) if locals.is_empty() => String::new(),
        (None, None) => {
            format!("; the nearest names are {}", shown(&locals[..locals.len().min(MOST_LISTED)].join(", ")))
        }
    };
    format!("the schema has no {kind} `{}` {place}{advice}", shown(wanted))
}

impl NameTest {
    /// A document may bind any prefix to any namespace.
    pub(super) fn may_take(&self, schema: &Schema, name: NameId) -> bool {
        let uri = schema.names.uri(schema.names.namespace(name));
        self.local().is_none_or(|local| local == schema.names.local(name))
            && !matches!(self, NameTest::Expanded { namespace, .. } if namespace != uri)
    }
}
