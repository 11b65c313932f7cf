//! The forms in which XML arrives, and how to get it out of each. Knows nothing of rows.
//!
//! `format` tells the form from the first bytes. `compression`, `zip` and `tar` undo packing, `signed`, `pdf` and
//! `base64` take one document out of its wrapper, and `joined` splits a run of documents. A [`Nesting`] goes down
//! through the layers, and holds them all to the limits together.

pub mod base64;
mod collect;
mod compression;
mod format;
mod joined;
mod nesting;
#[cfg(feature = "pdf")]
mod pdf;
#[cfg(feature = "p7m")]
mod signed;
mod tar;
mod zip;

use std::io;
use std::path::{Component, Path, PathBuf};

pub use self::tar::Tar;
pub use self::zip::{Zip, ZipEntry};
pub use collect::collect;
pub use compression::{Compression, Decompressor};
pub use format::{Format, HEAD, Wrapper, has_extension, is_metadata};
pub use joined::Joined;
pub use nesting::Nesting;

use crate::limits::Limits;
use crate::message::Message;

impl Wrapper {
    /// The bytes inside `wrapped`. Neither a signature nor a PDF's conformance is checked.
    #[cfg_attr(not(feature = "pdf"), allow(unused_variables))]
    pub fn open(self, wrapped: &[u8], nesting: Nesting, limits: &Limits) -> io::Result<Vec<u8>> {
        match self {
            #[cfg(feature = "p7m")]
            Wrapper::Signed => signed::content(wrapped),
            #[cfg(feature = "pdf")]
            Wrapper::Pdf => pdf::invoice(wrapped, nesting, limits),
            #[allow(unreachable_patterns, reason = "only a build without a feature gets here")]
            _ => {
                let feature = self.extension();
                Err(not_xml(&format!(
                    "a .{feature} file, which needs a build with the cargo feature `{feature}`"
                )))
            }
        }
    }
}

/// The error for an input that is `what`, and holds no XML that could be read.
pub fn not_xml(what: &str) -> io::Error {
    io::Error::other(Message::fatal("row.not-xml", format!("this is not XML, but {what}")))
}

/// The error for a `what` that its library cannot read. An error that is a message already stays as it is.
fn damaged(what: &str, cause: io::Error) -> io::Error {
    let message = cause.downcast::<Message>().unwrap_or_else(|cause| {
        let text = match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                format!("the {what} is cut short; it may have been cut off in transfer")
            }
            _ => format!("the {what} cannot be read: {}", crate::message::visible(&cause.to_string())),
        };
        Message::fatal("row.unreadable", text)
    });
    io::Error::other(message)
}

/// An entry's name as a relative path.
fn entry_path(name: &str) -> PathBuf {
    let name = name.replace('\\', "/");
    let path = Path::new(name.trim_start_matches('/'));
    path.strip_prefix(".").unwrap_or(path).into()
}

/// The path that an entry would have if `archive` were a folder. No name leads out of that.
pub fn within(archive: &Path, entry: &Path) -> PathBuf {
    archive
        .components()
        .chain(entry.components().filter(|step| matches!(step, Component::Normal(_))))
        .collect()
}
