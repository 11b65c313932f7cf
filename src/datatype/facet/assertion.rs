//! `assertion`: a test of the value in XPath. XPath builds on this module, so the test comes as a trait object.

use std::fmt::Debug;

use crate::datatype::{Scope, SimpleType};
use crate::message::Message;

/// A condition on a value that has passed all other facets of its type.
pub trait Assertion: Debug + Send + Sync {
    fn holds(&self, ty: &SimpleType, raw: &str, scope: &dyn Scope) -> bool;

    /// The message for a value of which the condition does not hold.
    fn explain(&self, ty: &SimpleType, raw: &str, scope: &dyn Scope) -> Message;
}

impl SimpleType {
    #[inline(never)]
    pub(in crate::datatype) fn failed_assertion(
        &self,
        raw: &str,
        scope: &dyn Scope,
    ) -> Option<&dyn Assertion> {
        self.facets.assertions.iter().map(|it| &**it).find(|assertion| !assertion.holds(self, raw, scope))
    }
}
