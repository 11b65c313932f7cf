//! Complex type definitions, and their content types.

use super::attributes::AttributeSet;
use super::{Builder, TypeFacts};
use crate::xsd::schema::definitions::Space;
use crate::xsd::schema::documents::Item;
use crate::xsd::schema::problems::{Built, Reported};
use crate::xsd::schema::{Compositor, Content, Derivations, NameId, Particle, Term, Type, TypeId};

/// An `xs:extension` or `xs:restriction`, or a type that restricts `xs:anyType` without saying so.
#[derive(Clone, Copy)]
struct Derivation<'d> {
    /// The `xs:complexType`.
    owner: Item<'d>,
    /// Its `xs:simpleContent` or `xs:complexContent`.
    wrapper: Option<Item<'d>>,
    /// The parent of the particle and the attributes.
    body: Item<'d>,
    method: Derivations,
}

impl Derivation<'_> {
    fn has_simple_content(self) -> bool {
        self.wrapper.is_some_and(|wrapper| wrapper.kind() == "simpleContent")
    }

    fn is_mixed(self) -> bool {
        self.wrapper.and_then(|wrapper| wrapper.flag("mixed")).or(self.owner.flag("mixed")).unwrap_or(false)
    }
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn complex_type(&mut self, owner: Item<'d>, name: Option<NameId>) -> Built<TypeId> {
        let wrapper = owner.child(&["simpleContent", "complexContent"]);
        let body = wrapper.map_or(Some(owner), |wrapper| wrapper.children().next()).ok_or(Reported)?;
        let method =
            if body.kind() == "extension" { Derivations::EXTENSION } else { Derivations::RESTRICTION };
        let base = match wrapper {
            Some(_) => self.resolve_attribute(body, Space::Type, "base").map(TypeId::new),
            None => Ok(TypeId::ANY_TYPE),
        };
        self.restricts_a_base = method == Derivations::RESTRICTION && !matches!(base, Ok(TypeId::ANY_TYPE));
        let particle = self.explicit_particle(body);
        let default_attributes = (self.schema.is_1_1()
            && owner.flag("defaultAttributesApply") != Some(false))
        .then(|| owner.host_schema())
        .filter(|root| root.token("defaultAttributes").is_some());
        let attributes = self.attribute_set(body, default_attributes);
        self.derive(Derivation { owner, wrapper, body, method }, name, base?, particle?, attributes?)
    }

    /// `None` if the content is empty (3.4.2, clause 2.1).
    fn explicit_particle(&mut self, body: Item<'d>) -> Built<Option<Particle>> {
        let Some(item) = body.child(&["sequence", "choice", "group", "all"]) else { return Ok(None) };
        let is_bare = item.kind() != "group" && item.children().next().is_none();
        Ok(self.particle(item)?.filter(|particle| !(is_bare && self.schema.is_emptiable(particle))))
    }

    // Not inlined, to keep the frames of the recursion above small.
    #[inline(never)]
    fn derive(
        &mut self,
        derivation: Derivation<'d>,
        name: Option<NameId>,
        base: TypeId,
        particle: Option<Particle>,
        own: AttributeSet,
    ) -> Built<TypeId> {
        let Derivation { owner, body, method, .. } = derivation;
        self.check_not_final(body, base, method);
        self.check_mixed(derivation);
        let (mut content, text) = if derivation.has_simple_content() {
            let text = self.text_type(derivation, base)?;
            (self.schema[text].content.clone(), Some(text))
        } else {
            (self.complex_content(derivation, base, particle)?, self.type_facts[base.index()].text)
        };
        let inherited = self.schema[base].open_content.filter(|_| method == Derivations::EXTENSION);
        let open_content = self.open_content(body, &content, inherited)?;
        if let (Content::Empty, Some(_)) = (&content, open_content) {
            content = Content::Elements { particle: self.sequence(body, Vec::new())?, mixed: false };
        }
        let (attributes, attribute_wildcard) = match method {
            Derivations::EXTENSION => self.extend_attributes(body, base, own)?,
            _ => self.restrict_attributes(body, base, own)?,
        };
        let both_methods = Derivations::EXTENSION | Derivations::RESTRICTION;
        let ty = Type {
            name,
            base,
            method,
            is_abstract: owner.flag("abstract").unwrap_or(false),
            block: owner.block() & both_methods,
            finals: owner.finals() & both_methods,
            is_complex: true,
            content,
            open_content,
            members: Vec::new(),
            attributes,
            attribute_wildcard,
            assertions: self.assertions(body, base)?,
            place: owner.place(),
        };
        self.add_type(owner, ty, TypeFacts { depth: self.type_facts[base.index()].depth + 1, text })
    }

    /// src-ct.1 and 5 of XSD 1.1
    fn check_mixed(&mut self, derivation: Derivation) {
        let (Some(wrapper), Some(outer)) = (derivation.wrapper, derivation.owner.flag("mixed")) else {
            return;
        };
        if outer && derivation.has_simple_content() {
            self.tolerate_in_1_1(
                wrapper,
                "schema.attribute",
                "src-ct.1",
                "a type with simple content cannot be mixed",
            );
        } else if wrapper.flag("mixed") == Some(!outer) {
            let text = "xs:complexType and its xs:complexContent disagree on 'mixed'";
            self.tolerate_in_1_1(wrapper, "schema.attribute", "src-ct.5", text);
        }
    }

    /// The simple type that the text of an element of this type must have.
    pub(super) fn text_type_of(&self, ty: TypeId) -> Option<TypeId> {
        if self.schema[ty].is_complex { self.type_facts[ty.index()].text } else { Some(ty) }
    }

    /// Whether text alone is valid content of a type with mixed content.
    pub(super) fn is_mixed_and_emptiable(&self, ty: TypeId) -> bool {
        matches!(&self.schema[ty].content, Content::Elements { particle, mixed: true } if self.schema.is_emptiable(particle))
    }

    /// src-ct.2
    fn text_type(&mut self, derivation: Derivation<'d>, base: TypeId) -> Built<TypeId> {
        let (body, inherited) = (derivation.body, self.text_type_of(base));
        let refuse = |builder: &mut Self, fault| Err(builder.bad_base(body, base, "src-ct.2", fault));
        if derivation.method == Derivations::EXTENSION {
            return inherited
                .map_or_else(|| refuse(self, "has no simple content; extend it with xs:complexContent"), Ok);
        }
        if !self.schema[base].is_complex {
            return refuse(self, "is a simple type, which xs:simpleContent can only extend");
        }
        let given = body.child(&["simpleType"]).map(|item| self.anonymous_type(item)).transpose()?;
        let start = match (inherited, given) {
            (Some(inherited), Some(given))
                if !self.schema.derives_from(given, inherited, Derivations::NONE) =>
            {
                let fault = "has simple content from which this xs:simpleType is not derived";
                return Err(self.bad_base(body, base, "derivation-ok-restriction.5.2.2.1", fault));
            }
            (Some(inherited), given) => given.unwrap_or(inherited),
            (None, _) if !self.is_mixed_and_emptiable(base) => {
                return refuse(self, "does not allow text alone, so xs:simpleContent cannot restrict it");
            }
            (None, Some(given)) => given,
            (None, None) => {
                return refuse(self, "has mixed content, so its restriction needs an xs:simpleType child");
            }
        };
        if start == TypeId::ANY_SIMPLE_TYPE {
            let text =
                "a restriction cannot keep xs:anySimpleType as its content; give it an xs:simpleType child";
            self.tolerate_in_1_1(body, "schema.derivation", "derivation-ok-restriction.2.2", text);
        }
        self.restrict_text(body, start)
    }

    fn complex_content(
        &mut self,
        derivation: Derivation,
        base: TypeId,
        own: Option<Particle>,
    ) -> Built<Content> {
        let (body, mixed) = (derivation.body, derivation.is_mixed());
        if !self.schema[base].is_complex {
            return Err(self.bad_base(body, base, "src-ct.1", "is a simple type; use xs:simpleContent"));
        }
        let own = match own {
            None if mixed => Some(self.sequence(body, Vec::new())?),
            own => own,
        };
        let inherited = self.schema[base].content.clone();
        if derivation.method == Derivations::EXTENSION {
            if let (None, Content::Simple(_)) = (own, &inherited) {
                let text = "the base has simple content; extend it with xs:simpleContent";
                self.tolerate_in_1_1(body, "schema.derivation", "cos-ct-extends.1.4", text);
            }
            return own.map_or(Ok(inherited), |own| self.extend_content(derivation, base, own));
        }
        let fault = match inherited {
            Content::Simple(_) => "has simple content; restrict it with xs:simpleContent",
            Content::Empty | Content::Elements { mixed: false, .. } if mixed => {
                "does not allow text, so its restriction cannot be mixed"
            }
            _ => return Ok(own.map_or(Content::Empty, |particle| Content::Elements { particle, mixed })),
        };
        Err(self.bad_base(body, base, "derivation-ok-restriction.5", fault))
    }

    /// cos-ct-extends.1.4
    fn extend_content(&mut self, derivation: Derivation, base: TypeId, own: Particle) -> Built<Content> {
        let (body, mixed) = (derivation.body, derivation.is_mixed());
        let fault = match self.schema[base].content {
            Content::Empty => return Ok(Content::Elements { particle: own, mixed }),
            Content::Simple(_) => {
                "has simple content, to which an extension cannot add elements or mixed content"
            }
            Content::Elements { mixed: true, .. } if !mixed => {
                "is mixed, so its extension needs mixed=\"true\""
            }
            Content::Elements { mixed: false, .. } if mixed => "is not mixed, so its extension cannot be",
            Content::Elements { particle, .. } if self.is_all(&particle) || self.is_all(&own) => {
                return Ok(Content::Elements { particle: self.extend_all(body, particle, own)?, mixed });
            }
            Content::Elements { particle, .. } => {
                return Ok(Content::Elements { particle: self.sequence(body, vec![particle, own])?, mixed });
            }
        };
        Err(self.bad_base(body, base, "cos-ct-extends.1.4", fault))
    }

    /// XSD 1.1 joins the all group of an extension and that of its base into one (cos-particle-extend.3).
    fn extend_all(&mut self, body: Item, inherited: Particle, own: Particle) -> Built<Particle> {
        let adds_nothing = matches!(own.term, Term::Group(group) if self.schema[group].particles.is_empty());
        let fault = if self.schema.is_1_1() && adds_nothing {
            return Ok(inherited);
        } else if !self.is_all(&inherited) || !self.is_all(&own) {
            "xs:all must be a type's whole content, so an extension cannot join it to other content"
        } else if !self.schema.is_1_1() {
            return Err(self.problems.needs_1_1(body.place(), "the extension of one xs:all by another"));
        } else if inherited.min != own.min {
            "the xs:all of an extension must have the same minOccurs as that of its base"
        } else {
            let particles = self.flattened(body, &[inherited, own])?;
            return Ok(Particle {
                term: Term::Group(self.add_group(body, Compositor::All, particles)?),
                ..own
            });
        };
        Err(self.misused_all(body, fault))
    }

    fn sequence(&mut self, item: Item, particles: Vec<Particle>) -> Built<Particle> {
        let group = self.add_group(item, Compositor::Sequence, particles)?;
        Ok(Particle { min: 1, max: 1, term: Term::Group(group), place: item.place() })
    }

    pub(super) fn check_not_final(&mut self, item: Item, base: TypeId, method: Derivations) {
        if self.schema[base].finals.contains(method) {
            let (rule, fault) = match method {
                Derivations::EXTENSION => ("cos-ct-extends.1.1", "is final, and cannot be extended"),
                Derivations::LIST => {
                    ("cos-st-restricts.2.3.1.1", "is final, and cannot be the item of a list")
                }
                Derivations::UNION => {
                    ("cos-st-restricts.3.3.1.1", "is final, and cannot be a member of a union")
                }
                _ => ("derivation-ok-restriction.1", "is final, and cannot be restricted"),
            };
            self.bad_base(item, base, rule, fault);
        }
    }

    #[cold]
    pub(super) fn bad_base(&mut self, item: Item, base: TypeId, rule: &'static str, fault: &str) -> Reported {
        self.problems.error(
            item.place(),
            "schema.derivation",
            rule,
            format!("{} {fault}", self.schema.describe_type(base)),
        )
    }
}
