//! QName resolution (src-resolve), and what to say when it fails.

use super::{DefinitionId, Definitions, Space};
use crate::datatype::SimpleType;
use crate::message::{Message, near_miss, shown};
use crate::xml::NodeId;
use crate::xml::chars::is_ncname;
use crate::xsd::schema::documents::lexical::split_qname;
use crate::xsd::schema::documents::{Cause, Document, Gap, Item};
use crate::xsd::schema::problems::{Built, Problems, Reported};
use crate::xsd::schema::{NameId, Names, NamespaceId, Schema};

/// Suggestions search all names, so only the first few faults of a schema get one.
const MOST_SUGGESTIONS: usize = 100;

/// The namespace that a prefix means at `item`; `None` if it is not bound.
pub fn namespace_of<'a>(item: Item<'a>, prefix: &str, names: &'a Names) -> Option<&'a str> {
    match item.node.resolve_prefix(prefix) {
        // Names in no namespace follow a file that takes the namespace of the one that includes it.
        None | Some("") if prefix.is_empty() && item.source.target == NamespaceId::NONE => {
            Some(names.uri(item.target))
        }
        None if prefix.is_empty() => Some(""),
        bound => bound,
    }
}

/// The name that `qname` means at `item`, if the schema has such a name at all.
pub(super) fn expand(item: Item, qname: &str, names: &Names) -> Option<NameId> {
    let (prefix, local) = split_qname(qname);
    names.find(namespace_of(item, prefix, names)?, local)
}

pub(super) fn site(item: Item) -> (Document, NodeId) {
    (Document { file: item.source.file, target: item.target }, item.node.id())
}

/// src-resolve.4
fn may_refer_to(item: Item, namespace: NamespaceId, schema: &Schema) -> bool {
    namespace == item.target
        || matches!(namespace, NamespaceId::XSD | NamespaceId::XML)
        || (namespace == NamespaceId::XSI && schema.is_1_1())
        || item.source.imports.contains(&namespace)
        || item.host.imports.contains(&namespace)
}

