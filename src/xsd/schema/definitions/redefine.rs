//! `xs:redefine` (src-redefine): a redefinition takes over a name, and alone can still reach the original.

use foldhash::HashSet;

use super::references::{expand, site};
use super::{Definition, DefinitionId, Definitions, Space};
use crate::xsd::schema::documents::{Item, lexical};
use crate::xsd::schema::problems::{Built, Problems};
use crate::xsd::schema::{FileId, Schema};

impl<'d> Definitions<'d> {
    pub(super) fn redefine(
        &mut self,
        directive: Item<'d>,
        children: Vec<Item<'d>>,
        schema: &mut Schema,
        problems: &mut Problems,
    ) {
        let part = directive.source.parts.iter().find(|(node, _)| *node == directive.node.id());
        let files = part.map(|&(_, file)| self.documents.with_parts(file));
        for item in children {
            let Some(definition) = Definition::of(item, schema) else { continue };
            let Definition { space, name, .. } = definition;
            let original = self.original(definition, directive, files.as_ref(), schema, problems).ok();
            let holder = self.by_name.get(&(space, name)).copied();
            if let Some(holder) = holder.filter(|&holder| original.is_some_and(|original| original != holder))
            {
                problems
                    .add(item.place(), self.duplicate(space, name, self.all[holder].item.place(), schema));
                continue;
            }
            let id = self.all.len();
            self.all.push(definition);
            self.by_name.insert((space, name), id);
            let references = self_references(definition, schema);
            check_self_references(definition, &references, schema, problems);
            self.self_references.extend(references.iter().map(|&reference| (site(reference), original)));
            if references.is_empty() && space != Space::Type {
                self.restricting.extend(original.map(|original| (id, original)));
            }
        }
    }

    /// The definition that `definition` replaces, which must be in one of `files`.
    fn original(
        &self,
        definition: Definition,
        directive: Item,
        files: Option<&HashSet<FileId>>,
        schema: &Schema,
        problems: &mut Problems,
    ) -> Built<DefinitionId> {
        let Definition { space, name, item } = definition;
        let missing = || format!("there is no {} '{}' to redefine", space.noun(), schema.names.display(name));
        let Some(files) = files else {
            let gap = self.documents.gaps.iter().find(|gap| gap.place == directive.place());
            return Err(self.blame(gap, item, missing(), problems));
        };
        let is_original = |&id: &DefinitionId| {
            let other = self.all[id];
            (other.space, other.name) == (space, name)
                && !other.item.is_shadowed
                && files.contains(&other.item.source.file)
        };
        let own_file = item.source.file;
        if files.contains(&own_file)
            && (0..self.all.len()).filter(is_original).any(|id| self.all[id].item.source.file == own_file)
        {
            let text = format!(
                "the {} '{}' is redefined in a circle of files",
                space.noun(),
                schema.names.display(name)
            );
            return Err(problems.error(item.place(), "schema.circular", "src-redefine", text));
        }
        let holder = self.by_name.get(&(space, name)).copied();
        holder.filter(is_original).or_else(|| (0..self.all.len()).rfind(is_original)).ok_or_else(|| {
            let text = format!("{} in the file that xs:redefine names", missing());
            problems.error(item.place(), "schema.redefine", "src-redefine", text)
        })
    }
}

/// The elements by which a redefinition builds on its original.
fn self_references<'d>(definition: Definition<'d>, schema: &Schema) -> Vec<Item<'d>> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = definition.item.children().collect();
    while let Some(item) = pending.pop() {
        let attribute = match (definition.space, item.kind()) {
            (Space::Type, "restriction" | "extension") => "base",
            (Space::Group, "group") | (Space::AttributeGroup, "attributeGroup") => "ref",
            (_, "simpleContent" | "complexContent" | "sequence" | "choice" | "all") => {
                pending.extend(item.children());
                continue;
            }
            _ => continue,
        };
        let name = item.token(attribute).and_then(|qname| expand(item, qname, &schema.names));
        if name == Some(definition.name) {
            found.push(item);
        }
    }
    found
}

fn check_self_references(
    definition: Definition,
    references: &[Item],
    schema: &Schema,
    problems: &mut Problems,
) {
    let occurs_once = |item: Item| {
        ["minOccurs", "maxOccurs"]
            .iter()
            .all(|name| item.token(name).is_none_or(|n| lexical::count(n) == Some(1)))
    };
    let (item, rule, fault) = match (definition.space, references) {
        (Space::Type, []) => (definition.item, "src-redefine.5", "must have its own name as its base"),
        (Space::Group, &[only]) if !occurs_once(only) => {
            (only, "src-redefine.6.1.2", "must refer to itself with a minOccurs and maxOccurs of 1")
        }
        (Space::Group, &[last, _, ..]) => (last, "src-redefine.6.1.1", "may refer to itself only once"),
        (Space::AttributeGroup, &[last, _, ..]) => {
            (last, "src-redefine.7.1", "may refer to itself only once")
        }
        _ => return,
    };
    let (noun, name) = (definition.space.noun(), schema.names.display(definition.name));
    problems.error(item.place(), "schema.redefine", rule, format!("the redefined {noun} '{name}' {fault}"));
}
