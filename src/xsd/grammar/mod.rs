//! Components to the tables that validation reads.
//!
//! A grammar is immutable and shared by all threads. The tables of a type are built when a
//! document first reaches it, so the parts of a standard that a run does not use cost nothing.

mod attributes;

mod selectors;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub use attributes::{AttributeRule, AttributeTable};

pub use selectors::{Selector, Selectors};

pub use super::schema::content::{Model, NodeId, Progress, Route};
use super::schema::{NameId, Schema, TypeId};

/// A compiled schema.
pub struct Grammar {
    id: u64,
    schema: Schema,
    models: Vec<OnceLock<Box<Model>>>,
    attributes: Vec<OnceLock<Box<AttributeTable>>>,
    selectors: Selectors,
}

impl Grammar {
    pub fn new(schema: Schema) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Grammar {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            models: schema.types.iter().map(|_| OnceLock::new()).collect(),
            attributes: schema.types.iter().map(|_| OnceLock::new()).collect(),
            selectors: Selectors::new(&schema),
            schema,
        }
    }

    /// Tells this grammar from every other of the process, for those who remember things about it.
    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The content model of a type. That of a type without element content takes no element.
    pub fn model(&self, ty: TypeId) -> &Model {
        self.models[ty.index()].get_or_init(|| Box::new(Model::of_type(&self.schema, ty)))
    }

    /// The type that `ty`, or else the nearest of its bases, gives a child element of this name.
    pub fn locally_declared_type(&self, ty: TypeId, name: NameId) -> Option<TypeId> {
        let element = self.schema.with_bases(ty).find_map(|ty| self.model(ty).declaration(name))?;
        Some(self.schema[element].ty)
    }

    #[inline]
    pub fn attributes(&self, ty: TypeId) -> &AttributeTable {
        self.attributes[ty.index()].get_or_init(|| Box::new(AttributeTable::new(&self.schema, ty)))
    }

    #[inline]
    pub fn selectors(&self) -> &Selectors {
        &self.selectors
    }
}
