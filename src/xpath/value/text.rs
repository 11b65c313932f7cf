//! A string that is cheap to copy.

use std::borrow::{Borrow, Cow};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

/// Mostly a slice of the document or of the expression.
#[derive(Clone, Debug)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Shared(Arc<String>),
}

impl<'a> Text<'a> {
    /// A part of this text, which borrows from the document if this one does.
    #[inline]
    pub fn part(&self, select: impl for<'t> FnOnce(&'t str) -> &'t str) -> Text<'a> {
        self.map(|text| select(text).into())
    }

    /// A changed text, which is copied only if `change` had to copy it.
    #[inline]
    pub fn map(&self, change: impl for<'t> FnOnce(&'t str) -> Cow<'t, str>) -> Text<'a> {
        match self {
            Text::Borrowed(text) => change(text).into(),
            Text::Shared(text) => match change(text) {
                Cow::Borrowed(part) if part.len() == text.len() => self.clone(),
                changed => changed.into_owned().into(),
            },
        }
    }

    pub fn into_owned(self) -> Text<'static> {
        match self {
            Text::Borrowed(text) => text.to_owned().into(),
            Text::Shared(text) => Text::Shared(text),
        }
    }
}

impl Default for Text<'_> {
    fn default() -> Self {
        Text::Borrowed("")
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Text::Borrowed(text) => text,
            Text::Shared(text) => text,
        }
    }
}

impl Borrow<str> for Text<'_> {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text<'_> {}

impl Hash for Text<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self)
    }
}

impl<'a> From<&'a str> for Text<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Text::Borrowed(text)
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Text::Shared(Arc::new(text))
    }
}

impl<'a> From<Cow<'a, str>> for Text<'a> {
    #[inline]
    fn from(text: Cow<'a, str>) -> Self {
        match text {
            Cow::Borrowed(text) => text.into(),
            Cow::Owned(text) => text.into(),
        }
    }
}
