//! Which local file a location or a namespace means: catalogs, schema folders, allowed roots.
//!
//! Only `fetch` opens a URL, and nothing opens a path before it is known to be an allowed regular file.

pub(crate) mod catalog;
mod dtd;
pub(crate) mod embedded;
#[cfg(feature = "fetch")]
pub mod fetch;
mod folder;
mod listings;
mod location;
mod outline;
mod resolver;
mod roots;
mod survey;
mod unresolved;
mod uri;
mod watch;
mod wsdl;

use std::path::{Path, PathBuf};

use catalog::Catalog;
use folder::SchemaFolder;
use listings::Listings;
pub(crate) use outline::XSD_NAMESPACE;
pub use resolver::Resolver;
pub(crate) use {
    folder::schemas_under,
    outline::Outline,
    resolver::{Found, Link},
    roots::Roots,
    survey::Survey,
    unresolved::Unresolved,
    uri::Uri,
    watch::{Stamps, Watch},
};

use crate::limits::Limits;
use crate::message::Message;

/// The places that the user has given to look for schemas in.
#[derive(Default)]
pub struct Sources {
    pub(crate) catalog: Catalog,
    pub(crate) folder: Option<SchemaFolder>,
    listings: Listings,
    limits: Limits,
}

impl Sources {
    /// Reads the catalogs and lists the folder, noting in `stamps` what they were read from.
    pub fn load(
        catalogs: &[PathBuf],
        folder: Option<&Path>,
        limits: &Limits,
        stamps: &mut Stamps,
    ) -> Result<Sources, Box<Message>> {
        let catalog = Catalog::load(catalogs, limits, stamps)?;
        let Some(path) = folder else {
            return Ok(Sources { catalog, limits: *limits, ..Sources::default() });
        };
        let folder = SchemaFolder::open(path, limits, stamps).map_err(|e| {
            Message::error(
                "schema.options",
                format!("--schema-dir {} cannot be read: {e}", display_path(path)),
            )
        })?;
        Ok(Sources { catalog, folder: Some(folder), limits: *limits, ..Sources::default() })
    }

    /// Whether all that was found through these sources would be found through `newer` too.
    pub fn agree_with(&self, newer: &Sources) -> bool {
        let folders = self.folder.as_ref().zip(newer.folder.as_ref());
        self.catalog == newer.catalog && folders.is_none_or(|(old, new)| old.agrees_with(new))
    }
}

/// `path` as a message names it: from the working folder, if it lies there.
pub fn display_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(&here).ok().filter(|short| !short.as_os_str().is_empty());
    short.unwrap_or(path).to_string_lossy().into_owned()
}
