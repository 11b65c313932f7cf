//! The types of columns, and how users write them.

use std::fmt;
use std::str::FromStr;

use foldhash::{HashMap, HashSet};
use jiff::tz::TimeZone;

use super::scalar::{MOST_DIGITS, Scalar};
use crate::message::shown;

/// A column whose values come from documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// Whether `--all-fields` has made it. A reject has its document in the place of such columns.
    pub is_automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    /// An element as a document of its own, in a string.
    Xml,
    /// A list that is written as one text, with spaces between its items.
    Tokens(Scalar),
    /// A list with an item for each element or each match. It is a column, or a member of a struct.
    List(Box<Type>),
    Struct(Box<Struct>),
}

/// What in an element gives a member its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Text,
    /// These two by their local name.
    Attribute(String),
    Child(String),
    XsiType,
    /// Those that a wildcard lets in.
    OtherAttributes,
    OtherChildren,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub(super) origin: Origin,
    /// Those that its name is declared in. In any other, the same local name belongs to a wildcard.
    pub(super) namespaces: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Struct {
    pub members: Vec<Member>,
    /// The rest are places in `members`.
    pub(super) children: HashMap<Box<str>, usize>,
    pub(super) attributes: HashMap<Box<str>, usize>,
    pub(super) text: Option<usize>,
    pub(super) xsi_type: Option<usize>,
    pub(super) other_attributes: Option<usize>,
    pub(super) other_children: Option<usize>,
}

impl Member {
    pub(super) fn new(origin: Origin, ty: Type) -> Member {
        Member { name: String::new(), ty, origin, namespaces: Vec::new() }
    }
}

impl Struct {
    /// Names the members. SQL ignores case, so a name that clashes in any case gets `_` in front.
    pub(super) fn new(members: Vec<Member>) -> Struct {
        let mut it = Struct { members, ..Struct::default() };
        let mut order: Vec<_> = (0..it.members.len()).collect();
        order.sort_by_key(|&at| !matches!(it.members[at].origin, Origin::Text | Origin::Child(_)));
        let mut taken = HashSet::default();
        for at in order {
            let Member { name, origin, .. } = &mut it.members[at];
            let (wanted, place) = match origin {
                Origin::Text => ("value", &mut it.text),
                Origin::XsiType => ("xsi_type", &mut it.xsi_type),
                Origin::OtherAttributes => ("any_attribute", &mut it.other_attributes),
                Origin::OtherChildren => ("any", &mut it.other_children),
                Origin::Attribute(local) => (&**local, &mut it.attributes.insert((**local).into(), at)),
                Origin::Child(local) => (&**local, &mut it.children.insert((**local).into(), at)),
            };
            *place = Some(at);
            *name = unique_name(wanted, &mut taken);
        }
        it
    }
}

/// `wanted`, with as many `_` in front as it takes to be none of `taken`, which holds names in lower case.
fn unique_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    let mut name = wanted.to_owned();
    while !taken.insert(name.to_lowercase()) {
        name.insert(0, '_');
    }
    name
}

impl Column {
    /// A column of `--all-fields`, under a name that is none of `taken`, which holds names in lower case.
    pub(crate) fn automatic(name: &str, ty: Type, taken: &mut HashSet<String>) -> Column {
        Column { name: unique_name(name, taken), ty, is_automatic: true }
    }
}

impl Type {
    pub const TEXT: Type = Type::Scalar(Scalar::TEXT);

    pub fn list_if(self, repeats: bool) -> Type {
        if repeats && !self.is_list() { Type::List(self.into()) } else { self }
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Type::List(_))
    }

    /// The type of one element or one match.
    #[inline]
    pub fn item(&self) -> &Type {
        if let Type::List(item) = self { item } else { self }
    }

    /// How many columns it takes in Parquet, which stores each scalar of a struct apart.
    pub fn width(&self) -> usize {
        match self.item() {
            Type::Struct(it) => it.members.iter().map(|member| member.ty.width()).sum(),
            _ => 1,
        }
    }

    /// Calls `visit` with itself, and then with each member at any depth. `path` is its name, to which the
    /// members' names are added with dots.
    pub fn visit(&mut self, path: &str, visit: &mut dyn FnMut(&str, &mut Type)) {
        visit(path, self);
        let item = if let Type::List(item) = self { &mut **item } else { self };
        if let Type::Struct(it) = item {
            for Member { name, ty, .. } in &mut it.members {
                ty.visit(&if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, visit);
            }
        }
    }

    /// Makes `zone` that of the timestamps that name none.
    pub fn set_zone(&mut self, zone: &TimeZone) {
        self.visit("", &mut |_, ty| {
            let item = if let Type::List(item) = ty { &mut **item } else { ty };
            if let Type::Scalar(Scalar::Timestamp(own)) | Type::Tokens(Scalar::Timestamp(own)) = item {
                own.clone_from(zone);
            }
        });
    }

    /// The type that holds the values of both, with members merged by name. The error names the conflict.
    pub fn merged(&self, other: &Type, path: &str) -> Result<Type, String> {
        let merged = match (self, other) {
            (Type::List(_), _) | (_, Type::List(_)) => {
                Some(self.item().merged(other.item(), path)?.list_if(true))
            }
            (Type::Scalar(first), Type::Scalar(second)) => first.common(second).map(Type::Scalar),
            (Type::Tokens(first), Type::Tokens(second)) => first.common(second).map(Type::Tokens),
            (Type::Xml, Type::Xml | Type::Struct(_)) | (Type::Struct(_), Type::Xml) => Some(Type::Xml),
            (Type::Struct(first), Type::Struct(second)) => {
                let mut members = first.members.clone();
                for new in &second.members {
                    let Some(old) = members.iter_mut().find(|old| old.origin == new.origin) else {
                        members.push(new.clone());
                        continue;
                    };
                    let dot = if path.is_empty() { "" } else { "." };
                    old.ty = old.ty.merged(&new.ty, &format!("{path}{dot}{}", old.name))?;
                    old.namespaces.extend_from_slice(&new.namespaces);
                }
                Some(Type::Struct(Struct::new(members).into()))
            }
            _ => None,
        };
        let path = shown(path);
        merged.ok_or_else(|| format!("the column `{path}` is {self} by one schema, and {other} by another"))
    }
}

/// A struct is spelled without its members.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Xml => f.write_str("xml"),
            Type::Tokens(item) => write!(f, "{item}[]"),
            Type::List(item) => write!(f, "{item}[]"),
            Type::Struct(_) => f.write_str("struct"),
        }
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Type, String> {
        let name = text.replace(' ', "").to_ascii_lowercase();
        let item = name.strip_suffix("[]").unwrap_or(&name);
        match if item == "xml" { Ok(Type::Xml) } else { item.parse().map(Type::Scalar) } {
            Ok(ty) => Ok(ty.list_if(item != name)),
            Err(()) => Err(format!(
                "'{}' is no type; expected string, boolean, int, double, date, time, timestamp, xml, or decimal(P,S) \
                 with up to {MOST_DIGITS} digits, and [] after it for a list",
                shown(text.trim())
            )),
        }
    }
}
