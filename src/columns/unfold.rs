//! From a schema's declarations to the types of columns.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use jiff::tz::TimeZone;

use super::scalar::{MOST_DIGITS, Scalar};
use super::types::{Member, Origin, Struct, Type};
use crate::datatype::primitive::{Calendar, Form};
use crate::datatype::{Digits, SimpleType, Summary};
use crate::xsd::schema::{Compositor, Content, ElementId, NameId, Particle, Reach, Schema, Term, TypeId};

/// A column that would be wider has its deepest levels as XML. In UBL nearly every type leads to every other.
const WIDEST: usize = 3000;
/// Arrow's readers refuse types that nest 64 deep, and a level may be both a list and a struct.
const DEEPEST: usize = 24;

/// What the elements of some declarations can hold, whichever of their types each has.
#[derive(Default)]
pub struct Unfolding {
    /// The declared types, which tell whether an element lies within one of its own kind.
    declared: Vec<TypeId>,
    has_several_types: bool,
    particles: Vec<Particle>,
    /// For elements that hold only text.
    pub text: Option<Type>,
    /// Whether they can hold text between their children, or anything at all.
    is_mixed: bool,
    /// These two by local name, in the schema's order.
    pub attributes: Vec<(Vec<NameId>, Type)>,
    pub children: Vec<Child>,
    pub has_other_attributes: bool,
    pub has_other_children: bool,
}

/// The children of one local name.
pub struct Child {
    pub elements: Vec<ElementId>,
    pub repeats: bool,
}

pub struct Unfolder<'s> {
    pub reach: Reach<'s>,
    schema: &'s Schema,
    known: RefCell<HashMap<Vec<ElementId>, Rc<Unfolding>>>,
}

/// The most occurrences of each local name, up to 2, with its declarations. Wildcards have the empty name.
type Occurrences<'s> = Vec<(&'s str, u64, Vec<ElementId>)>;

