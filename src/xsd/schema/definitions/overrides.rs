//! `xs:override` (src-override): its children replace their namesakes in the file that it names, and in all that
//! this file includes or overrides.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::limits::{Limits, exceeded};
use crate::xsd::schema::documents::{Document, Documents, Item};
use crate::xsd::schema::problems::Problems;

/// The children of the overrides on one way to a document, by kind and name. The outermost override wins.
type Replacements<'d> = BTreeMap<(&'d str, &'d str), Vec<Item<'d>>>;

/// For each document, the replacements of each way by which it is reached. Empty if the schema has no overrides.
#[derive(Default)]
pub(super) struct Overrides<'d>(HashMap<Document, Vec<Rc<Replacements<'d>>>>);

impl<'d> Overrides<'d> {
    pub fn collect(documents: &'d Documents, limits: &Limits, problems: &mut Problems) -> Self {
        let mut overrides = Overrides::default();
        let has_override =
            |&document: &Document| parts(documents, document).any(|(it, _)| it.kind() == "override");
        if !documents.outermost_first.iter().any(has_override) {
            return overrides;
        }
        // A file that is overridden counts only in that form, even if it is also named or imported. So the entries
        // that are parts of others come last, and count only if nothing has reached them, as in a circle.
        let all_parts: HashSet<_> = documents
            .outermost_first
            .iter()
            .flat_map(|&it| parts(documents, it))
            .map(|(_, part)| part)
            .collect();
        let (inner, outer): (Vec<_>, Vec<_>) =
            documents.entries.iter().partition(|entry| all_parts.contains(entry));
        let mut entries = outer.into_iter().chain(inner);
        let mut pending: Vec<(Document, Rc<Replacements>)> = Vec::new();
        let (mut seen, mut size) = (HashSet::default(), 0);
        while let Some((document, outer)) = pending
            .pop()
            .or_else(|| Some((entries.find(|entry| !overrides.0.contains_key(entry))?, Rc::default())))
        {
            let places: Vec<_> = outer.values().flatten().map(|item| item.place()).collect();
            size += places.len();
            if size > limits.max_model_size {
                let what = "the number of overriding definitions, counted for each file that they reach,";
                let message = exceeded("limit.model-size", what, limits.max_model_size, "max-model-size");
                problems.past_limit(documents.root(document).place(), message);
                return Overrides::default();
            }
            if !seen.insert((document, places)) {
                continue;
            }
            for (directive, part) in parts(documents, document) {
                let replacements = match directive.kind() {
                    "include" => outer.clone(),
                    "override" => Rc::new(merged(directive, &outer)),
                    _ => Rc::default(),
                };
                pending.push((part, replacements));
            }
            overrides.0.entry(document).or_default().push(outer);
        }
        // Where a file is both included and overridden, the overriding definition comes first.
        overrides.0.values_mut().for_each(|ways| ways.sort_by_key(|way| std::cmp::Reverse(way.len())));
        overrides
    }

    /// The children of `parent`, an `xs:schema` or `xs:redefine` of `document`, with those that are overridden replaced.
    pub fn children(&self, document: Document, parent: Item<'d>) -> Vec<Item<'d>> {
        let Some(ways) = self.0.get(&document) else { return parent.children().collect() };
        let (mut children, mut seen) = (Vec::new(), HashSet::default());
        for original in parent.children() {
            for way in ways {
                let items = key(original)
                    .and_then(|key| way.get(&key))
                    .map_or(std::slice::from_ref(&original), |it| it);
                let new = items.iter().filter(|item| seen.insert((item.source.file, item.node.id())));
                children.extend(new.map(|item| Item { source: item.source, node: item.node, ..original }));
            }
        }
        children
    }
}

/// The includes, redefines and overrides of a document, each with the document that it names.
fn parts(documents: &Documents, document: Document) -> impl Iterator<Item = (Item<'_>, Document)> {
    let root = documents.root(document);
    root.source.parts.iter().map(move |&(node, file)| {
        (Item { node: root.source.tree.node(node), ..root }, Document { file, ..document })
    })
}

fn merged<'d>(directive: Item<'d>, outer: &Replacements<'d>) -> Replacements<'d> {
    let mut replacements = Replacements::new();
    for (key, item) in directive.children().filter_map(|item| Some((key(item)?, item))) {
        replacements.entry(key).or_default().push(item);
    }
    replacements.extend(outer.clone());
    replacements
}

fn key(item: Item<'_>) -> Option<(&str, &str)> {
    Some((item.kind(), item.token("name")?))
}
