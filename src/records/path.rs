//! The paths that name records and fields: child steps, and for a field a final attribute.

use std::fmt;
use std::str::FromStr;

use crate::message::shown;
use crate::xml::chars::{is_ncname, same_name};
use crate::xml::{Attribute, Reader};

/// A test of one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// `*`
    Any,
    /// `Order`, in any namespace.
    Local(String),
    /// `o:Order`, as the document writes it.
    Written(String),
    /// `{urn:orders}Order`
    Expanded { namespace: String, local: String },
}

impl Step {
    fn parse(text: &str) -> Result<Step, String> {
        let expanded = text.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        match (expanded, text.split_once(':')) {
            _ if text == "*" => Ok(Step::Any),
            _ if is_ncname(text) => Ok(Step::Local(text.to_owned())),
            (Some((namespace, local)), _) if is_ncname(local) => {
                Ok(Step::Expanded { namespace: namespace.to_owned(), local: local.to_owned() })
            }
            (None, Some((prefix, local))) if is_ncname(prefix) && is_ncname(local) => {
                Ok(Step::Written(text.to_owned()))
            }
            _ => Err(format!(
                "'{}' is no step: a path has only names with '/' between them, and no '//', '..', '[…]' or functions",
                shown(text)
            )),
        }
    }

    /// Whether the reader's current element passes.
    #[inline]
    pub fn takes_element(&self, reader: &Reader<'_>) -> bool {
        match self {
            Step::Any => true,
            Step::Local(local) => same_name(local, reader.local()),
            Step::Written(name) => same_name(name, reader.name()),
            Step::Expanded { namespace, local } => {
                same_name(local, reader.local()) && namespace == reader.namespace()
            }
        }
    }

    pub fn takes_attribute(&self, attribute: Attribute<'_>) -> bool {
        match self {
            Step::Any => true,
            Step::Local(local) => same_name(local, attribute.local),
            Step::Written(name) => same_name(name, attribute.name),
            Step::Expanded { namespace, local } => {
                local == attribute.local && namespace == attribute.namespace
            }
        }
    }
}

/// Where a value is: `Header/Number`, `@id`, or from the root on, `/Orders/@batch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    text: String,
    pub(super) is_absolute: bool,
    pub(super) steps: Vec<Step>,
    pub(super) attribute: Option<Step>,
}

impl FieldPath {
    pub fn is_absolute(&self) -> bool {
        self.is_absolute
    }

    /// What is left of the path where only `steps` are still to go.
    #[cfg(feature = "script")]
    pub(super) fn relative(&self, steps: &[Step]) -> FieldPath {
        let attribute = self.attribute.clone();
        FieldPath { text: String::new(), is_absolute: false, steps: steps.to_vec(), attribute }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        // A namespace in braces has slashes of its own.
        let mut in_braces = false;
        let separates = |c| {
            in_braces = (in_braces || c == '{') && c != '}';
            c == '/' && !in_braces
        };
        let relative = text.strip_prefix('/').unwrap_or(text);
        let mut parts: Vec<_> = relative.split(separates).filter(|&part| part != ".").collect();
        parts.pop_if(|last| *last == "text()");
        let attribute =
            parts.pop_if(|last| last.starts_with('@')).map(|last| Step::parse(&last[1..])).transpose()?;
        let steps: Vec<_> = parts.into_iter().map(Step::parse).collect::<Result<_, _>>()?;
        let is_absolute = relative.len() < text.len();
        if is_absolute && steps.is_empty() {
            return Err("a path that starts with '/' names the root element first".to_owned());
        }
        Ok(FieldPath { text: text.to_owned(), is_absolute, steps, attribute })
    }
}

/// Which elements are records: `/Orders/Order`, or at any depth, `Order`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordPath(pub(super) FieldPath);

impl FromStr for RecordPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // `//Order` is how XPath says `Order`.
        let path: FieldPath = text.trim().strip_prefix("//").unwrap_or(text).parse()?;
        if path.steps.is_empty() || path.attribute.is_some() {
            return Err("a record is an element, so its path ends with an element's name".to_owned());
        }
        Ok(RecordPath(path))
    }
}

impl RecordPath {
    /// The elements that have `wrappers` others around them, and the name `element` if that is given.
    pub fn within(wrappers: usize, element: Option<&str>) -> Self {
        let mut steps = vec![Step::Any; wrappers];
        steps.push(element.and_then(|name| Step::parse(name).ok()).unwrap_or(Step::Any));
        RecordPath(FieldPath { text: String::new(), is_absolute: true, steps, attribute: None })
    }
}

impl fmt::Display for RecordPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

/// A column and where its value is: `NAME=PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub path: FieldPath,
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=').map(|(name, path)| (name.trim(), path)) {
            Some((name, path)) if !name.is_empty() => {
                Ok(Field { name: name.to_owned(), path: path.parse()? })
            }
            _ => Err("a field is written NAME=PATH, such as number=Header/Number".to_owned()),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.path.text)
    }
}