impl<'s> Unfolder<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        Unfolder { reach: Reach::new(schema), schema, known: RefCell::default() }
    }

    /// The type of a field that finds these elements. Text with attributes is the text alone.
    pub fn field(&self, elements: &[ElementId]) -> Type {
        let unfolding = self.unfolding(elements);
        let text = unfolding.text.clone().filter(|_| unfolding.children.is_empty() && !unfolding.is_mixed);
        text.unwrap_or_else(|| self.column(elements, &[]))
    }

    /// The struct whose members are the columns for all that these elements hold.
    pub fn whole(&self, elements: &[ElementId]) -> Type {
        let unfolding = self.unfolding(elements);
        match self.without_parts(&unfolding) {
            Some(ty) => ty,
            None => self
                .as_struct(&unfolding, &mut |child| Some(self.column(child, &unfolding.declared)))
                .unwrap_or(Type::Xml),
        }
    }

    /// Unfolds the elements as deep as the width allows.
    fn column(&self, elements: &[ElementId], around: &[TypeId]) -> Type {
        let attempt = |depth, mut room| self.unfold(elements, depth, &mut around.to_vec(), &mut room);
        let deepest = || (2..DEEPEST).map_while(|depth| attempt(depth, WIDEST)).last();
        attempt(DEEPEST, WIDEST).or_else(deepest).or_else(|| attempt(1, usize::MAX)).unwrap_or(Type::Xml)
    }

    /// `None` if it takes more columns than there is `room` for.
    fn unfold(
        &self,
        elements: &[ElementId],
        depth: usize,
        around: &mut Vec<TypeId>,
        room: &mut usize,
    ) -> Option<Type> {
        let unfolding = self.unfolding(elements);
        let is_cut = !unfolding.children.is_empty()
            && (depth == 0 || unfolding.declared.iter().any(|ty| around.contains(ty)));
        if let Some(ty) = is_cut.then_some(Type::Xml).or_else(|| self.without_parts(&unfolding)) {
            *room = room.checked_sub(1)?;
            return Some(ty);
        }
        *room = room.checked_sub(unfolding.attributes.len() + usize::from(unfolding.text.is_some()))?;
        around.extend(&unfolding.declared);
        let ty = self.as_struct(&unfolding, &mut |child| self.unfold(child, depth - 1, around, room));
        around.truncate(around.len() - unfolding.declared.len());
        ty
    }

    fn without_parts(&self, it: &Unfolding) -> Option<Type> {
        let has_attributes = !it.attributes.is_empty() || it.has_other_attributes;
        match it.children.is_empty() {
            _ if it.is_mixed => Some(Type::Xml),
            true if it.has_other_children => Some(Type::Xml),
            true if !has_attributes => Some(it.text.clone().unwrap_or(Type::Scalar(Scalar::Presence))),
            _ => None,
        }
    }

    fn as_struct(
        &self,
        it: &Unfolding,
        child_type: &mut dyn FnMut(&[ElementId]) -> Option<Type>,
    ) -> Option<Type> {
        let names = &self.schema.names;
        let named = |origin: fn(String) -> Origin, ids: &[NameId], ty| Member {
            namespaces: ids.iter().map(|&id| names.uri(names.namespace(id)).to_owned()).collect(),
            ..Member::new(origin(names.local(ids[0]).to_owned()), ty)
        };
        let mut members: Vec<_> = it.text.iter().map(|ty| Member::new(Origin::Text, ty.clone())).collect();
        members.extend(it.has_several_types.then(|| Member::new(Origin::XsiType, Type::TEXT)));
        members.extend(it.attributes.iter().map(|(ids, ty)| named(Origin::Attribute, ids, ty.clone())));
        for Child { elements, repeats } in &it.children {
            let ids: Vec<_> = elements.iter().map(|&element| self.schema[element].name).collect();
            members.push(named(Origin::Child, &ids, child_type(elements)?.list_if(*repeats)));
        }
        members.extend(
            it.has_other_children.then(|| Member::new(Origin::OtherChildren, Type::Xml.list_if(true))),
        );
        members.extend(
            it.has_other_attributes.then(|| Member::new(Origin::OtherAttributes, Type::TEXT.list_if(true))),
        );
        Some(Type::Struct(Struct::new(members).into()))
    }

    pub fn unfolding(&self, elements: &[ElementId]) -> Rc<Unfolding> {
        let known = self.known.borrow().get(elements).cloned();
        known.unwrap_or_else(|| {
            let new = Rc::new(self.survey(elements));
            self.known.borrow_mut().insert(elements.to_vec(), new.clone());
            new
        })
    }

    fn survey(&self, elements: &[ElementId]) -> Unfolding {
        let (schema, mut it, mut children) = (self.schema, Unfolding::default(), Occurrences::new());
        let mut types = Vec::new();
        for element in elements.iter().map(|&element| &schema[element]) {
            it.declared.push(element.ty);
            // A simple type holds every value of those that restrict it. Nearly all have one that adds attributes
            // somewhere, which no document would use in their place.
            let is_open = |ty: TypeId| ty != TypeId::ANY_TYPE && schema[ty].is_complex;
            let alternatives = element.alternatives.iter().map(|it| it.ty);
            let has_default = element.alternatives.last().is_some_and(|last| last.test.is_none());
            for base in alternatives.chain((!has_default).then_some(element.ty)) {
                let mut all = if is_open(base) { self.reach.with_derived(base) } else { vec![base] };
                all.retain(|&ty| schema.derives_from(ty, base, element.block | schema[base].block));
                it.has_several_types |= all.len() > 1;
                types.extend(all.into_iter().filter(|&ty| !schema[ty].is_abstract));
            }
        }
        for ty in types.into_iter().map(|ty| &schema[ty]) {
            it.has_other_attributes |= ty.attribute_wildcard.is_some();
            it.has_other_children |= ty.open_content.is_some();
            for attribute in ty.attributes.iter().map(|it| &it.attribute) {
                let own = schema[attribute.ty].datatype().map_or(Type::TEXT, |it| simple(it));
                let local = schema.names.local(attribute.name);
                match it.attributes.iter_mut().find(|(ids, _)| schema.names.local(ids[0]) == local) {
                    None => it.attributes.push((vec![attribute.name], own)),
                    Some((ids, known)) => {
                        ids.extend((!ids.contains(&attribute.name)).then_some(attribute.name));
                        // Such as `lang` and `xml:lang`.
                        let is_twin =
                            |other: NameId| other != attribute.name && schema.names.local(other) == local;
                        let repeats =
                            known.is_list() || ty.attributes.iter().any(|it| is_twin(it.attribute.name));
                        *known = either(known.item(), &own).list_if(repeats);
                    }
                }
            }
            match &ty.content {
                Content::Empty => {}
                Content::Simple(datatype) if datatype.is_error() => {}
                Content::Simple(datatype) => it.add_text(simple(datatype)),
                Content::Elements { particle, mixed } => {
                    let own = self.occurrences(particle);
                    it.particles.push(*particle);
                    if *mixed && own.is_empty() {
                        it.add_text(Type::TEXT);
                    }
                    it.is_mixed |= *mixed && !own.is_empty();
                    combine(&mut children, own, u64::max);
                }
            }
        }
        it.has_other_children |= children.iter().any(|(local, ..)| local.is_empty());
        let named = children.into_iter().filter(|(local, ..)| !local.is_empty());
        it.children = named.map(|(_, most, elements)| Child { elements, repeats: most > 1 }).collect();
        it
    }

    /// Whether one of `parents` can have two children whose local names are among `names`.
    pub fn may_hold_several(&self, parents: &[ElementId], names: &HashSet<&str>) -> bool {
        self.unfolding(parents).particles.iter().any(|particle| self.most_of(particle, names) > 1)
    }

    fn most_of(&self, particle: &Particle, names: &HashSet<&str>) -> u64 {
        let each = match particle.term {
            Term::Group(group) => {
                let inner = self.schema[group].particles.iter().map(|inner| self.most_of(inner, names));
                inner.fold(0, counting(self.schema[group].compositor))
            }
            _ => self.occurrences(particle).iter().any(|(local, ..)| names.contains(local)).into(),
        };
        each.saturating_mul(particle.max)
    }

    fn occurrences(&self, particle: &Particle) -> Occurrences<'s> {
        let (schema, mut all) = (self.schema, Occurrences::new());
        match particle.term {
            Term::Wildcard(_) => all.push(("", 1, Vec::new())),
            Term::Element(head) => {
                for element in
                    [head].into_iter().chain(schema.substitutes(head)).filter(|&it| !schema[it].is_abstract)
                {
                    combine(
                        &mut all,
                        vec![(schema.names.local(schema[element].name), 1, vec![element])],
                        u64::max,
                    );
                }
            }
            Term::Group(group) => {
                for inner in &schema[group].particles {
                    combine(&mut all, self.occurrences(inner), counting(schema[group].compositor));
                }
            }
        }
        all.iter_mut().for_each(|(_, most, _)| *most = most.saturating_mul(particle.max).min(2));
        all
    }
}

