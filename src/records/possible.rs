//! Whether a schema lets a path match at all. One that cannot is a slip, and would lose rows or values in silence.

use super::path::{Field, FieldPath, RecordPath, Step};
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
        let found = match path.is_absolute {
            true if may_be_per_record => return Ok(()),
            true => from_first(&reach, roots.clone(), path, "as a root"),
            false => descend(&reach, origins.clone(), &path.steps),
        };
        let found = found.and_then(|found| check_attribute(&reach, found, path));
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

fn records(reach: &Reach, roots: Vec<ElementId>, RecordPath(path): &RecordPath) -> Result<Reached, String> {
    if path.is_absolute {
        return from_first(reach, roots, path, "as a root");
    }
    // Many standards have a wildcard somewhere. Where the record is declared too, it is that one that is meant.
    let (declared, is_open) = reach.descendants(roots);
    from_first(reach, declared, path, "there").or_else(|why| if is_open { Ok(None) } else { Err(why) })
}

/// Follows `path`, whose first step picks among `candidates`.
fn from_first(
    reach: &Reach,
    candidates: Vec<ElementId>,
    path: &FieldPath,
    place: &str,
) -> Result<Reached, String> {
    descend(reach, picked(reach.schema, candidates, &path.steps[0], place)?, &path.steps[1..])
}

fn descend(reach: &Reach, from: Reached, steps: &[Step]) -> Result<Reached, String> {
    steps.iter().try_fold(from, |parents, step| {
        let Some(parents) = parents else { return Ok(None) };
        match reach.children(&parents) {
            (_, true) => Ok(None),
            (children, false) => picked(reach.schema, children, step, &within(reach.schema, &parents)),
        }
    })
}

fn picked(schema: &Schema, candidates: Vec<ElementId>, step: &Step, place: &str) -> Result<Reached, String> {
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

fn check_attribute(reach: &Reach, elements: Reached, path: &FieldPath) -> Result<(), String> {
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

fn lacking(schema: &Schema, kind: &str, step: &Step, names: Vec<NameId>, place: &str) -> String {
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

impl Step {
    fn local(&self) -> Option<&str> {
        match self {
            Step::Any => None,
            Step::Local(local) | Step::Expanded { local, .. } => Some(local),
            Step::Written(name) => name.split_once(':').map(|(_, local)| local),
        }
    }

    /// A document may bind any prefix to any namespace.
    fn may_take(&self, schema: &Schema, name: NameId) -> bool {
        let uri = schema.names.uri(schema.names.namespace(name));
        self.local().is_none_or(|local| local == schema.names.local(name))
            && !matches!(self, Step::Expanded { namespace, .. } if namespace != uri)
    }
}
