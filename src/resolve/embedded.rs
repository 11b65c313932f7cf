//! Schemas that lie inside another file, and have paths as if they did not.
//!
//! `schemas.zip/v2/order.xsd` is an entry of an archive, and `service.wsdl#2` the second schema of a WSDL. With
//! such paths, relative locations, messages and the allowed folders work as they do for plain files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use lru::LruCache;

use super::{Stamps, wsdl};
use crate::limits::Limits;
use crate::message::Message;

/// The schemas of one file, by their paths.
type Schemas = BTreeMap<PathBuf, Vec<u8>>;

/// What a file held when it was read. The first thread that asks fills it in, and the others wait.
struct Container {
    stamps: Mutex<Stamps>,
    schemas: OnceLock<Result<Arc<Schemas>, String>>,
}

type Containers = LruCache<(PathBuf, Limits), Arc<Container>>;

/// A schema is read several times while it is found and compiled, and must not be unpacked each time.
static RECENT: LazyLock<Mutex<Containers>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(8).unwrap_or(NonZeroUsize::MIN))));

pub trait SchemaFile: Read + Seek {}

impl<T: Read + Seek> SchemaFile for T {}

/// Opens the schema with this canonical path, whether it is a file or lies inside one.
pub fn open(path: &Path, limits: &Limits) -> io::Result<Box<dyn SchemaFile>> {
    let missing = match File::open(path) {
        Ok(file) => return Ok(Box::new(file)),
        Err(error) => error,
    };
    let Some(container) = container_of(path) else { return Err(missing) };
    let schemas = schemas_in(&container, limits).map_err(io::Error::other)?;
    Ok(Box::new(Cursor::new(schemas.get(path).ok_or(missing)?.clone())))
}

pub fn read(path: &Path, limits: &Limits) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limits)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// The regular file that `path` leads into, as `path` spells it.
pub(super) fn container_of(path: &Path) -> Option<PathBuf> {
    let archive =
        || path.ancestors().skip(1).find(|it| it.exists()).filter(|it| it.is_file()).map(PathBuf::from);
    wsdl::file_of(path).filter(|file| file.is_file()).or_else(archive)
}

/// The schemas in the regular file with this canonical path. The error says why it cannot be read.
pub(super) fn schemas_in(container: &Path, limits: &Limits) -> Result<Arc<Schemas>, String> {
    let key = (container.to_owned(), *limits);
    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let known = recent().get(&key).cloned();
    let known = known.filter(|it| it.stamps.lock().unwrap_or_else(PoisonError::into_inner).still_hold());
    let entry = known.unwrap_or_else(|| {
        let mut stamps = Stamps::default();
        stamps.note(container);
        let entry = Arc::new(Container { stamps: stamps.into(), schemas: OnceLock::new() });
        recent().put(key, entry.clone());
        entry
    });
    let told = |error: io::Error| error.downcast::<Message>().map_or_else(|it| it.to_string(), |it| it.text);
    entry.schemas.get_or_init(|| extract(container, limits).map(Arc::new).map_err(told)).clone()
}

fn extract(container: &Path, limits: &Limits) -> io::Result<Schemas> {
    if let Some(wsdl) = wsdl::Wsdl::read(container, limits)? {
        return Ok(wsdl.schemas.into_iter().collect());
    }
    #[cfg(feature = "pipeline")]
    if let Some(schemas) =
        crate::unpack::collect(File::open(container)?, container, super::folder::is_schema_name, limits)?
    {
        return Ok(schemas);
    }
    Err(io::Error::other(match cfg!(feature = "pipeline") {
        true => "it is neither a folder nor an archive",
        false => "it is not a folder, and archives need the cargo feature `pipeline`",
    }))
}
