//! From the events of an element to its encoded value. Whatever has no place in the type is a misfit, so that
//! nothing is lost in silence.

use quick_xml::escape::partial_escape;

use super::encoding::{close_group, open_group, put_member, put_null, put_text};
use super::scalar::Scalar;
use super::tag::{Tag, push_attribute};
use super::types::{Struct, Type};
use crate::message::{Condition, Message, shown};
use crate::xml::Attribute;
use crate::xml::dom::{Kind, Node};
use crate::xsd::schema::XSI_NAMESPACE;

/// Why a value has no place in its column.
#[derive(Clone, Debug)]
pub struct Misfit {
    /// The names of the members that lead to it.
    path: Vec<String>,
    cause: Cause,
}

#[derive(Clone, Debug)]
enum Cause {
    Value {
        text: String,
        ty: Scalar,
    },
    /// With the type of one.
    Repeated(String),
    /// Such as "the element Note".
    Stray(String),
}

impl Misfit {
    pub fn repeated(ty: &Type) -> Misfit {
        let item = if let Type::Struct(_) = ty { "xml".to_owned() } else { ty.to_string() };
        Misfit { path: Vec::new(), cause: Cause::Repeated(item) }
    }

    /// `column` is empty for the struct whose members are the columns.
    pub fn message(&self, column: &str) -> Message {
        let path: Vec<_> = [column].into_iter().chain(self.path.iter().map(|it| &**it)).collect();
        let name = shown(path.join(".").trim_start_matches('.'));
        let declare = |ty: &str| match self.path.is_empty() {
            true => format!("declare it as --field {name}:{ty}=PATH"),
            false => format!("declare it with --column-type {name}:{ty}"),
        };
        let text = match &self.cause {
            Cause::Value { text, ty } => {
                let advice = declare(&ty.wider_for(text).to_string());
                format!(
                    "'{}' does not fit the column `{name}`, which is {ty}; {advice}",
                    shown(text.trim_ascii())
                )
            }
            Cause::Repeated(item) => {
                format!(
                    "the column `{name}` holds one value, but there are several; {}, or give each a row with --record",
                    declare(&format!("{item}[]"))
                )
            }
            Cause::Stray(what) if name.is_empty() => format!(
                "{what} has no column; if the schema allows it, name the element that holds it with --record or --root"
            ),
            Cause::Stray(what) => format!("{what} has no place in the column `{name}`; {}", declare("xml")),
        };
        let message = Message::new("column.misfit", Condition::Error, text);
        match &self.cause {
            Cause::Value { text, ty } => message.found(text.trim_ascii()).expected(ty.to_string()),
            _ => message,
        }
    }
}

impl Type {
    /// Appends `text` as a value of this type, which is no list.
    #[inline]
    pub(crate) fn encode_text(&self, text: &str, out: &mut Vec<u8>) -> Result<(), Box<Misfit>> {
        put_text(out, text);
        let unfit = match self {
            Type::Scalar(ty) if !ty.fits(text) => Some((text, ty)),
            Type::Tokens(ty) => text.split_ascii_whitespace().find(|it| !ty.fits(it)).map(|it| (it, ty)),
            _ => None,
        };
        unfit.map_or(Ok(()), |(text, ty)| {
            Err(Misfit { path: Vec::new(), cause: Cause::Value { text: text.into(), ty: ty.clone() } }.into())
        })
    }
}

enum Frame<'t> {
    /// Its text is being collected. In a struct it may have no children.
    Text(&'t Type),
    /// With where its entries start, and where its marks start in [`Capture::seen`].
    Struct {
        ty: &'t Struct,
        start: usize,
        marks: usize,
        is_nil: bool,
    },
    Xml,
    /// An element within XML, or within the text of a field.
    Inner {
        is_xml: bool,
    },
    /// It is null, or has no place.
    Skipped,
}

/// Takes one element after another, and keeps its memory.
#[derive(Default)]
pub struct Capture<'t> {
    /// The value, once the element has ended.
    pub out: Vec<u8>,
    /// The first that the element had.
    pub misfit: Option<Box<Misfit>>,
    /// Each with the name of the member that it is.
    frames: Vec<(Frame<'t>, &'t str)>,
    text: String,
    /// For each member of each open struct, whether it has had a value.
    seen: Vec<bool>,
}

