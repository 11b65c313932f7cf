//! Finds out which keys a struct of options has.
//!
//! serde has no reflection, but a type tells a deserializer what it wants. So a probe leads the struct
//! to one field at a time, and returns what that field asks for as its error.

use std::fmt;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::fields::{PATH, PATHS};

/// An option, as a job file names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: &'static str,
    pub is_list: bool,
    pub is_path: bool,
}

/// The keys of `T` and of the structs in it, in the order of their declaration.
pub fn keys<T: DeserializeOwned>() -> Vec<Key> {
    fn flatten(fields: Vec<Field>) -> Vec<Key> {
        let keys = |field| match field {
            Field::Key(key) => vec![key],
            Field::Struct(_, inner) => flatten(inner),
        };
        fields.into_iter().flat_map(keys).collect()
    }
    flatten(fields::<T>())
}

pub(super) enum Field {
    Key(Key),
    Struct(&'static str, Vec<Field>),
}

pub(super) fn fields<T: DeserializeOwned>() -> Vec<Field> {
    match field_at::<T>(&[]) {
        Field::Struct(_, fields) => fields,
        Field::Key(_) => panic!("options are a struct without #[serde(flatten)]"),
    }
}

/// `route` has the names of the fields that lead from `T` to the one in question.
fn field_at<T: DeserializeOwned>(route: &[&'static str]) -> Field {
    let name = route.last().copied().unwrap_or_default();
    match T::deserialize(Probe(route)).err().expect("a probe gives no value") {
        Wanted::Value { is_list, is_path } => Field::Key(Key { name, is_list, is_path }),
        Wanted::Struct(names) => Field::Struct(
            name,
            names.iter().map(|&inner| field_at::<T>(&[route, &[inner]].concat())).collect(),
        ),
    }
}

/// Holds the rest of the route.
struct Probe<'r>(&'r [&'static str]);

#[derive(Debug, thiserror::Error)]
#[error("the answer to a probe")]
enum Wanted {
    Value { is_list: bool, is_path: bool },
    Struct(&'static [&'static str]),
}

impl serde::de::Error for Wanted {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        unreachable!("a probe gives no value that could be refused: {reason}")
    }
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Wanted;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Wanted> {
        let [next, rest @ ..] = self.0 else { return Err(Wanted::Struct(names)) };
        visitor.visit_map(MapDeserializer::new([(*next, Probe(rest))].into_iter()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Wanted> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Wanted> {
        match name {
            PATH | PATHS => Err(Wanted::Value { is_list: name == PATHS, is_path: true }),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Wanted> {
        Err(Wanted::Value { is_list: true, is_path: false })
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Wanted> {
        Err(Wanted::Value { is_list: false, is_path: false })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Wanted> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
