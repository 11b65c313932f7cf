//! A serde format whose values are all text.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::slice;
use std::str::FromStr;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess,
    Visitor,
};

use super::fields::{PATH, PATHS};
use super::keys::{Field, fields};
use super::{OptionError, Problem};
use crate::message::shown;

/// What was given for each key.
pub type Values = BTreeMap<&'static str, Vec<OsString>>;

type Result<T> = std::result::Result<T, OptionError>;

/// Makes a `T` of `values`. A key without values has its default.
pub fn read<T: DeserializeOwned>(values: &Values) -> Result<T> {
    T::deserialize(MapAccessDeserializer::new(Struct { fields: &fields::<T>(), values }))
}

/// The fields of a struct that are still to be read.
struct Struct<'a> {
    fields: &'a [Field],
    values: &'a Values,
}

impl<'de> MapAccess<'de> for Struct<'_> {
    type Error = OptionError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        while let [field, rest @ ..] = self.fields {
            let name = match field {
                Field::Struct(name, _) => *name,
                Field::Key(key) if self.values.get(key.name).is_some_and(|it| !it.is_empty()) => key.name,
                Field::Key(_) => {
                    self.fields = rest;
                    continue;
                }
            };
            return seed.deserialize(name.into_deserializer()).map(Some);
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        match self.fields.split_off_first().expect("serde asks for a value only after its key") {
            Field::Struct(_, fields) => {
                seed.deserialize(MapAccessDeserializer::new(Struct { fields, values: self.values }))
            }
            Field::Key(key) => {
                let texts = Texts(&self.values[key.name]);
                texts.give_to(seed).map_err(|error| OptionError { key: key.name, ..error })
            }
        }
    }
}

/// The values of one key. There is at least one.
#[derive(Clone, Copy)]
struct Texts<'a>(&'a [OsString]);

impl<'a> Texts<'a> {
    /// Adds the value to an error that has none yet.
    fn give_to<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|mut error| {
            if let ([value], "") = (self.0, &*error.found) {
                error.found = shown(&value.to_string_lossy());
            }
            error
        })
    }

    fn one(self) -> Result<&'a OsStr> {
        let [value] = self.0 else { return Err(refusal(Problem::SeveralValues)) };
        Ok(value)
    }

    fn text(self) -> Result<&'a str> {
        self.one()?.to_str().ok_or_else(|| OptionError::custom("it is not UTF-8"))
    }

    fn number<N: FromStr<Err: Display>>(self) -> Result<N> {
        self.text()?.parse().map_err(OptionError::custom)
    }
}

fn refusal(problem: Problem) -> OptionError {
    OptionError::new("", problem)
}

macro_rules! numbers {
    ($($deserialize:ident => $visit:ident,)+) => {
        $(fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.number()?)
        })+
    };
}

impl<'de> Deserializer<'de> for Texts<'_> {
    type Error = OptionError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.text()?.to_lowercase().parse().map_err(|_| refusal(Problem::NotASwitch))?)
    }

    numbers! {
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_f64 => visit_f64,
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let text = self.text()?;
        let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
        visitor.visit_enum(choice.ok_or(refusal(Problem::NotAChoice(choices)))?.into_deserializer())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(List(self.0.iter()))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value> {
        match name {
            PATHS => self.deserialize_seq(visitor),
            PATH => match self.one()?.to_str() {
                Some("") => Err(refusal(Problem::Empty)),
                Some(path) => visitor.visit_str(path),
                None => visitor.visit_bytes(self.one()?.as_encoded_bytes()),
            },
            _ => visitor.visit_newtype_struct(self),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 char str string bytes byte_buf unit unit_struct tuple tuple_struct map struct identifier
        ignored_any
    }
}

struct List<'a>(slice::Iter<'a, OsString>);

impl<'de> SeqAccess<'de> for List<'_> {
    type Error = OptionError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.next().map(|value| Texts(slice::from_ref(value)).give_to(seed)).transpose()
    }
}