impl<'t> Capture<'t> {
    /// Starts with an element of the type `ty`, which is no list.
    #[inline]
    pub fn begin(&mut self, ty: &'t Type, tag: &impl Tag) {
        self.out.clear();
        self.open(ty, "", tag);
    }

    pub fn size(&self) -> usize {
        self.out.len() + self.text.len()
    }

    #[inline]
    fn open(&mut self, ty: &'t Type, name: &'t str, tag: &impl Tag) {
        self.text.clear();
        let has_attributes = || tag.each_attribute().any(|it| it.namespace != XSI_NAMESPACE);
        let is_nil = tag.is_nil();
        let frame = match ty {
            Type::Struct(ty) if !is_nil || has_attributes() => {
                let (start, marks) = (open_group(&mut self.out), self.seen.len());
                self.seen.resize(marks + ty.members.len(), false);
                Frame::Struct { ty, start, marks, is_nil }
            }
            Type::Xml if !is_nil || has_attributes() => {
                self.push_tag(tag, true);
                self.frames.push((Frame::Xml, name));
                return;
            }
            _ if is_nil => {
                put_null(&mut self.out);
                Frame::Skipped
            }
            _ => Frame::Text(ty),
        };
        // A field that is a scalar is the value alone.
        let takes_attributes = matches!(frame, Frame::Struct { .. }) || !self.frames.is_empty();
        self.frames.push((frame, name));
        if takes_attributes {
            tag.each_attribute().for_each(|attribute| self.attribute(attribute));
        }
    }

    fn push_tag(&mut self, tag: &impl Tag, is_top: bool) {
        self.text.extend(["<", tag.written()]);
        tag.push_declarations(&mut self.text, is_top);
        tag.each_attribute().for_each(|it| push_attribute(&mut self.text, it.name, it.value));
        self.text.push('>');
    }

    /// An attribute of the element that has just started. XML is kept as it is written, without defaults.
    pub fn attribute(&mut self, attribute: Attribute<'_>) {
        let Attribute { namespace, local, name, value } = attribute;
        let (ty, marks) = match self.frames[..] {
            [.., (Frame::Struct { ty, marks, .. }, _)] => (ty, marks),
            [_, .., (Frame::Text(_), _)] if namespace != XSI_NAMESPACE => {
                return self.stray("attribute", name);
            }
            _ => return,
        };
        let number = match namespace {
            XSI_NAMESPACE => ty.xsi_type.filter(|_| local == "type"),
            _ => self.member(ty, marks, ty.attributes.get(local), namespace, ty.other_attributes),
        };
        let Some(number) = number else {
            return if namespace != XSI_NAMESPACE {
                self.stray("attribute", name)
            };
        };
        let mut spelled = String::new();
        if Some(number) == ty.other_attributes {
            push_attribute(&mut spelled, name, value);
        }
        self.enter(ty, marks, number);
        let member = &ty.members[number];
        let encoded = member.ty.item().encode_text(spelled.strip_prefix(' ').unwrap_or(value), &mut self.out);
        encoded.unwrap_or_else(|misfit| self.fail(misfit, &member.name));
    }

    /// The member for a name: the `declared` one, unless the name can only have come in by a wildcard.
    #[inline]
    fn member(
        &self,
        ty: &Struct,
        marks: usize,
        declared: Option<&usize>,
        namespace: &str,
        others: Option<usize>,
    ) -> Option<usize> {
        let is_own = |&number: &usize| {
            let member = &ty.members[number];
            member.namespaces.iter().any(|it| it == namespace)
                && (member.ty.is_list() || !self.seen[marks + number])
        };
        declared.copied().filter(|number| others.is_none() || is_own(number)).or(others)
    }

    /// Starts an entry of the open struct.
    #[inline]
    fn enter(&mut self, ty: &Struct, marks: usize, number: usize) {
        let member = &ty.members[number];
        if std::mem::replace(&mut self.seen[marks + number], true) && !member.ty.is_list() {
            self.fail(Misfit::repeated(&member.ty).into(), &member.name);
        }
        put_member(&mut self.out, number);
    }

