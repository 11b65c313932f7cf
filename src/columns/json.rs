//! Encoded values as text: JSON for lists and structs.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::capture::Misfit;
use super::encoding::{Encoded, close_group, decode, open_group, put_member, put_null};
use super::scalar::{Datum, Scalar};
use super::types::Type;

impl Type {
    /// The value as a text format holds it, and whether that is JSON rather than a string. `None` if it is null.
    ///
    /// `as_written` keeps each scalar the string that the document has, and leaves out the members that it lacks.
    pub(crate) fn spell<'v>(&self, value: &'v [u8], as_written: bool) -> Option<(Cow<'v, str>, bool)> {
        match (self, decode(value)) {
            (_, Encoded::Null) => None,
            (Type::Scalar(ty), Encoded::Text(text)) if !as_written => spell_scalar(ty, text),
            (_, Encoded::Text(text)) if as_written || !matches!(self, Type::Tokens(_)) => {
                Some((text.into(), false))
            }
            _ => {
                let mut out = Vec::new();
                self.write(value, as_written, &mut out);
                Some((String::from_utf8(out).ok()?.into(), true))
            }
        }
    }

    fn write(&self, value: &[u8], as_written: bool, out: &mut Vec<u8>) {
        match (self, decode(value)) {
            (Type::Tokens(ty), Encoded::Text(text)) if !as_written => {
                let items = text.split_ascii_whitespace();
                write_all(out, b"[]", items, |item, out| write_spelled(spell_scalar(ty, item), out));
            }
            (Type::List(item), Encoded::Group(entries)) => item.write_list(entries, as_written, out),
            (Type::Struct(ty), Encoded::Group(entries)) => {
                let of = |number| entries.filter(move |entry| entry.0 == number);
                let members =
                    ty.members.iter().enumerate().filter(|it| !as_written || of(it.0).next().is_some());
                write_all(out, b"{}", members, |(number, member), out| {
                    write_spelled(Some((member.name.as_str().into(), false)), out);
                    out.push(b':');
                    match &member.ty {
                        Type::List(item) => item.write_list(of(number), as_written, out),
                        ty => ty.write(of(number).next().map_or(&[], |entry| entry.1), as_written, out),
                    }
                });
            }
            (_, Encoded::Text(_)) => write_spelled(self.spell(value, as_written), out),
            _ => write_spelled(None, out),
        }
    }

    fn write_list<'v>(
        &self,
        items: impl Iterator<Item = (usize, &'v [u8])>,
        as_written: bool,
        out: &mut Vec<u8>,
    ) {
        write_all(out, b"[]", items, |(_, item), out| self.write(item, as_written, out));
    }

    /// Undoes [`Self::spell`] with `as_written`.
    pub(crate) fn encode_written(&self, text: Option<&str>, out: &mut Vec<u8>) -> Result<(), Box<Misfit>> {
        let is_nested = matches!(self, Type::List(_) | Type::Struct(_));
        let json = text.filter(|_| is_nested).and_then(|text| serde_json::from_str(text).ok());
        self.encode_json(
            &json.filter(|it: &Json| it.is_array() || it.is_object()).unwrap_or(text.into()),
            out,
        )
    }

    fn encode_json(&self, json: &Json, out: &mut Vec<u8>) -> Result<(), Box<Misfit>> {
        fn items(json: &Json) -> &[Json] {
            json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
        }
        let entries: Vec<_> = match (self, json) {
            (Type::List(_), Json::Null) => Vec::new(),
            (Type::List(item), _) => items(json).iter().map(|it| (0, &**item, it)).collect(),
            (Type::Struct(ty), Json::Object(object)) => {
                let given = ty
                    .members
                    .iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((at, it, object.get(&it.name)?)));
                given
                    .flat_map(|(at, member, json)| {
                        items(json).iter().map(move |it| (at, member.ty.item(), it))
                    })
                    .collect()
            }
            (_, Json::String(text)) => return self.encode_text(text, out),
            _ => {
                put_null(out);
                return Ok(());
            }
        };
        let (start, mut result) = (open_group(out), Ok(()));
        for (number, ty, json) in entries {
            put_member(out, number);
            result = result.and(ty.encode_json(json, out));
        }
        close_group(out, start);
        result
    }
}

/// A text that does not fit is in a row that is rejected for it, and stays as it is.
fn spell_scalar<'t>(ty: &Scalar, text: &'t str) -> Option<(Cow<'t, str>, bool)> {
    let Some(datum) = ty.read(text) else { return Some((text.into(), false)) };
    let is_json = match datum {
        // JSON has no word for NaN and the infinities.
        Datum::Double(value) => value.is_finite(),
        _ => matches!(datum, Datum::Boolean(_)) || ty.digits().is_some(),
    };
    Some((ty.spell(datum)?, is_json))
}

fn write_spelled(spelled: Option<(Cow<str>, bool)>, out: &mut Vec<u8>) {
    match spelled {
        Some((json, true)) => out.extend_from_slice(json.as_bytes()),
        other => crate::json::write(out, &other.map(|it| it.0)).expect("a vector takes any bytes"),
    }
}

fn write_all<T>(
    out: &mut Vec<u8>,
    &[open, close]: &[u8; 2],
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(b','));
        write(item, out);
    }
    out.push(close);
}
