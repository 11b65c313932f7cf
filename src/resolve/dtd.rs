//! The DTDs that the user's catalogs map to local files. One that only a document names is never opened.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Resolver, Sources, display_path};
use crate::limits::Limits;
use crate::xml::{Decoded, ExternalDtd, ExternalId, Input};

impl Sources {
    /// The local file that a catalog has for the system identifier, or else for the public one.
    pub(crate) fn mapped_dtd(&self, id: &ExternalId) -> Option<PathBuf> {
        [Some(&id.system), id.public.as_ref()]
            .into_iter()
            .flatten()
            .find_map(|it| self.catalog.lookup(it)?.ok())
    }
}

impl Resolver {
    /// Reads the user's DTD at `path`. Its modules are found as a schema's includes are.
    pub(crate) fn load_dtd(&self, path: &Path, limits: &Limits) -> ExternalDtd {
        let module = |id: &ExternalId, base: &Path| {
            let by_public_id = || self.locate(id.public.as_deref(), None, base).ok();
            let found =
                self.locate(Some(&id.system), None, base).or_else(|cause| by_public_id().ok_or(cause));
            read(found.map_err(|cause| cause.to_string())?)
        };
        let main = self.start_at(path, false).map_err(|cause| cause.to_string());
        ExternalDtd::load(main.and_then(|found| read(found.path)), &module, limits)
    }
}

fn read(path: PathBuf) -> Result<(PathBuf, String), String> {
    let mut text = String::new();
    match File::open(&path)
        .and_then(|mut file| Decoded::new(Input::Bytes(&mut file)).read_to_string(&mut text))
    {
        Ok(_) => Ok((path, text)),
        Err(cause) => Err(format!("{} cannot be read: {cause}", display_path(&path))),
    }
}