    /// The start of an element within the one that is captured.
    pub fn start(&mut self, tag: &impl Tag) {
        let frame = match self.frames[..] {
            [.., (Frame::Struct { ty, marks, .. }, _)] => {
                let declared = ty.children.get(tag.local_name());
                if let Some(number) =
                    self.member(ty, marks, declared, tag.namespace_name(), ty.other_children)
                {
                    self.enter(ty, marks, number);
                    return self.open(ty.members[number].ty.item(), &ty.members[number].name, tag);
                }
                self.stray("element", tag.written());
                Frame::Skipped
            }
            [.., (Frame::Xml | Frame::Inner { is_xml: true }, _)] => {
                self.push_tag(tag, false);
                Frame::Inner { is_xml: true }
            }
            [(Frame::Text(_), _)] | [.., (Frame::Inner { .. }, _)] => Frame::Inner { is_xml: false },
            [.., (Frame::Text(_), _)] => {
                self.stray("element", tag.written());
                Frame::Skipped
            }
            _ => Frame::Skipped,
        };
        self.frames.push((frame, ""));
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        match self.frames.last() {
            Some((Frame::Text(_) | Frame::Inner { is_xml: false }, _)) => self.text.push_str(text),
            Some((Frame::Struct { ty, .. }, _)) if ty.text.is_some() => self.text.push_str(text),
            Some((Frame::Struct { .. }, _)) if !text.trim_ascii().is_empty() => {
                self.stray("text", text.trim_ascii())
            }
            Some((Frame::Xml | Frame::Inner { .. }, _)) => {
                self.text += &partial_escape(text).replace('\r', "&#13;")
            }
            _ => {}
        }
    }

    /// The end of the innermost element. Returns whether that is the one that is captured.
    #[inline]
    pub fn end(&mut self, tag: &impl Tag) -> bool {
        let Some((frame, name)) = self.frames.pop() else { return true };
        match frame {
            Frame::Text(ty) => {
                ty.encode_text(&self.text, &mut self.out).unwrap_or_else(|misfit| self.fail(misfit, name));
                self.text.clear();
            }
            Frame::Struct { ty, start, marks, is_nil } => {
                // Where some of its types have text and others children, an element with children has none.
                let has_text =
                    |_: &usize| !is_nil && (ty.children.is_empty() || !self.text.trim_ascii().is_empty());
                if let Some(number) = ty.text.filter(has_text) {
                    put_member(&mut self.out, number);
                    if let Err(mut misfit) = ty.members[number].ty.encode_text(&self.text, &mut self.out) {
                        misfit.path.push(ty.members[number].name.clone());
                        self.fail(misfit, name);
                    }
                }
                close_group(&mut self.out, start);
                self.seen.truncate(marks);
                self.text.clear();
            }
            Frame::Xml => {
                self.text.extend(["</", tag.written(), ">"]);
                put_text(&mut self.out, &self.text);
                self.text.clear();
            }
            Frame::Inner { is_xml: true } => self.text.extend(["</", tag.written(), ">"]),
            Frame::Inner { .. } | Frame::Skipped => {}
        }
        self.frames.is_empty()
    }

    /// Takes a whole element of a tree.
    pub fn take_node(&mut self, ty: &'t Type, top: Node<'_>) {
        self.begin(ty, &top);
        let mut open = vec![top];
        for node in top.descendants(true) {
            while let Some(ended) = open.pop_if(|element| Some(*element) != node.parent()) {
                self.end(&ended);
            }
            match node.kind() {
                Kind::Element => {
                    self.start(&node);
                    open.push(node);
                }
                Kind::Text => self.text(node.string()),
                _ => {}
            }
        }
        open.iter().rev().for_each(|element| _ = self.end(element));
    }

    #[cold]
    fn stray(&mut self, kind: &str, name: &str) {
        let cause = Cause::Stray(format!("the {kind} {}", shown(name)));
        self.fail(Misfit { path: Vec::new(), cause }.into(), "");
    }

    /// `member` is the one of the innermost open element that is at fault, if it is not that element itself.
    #[cold]
    fn fail(&mut self, mut misfit: Box<Misfit>, member: &str) {
        let names = self.frames.iter().map(|(_, name)| *name).chain([member]).filter(|name| !name.is_empty());
        misfit.path.splice(..0, names.map(String::from));
        self.misfit.get_or_insert(misfit);
    }
}
