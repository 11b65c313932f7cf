//! What can go wrong in an expression.

use std::fmt;
use std::sync::Arc;

use crate::limits::exceeded;
use crate::message::Message;

/// A static or dynamic error of XPath, or a limit that was reached.
#[derive(Clone, Debug)]
pub struct Error(Arc<Cause>);

#[derive(Debug)]
enum Cause {
    /// With the W3C's code, such as `XPTY0004`.
    Spec {
        code: Box<str>,
        text: String,
        /// Whether it arose in a variable that is the same for the whole document.
        is_global: bool,
    },
    Limit(Message),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(code: &str, text: impl Into<String>) -> Error {
        Error(Arc::new(Cause::Spec { code: code.into(), text: text.into(), is_global: false }))
    }

    #[cold]
    pub(super) fn past_limit(id: &'static str, what: &str, limit: usize, option: &str) -> Error {
        exceeded(id, what, limit, option).into()
    }

    /// The same error, as one of a global variable.
    #[cold]
    pub(super) fn global(self) -> Error {
        let Cause::Spec { code, text, .. } = &*self.0 else { return self };
        Error(Arc::new(Cause::Spec { code: code.clone(), text: text.clone(), is_global: true }))
    }

    /// Whether it only means that one node does not match a pattern. A missing file or a global variable
    /// would fail at every node, and so switch the rule off.
    pub(crate) fn is_mismatch(&self) -> bool {
        matches!(&*self.0, Cause::Spec { code, is_global: false, .. } if &**code != "FODC0002")
    }

    /// The W3C's code. A limit has that of an implementation's limit.
    pub fn code(&self) -> &str {
        match &*self.0 {
            Cause::Spec { code, .. } => code,
            Cause::Limit(_) => "XPDY0130",
        }
    }

    /// The message of a limit. The document is then not judged, so such an error is never passed over.
    pub fn limit(&self) -> Option<&Message> {
        match &*self.0 {
            Cause::Spec { .. } => None,
            Cause::Limit(message) => Some(message),
        }
    }
}

/// For the message of a limit.
impl From<Message> for Error {
    fn from(message: Message) -> Error {
        Error(Arc::new(Cause::Limit(message)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Spec { code, text, .. } => write!(f, "{text} ({code})"),
            Cause::Limit(message) => f.write_str(&message.text),
        }
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with this code and a formatted text.
macro_rules! fail {
    ($code:expr, $($text:tt)+) => {
        return Err($crate::xpath::Error::new($code, format!($($text)+)))
    };
}

pub(super) use fail;
