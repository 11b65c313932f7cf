//! Counting the namespaces that lax wildcards let through without a schema, to name each once for a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::message::{Message, visible};

/// Senders choose the namespaces, so their number needs a bound.
const MOST_NAMESPACES: usize = 100;

/// A namespace whose elements or attributes passed without being checked.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct UncheckedNamespace {
    /// Empty for elements in no namespace.
    pub namespace: String,
    pub documents: u64,
}

impl UncheckedNamespace {
    pub(super) fn message(&self) -> Message {
        Message::warning("schema.unchecked-namespace", self.to_string()).found(&self.namespace)
    }
}

impl fmt::Display for UncheckedNamespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => f.write_str("elements in no namespace")?,
            namespace => write!(f, "the namespace `{}`", visible(namespace))?,
        }
        let documents = if self.documents == 1 { "document" } else { "documents" };
        write!(
            f,
            " went unchecked in {} {documents}; add a schema with --schema or --schema-dir",
            self.documents
        )
    }
}

#[derive(Default)]
pub(super) struct UncheckedTally(BTreeMap<String, u64>);

impl UncheckedTally {
    /// Counts one document, whose stages may each name the same namespace.
    pub fn add<'a>(&mut self, namespaces: impl Iterator<Item = &'a String>) {
        for namespace in namespaces.collect::<BTreeSet<_>>() {
            if self.0.len() < MOST_NAMESPACES || self.0.contains_key(namespace) {
                *self.0.entry(namespace.clone()).or_default() += 1;
            }
        }
    }

    /// The commonest first.
    pub fn take(&mut self) -> Vec<UncheckedNamespace> {
        let counted = std::mem::take(&mut self.0).into_iter();
        let mut all: Vec<_> =
            counted.map(|(namespace, documents)| UncheckedNamespace { namespace, documents }).collect();
        all.sort_by_key(|it| std::cmp::Reverse(it.documents));
        all
    }
}
