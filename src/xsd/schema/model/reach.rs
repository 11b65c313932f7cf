//! Which children and attributes an element can ever have, whatever `xsi:type` it is given.

use foldhash::{HashMap, HashSet};

use super::{Content, ElementId, NameId, Schema, Term, TypeId};

/// Every answer errs towards "can occur".
pub struct Reach<'s> {
    pub schema: &'s Schema,
    /// The types that name each type as their base.
    derived: HashMap<TypeId, Vec<TypeId>>,
}

impl<'s> Reach<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        let mut derived = HashMap::<_, Vec<_>>::default();
        for (index, ty) in schema.types.iter().enumerate().skip(1) {
            derived.entry(ty.base).or_default().push(TypeId::new(index));
        }
        Reach { schema, derived }
    }

    /// The elements that are declared as children of any of `parents`, and whether a wildcard lets others in.
    pub fn children(&self, parents: &[ElementId]) -> (Vec<ElementId>, bool) {
        let mut is_open = false;
        let (mut terms, mut seen, mut children) = (Vec::new(), HashSet::default(), Vec::new());
        for ty in self.types_of(parents).into_iter().map(|ty| &self.schema[ty]) {
            is_open |= ty.open_content.is_some();
            if let Content::Elements { particle, .. } = &ty.content {
                terms.push(particle.term);
            }
        }
        while let Some(term) = terms.pop() {
            match term {
                _ if !seen.insert(term) => {}
                Term::Wildcard(_) => is_open = true,
                Term::Group(group) => terms.extend(self.schema[group].particles.iter().map(|it| it.term)),
                Term::Element(element) => {
                    children.push(element);
                    terms.extend(self.schema.substitutes(element).into_iter().map(Term::Element));
                }
            }
        }
        (children, is_open)
    }

    /// `elements`, and all that are declared within them at any depth, and whether a wildcard lets others in.
    pub fn descendants(&self, mut elements: Vec<ElementId>) -> (Vec<ElementId>, bool) {
        let mut is_open = false;
        let (mut seen, mut done): (HashSet<_>, _) = (elements.iter().copied().collect(), 0);
        while done < elements.len() {
            let (children, has_wildcard) = self.children(&elements[done..]);
            (done, is_open) = (elements.len(), is_open || has_wildcard);
            elements.extend(children.into_iter().filter(|&child| seen.insert(child)));
        }
        (elements, is_open)
    }

    /// The attributes that any of `elements` can have, besides those of `xsi`. `None` if a wildcard lets any in.
    pub fn attributes(&self, elements: &[ElementId]) -> Option<Vec<NameId>> {
        let types: Vec<_> = self.types_of(elements).into_iter().map(|ty| &self.schema[ty]).collect();
        let names = types.iter().flat_map(|ty| ty.attributes.iter()).map(|it| it.attribute.name);
        types.iter().all(|ty| ty.attribute_wildcard.is_none()).then(|| names.collect())
    }

    /// `ty`, and all that derive from it.
    pub fn with_derived(&self, ty: TypeId) -> Vec<TypeId> {
        let (mut all, mut done) = (vec![ty], 0);
        while let Some(next) = all.get(done) {
            all.extend(self.derived.get(next).into_iter().flatten());
            done += 1;
        }
        all
    }

    /// The declared types of `elements`, and all that may stand for those.
    fn types_of(&self, elements: &[ElementId]) -> HashSet<TypeId> {
        let mut waiting: Vec<_> = elements.iter().map(|&element| self.schema[element].ty).collect();
        let mut types = HashSet::default();
        while let Some(ty) = waiting.pop() {
            if types.insert(ty) {
                waiting.extend(self.derived.get(&ty).into_iter().flatten().chain(&self.schema[ty].members));
            }
        }
        types
    }
}