impl Unfolding {
    fn add_text(&mut self, ty: Type) {
        self.text = Some(self.text.as_ref().map_or(ty.clone(), |known| either(known, &ty)));
    }
}

/// How the occurrences in the particles of a group add up.
fn counting(compositor: Compositor) -> fn(u64, u64) -> u64 {
    if compositor == Compositor::Choice { u64::max } else { u64::saturating_add }
}

fn combine<'s>(all: &mut Occurrences<'s>, more: Occurrences<'s>, count: fn(u64, u64) -> u64) {
    for (local, most, mut elements) in more {
        match all.iter_mut().find(|known| known.0 == local) {
            None => all.push((local, most, elements)),
            Some(known) => {
                elements.retain(|element| !known.2.contains(element));
                known.2.append(&mut elements);
                known.1 = count(known.1, most);
            }
        }
    }
}

/// The type for a text that may be of either. A string holds them all.
fn either(first: &Type, second: &Type) -> Type {
    first.merged(second, "").unwrap_or(Type::TEXT)
}

fn simple(datatype: &SimpleType) -> Type {
    Type::Scalar(match datatype.summary() {
        Summary::Any => Scalar::TEXT,
        Summary::List(item) => {
            return Type::Tokens(if let Type::Scalar(item) = simple(item) { item } else { Scalar::TEXT });
        }
        Summary::Union(members) => {
            return members
                .into_iter()
                .map(simple)
                .reduce(|all, one| either(&all, &one))
                .unwrap_or(Type::TEXT);
        }
        Summary::Number(digits) => number(digits),
        Summary::Atomic(Form::Boolean, _) => Scalar::Boolean,
        Summary::Atomic(Form::Float | Form::Double, _) => Scalar::Double,
        Summary::Atomic(Form::Moment(Calendar::Date), _) => Scalar::Date,
        Summary::Atomic(Form::Moment(Calendar::DateTime), _) => Scalar::Timestamp(TimeZone::UTC),
        // That includes xs:time, since a column of times has no room for a zone, and Spark cannot read one.
        Summary::Atomic(_, white_space) => Scalar::String(white_space),
    })
}

fn number(Digits { whole, fraction, range }: Digits) -> Scalar {
    /// All the digits of a double that was printed as a decimal, such as a latitude.
    const GENEROUS: usize = 20;
    let most = usize::from(MOST_DIGITS);
    let is_within = |least: i128, greatest: i128| range.is_some_and(|it| least <= it.0 && it.1 <= greatest);
    let scale = match (whole, fraction) {
        (_, Some(0)) if is_within(i32::MIN.into(), i32::MAX.into()) => return Scalar::Int32,
        (None | Some(..=18), Some(0)) => return Scalar::Int64,
        (_, Some(0)) if is_within(i64::MIN.into(), i64::MAX.into()) => return Scalar::Int64,
        (None, None) => return Scalar::DECIMAL,
        (_, Some(fraction)) => fraction.min(GENEROUS.max(most.saturating_sub(whole.unwrap_or(most)))),
        (Some(whole), None) => most.saturating_sub(whole).clamp(10, GENEROUS),
    };
    Scalar::Decimal((whole.unwrap_or(most).min(most) + scale).min(most) as u8, scale as u8)
}