impl Definitions<'_> {
    /// Looks up the name that `qname` means at `item` with `find`, and reports why if that gives nothing.
    pub fn resolve<T>(
        &self,
        (item, space, qname): (Item, Space, &str),
        schema: &Schema,
        problems: &mut Problems,
        find: impl FnOnce(NameId) -> Option<T>,
    ) -> Built<T> {
        let name = expand(item, qname, &schema.names);
        match name.and_then(|name| Some((name, find(name)?))) {
            Some((name, found)) if may_refer_to(item, schema.names.namespace(name), schema) => Ok(found),
            Some((name, _)) => {
                let namespace = schema.names.uri(schema.names.namespace(name));
                Err(problems.add(item.place(), not_imported(space, qname, namespace)))
            }
            None => Err(self.explain(item, space, qname, schema, problems)),
        }
    }

    /// The definition that a reference at `item` to `name` means.
    pub fn find(&self, item: Item, space: Space, name: NameId) -> Option<Built<DefinitionId>> {
        match self.self_references.get(&site(item)) {
            Some(original) => Some(original.ok_or(Reported)),
            None => self.find_beside(item, space, name).or(self.by_name.get(&(space, name)).copied()).map(Ok),
        }
    }

    /// A shadowed definition refers to the shadowed ones of its own files, as it would if those were loaded alone.
    fn find_beside(&self, item: Item, space: Space, name: NameId) -> Option<DefinitionId> {
        let candidates = item.is_shadowed.then(|| self.shadowed.get(&(space, name)))??;
        let mut own_files = self.own_files.borrow_mut();
        let file = item.source.file;
        let files = own_files.entry(file).or_insert_with(|| self.documents.reachable(file, true));
        let file_of = |id: DefinitionId| self.all[id].item.source.file;
        let own = self.by_name.get(&(space, name)).into_iter().chain(candidates).copied();
        own.filter(|&id| files.contains(&file_of(id))).min_by_key(|&id| file_of(id) != file)
    }

    #[cold]
    fn explain(
        &self,
        item: Item,
        space: Space,
        qname: &str,
        schema: &Schema,
        problems: &mut Problems,
    ) -> Reported {
        let (prefix, local) = split_qname(qname);
        let (noun, spelled) = (space.noun(), shown(qname));
        if !is_ncname(local) || !(prefix.is_empty() || is_ncname(prefix)) {
            let text =
                format!("'{spelled}' cannot name a {noun}: expected an XML name, with or without a prefix");
            return problems.error(item.place(), "schema.attribute", "s4s-att-invalid-value", text);
        }
        let Some(uri) = namespace_of(item, prefix, &schema.names) else {
            let text =
                format!("the prefix of '{spelled}' is not declared; add xmlns:{}=\"…\"", shown(prefix));
            return problems.error(item.place(), "schema.undefined", "src-resolve", text);
        };
        let namespace = schema.names.find_namespace(uri);
        if namespace == Some(NamespaceId::XSD) && space == Space::Type && SimpleType::is_new_in_1_1(local) {
            return problems.needs_1_1(item.place(), &format!("the type xs:{local}"));
        }
        let mut text = match uri {
            "" => format!("there is no {noun} '{spelled}'"),
            _ => format!("there is no {noun} '{spelled}' in {}", describe(uri)),
        };
        let mut gaps = self.documents.gaps.iter().filter(|gap| Some(gap.namespace) == namespace);
        if let Some(gap) = gaps.clone().find(|gap| !matches!(gap.cause, Cause::Intended(_))).or(gaps.next()) {
            return self.blame(Some(gap), item, text, problems);
        }
        let suggestion =
            (problems.count() < MOST_SUGGESTIONS).then(|| self.suggest(space, namespace, local, schema));
        match suggestion.flatten() {
            Some(suggestion) => text.push_str(&suggestion),
            None if !namespace.is_some_and(|namespace| may_refer_to(item, namespace, schema)) => {
                return problems.add(item.place(), not_imported(space, qname, uri));
            }
            None => {}
        }
        problems.add(item.place(), Message::error("schema.undefined", text).rule("src-resolve").found(qname))
    }

    fn suggest(
        &self,
        space: Space,
        namespace: Option<NamespaceId>,
        local: &str,
        schema: &Schema,
    ) -> Option<String> {
        let names = &schema.names;
        let defined = self.all.iter().filter(|other| other.space == space).map(|other| other.name);
        let types = schema.types.iter().filter(|_| space == Space::Type).filter_map(|ty| ty.name);
        let known = defined.chain(types);
        if let Some(namesake) = known.clone().find(|&name| names.local(name) == local) {
            return Some(format!(
                "; there is one in {}, so check the prefix",
                describe(names.uri(names.namespace(namesake)))
            ));
        }
        let neighbours = known.filter(|&name| Some(names.namespace(name)) == namespace);
        near_miss(local, neighbours.map(|name| names.local(name)))
            .map(|meant| format!("; did you mean '{meant}'?"))
    }

    /// Reports that something is `missing` because of `gap`. All else that the gap would have held is then no news.
    pub(super) fn blame(
        &self,
        gap: Option<&Gap>,
        item: Item,
        missing: String,
        problems: &mut Problems,
    ) -> Reported {
        match gap {
            Some(Gap { place, cause: Cause::NotFound(reason) | Cause::Intended(reason), .. })
                if self.reported_gaps.borrow_mut().insert(*place) =>
            {
                problems.error(
                    item.place(),
                    "schema.missing-component",
                    "src-resolve",
                    format!("{missing}: {reason}"),
                )
            }
            _ => Reported,
        }
    }

    /// Warns of the locations that were not found, unless an error has named them.
    pub fn warn_of_gaps(&self, problems: &mut Problems) {
        for gap in self.documents.gaps.iter().filter(|gap| !self.reported_gaps.borrow().contains(&gap.place))
        {
            if let Cause::NotFound(reason) = &gap.cause {
                let text = format!("a part of the schema is left out: {reason}");
                problems.add(
                    gap.place,
                    Message::warning("schema.part-not-found", text).rule("schema_reference.4"),
                );
            }
        }
    }
}

fn not_imported(space: Space, qname: &str, namespace: &str) -> Message {
    let import = match namespace {
        "" => "<xs:import/>".to_string(),
        uri => format!("<xs:import namespace=\"{}\"/>", shown(uri)),
    };
    let text = format!(
        "the {} '{}' is in {}, which this file does not import; correct the prefix, or add {import}",
        space.noun(),
        shown(qname),
        describe(namespace)
    );
    Message::error("schema.not-imported", text).rule("src-resolve.4").found(qname)
}

fn describe(namespace: &str) -> String {
    match namespace {
        "" => "no namespace".into(),
        uri => format!("the namespace '{}'", shown(uri)),
    }
}
