//! `xmlgate schema fetch`: the only code that downloads.

mod client;
mod proxy;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use super::catalog::{self, Catalog, Kind};
use super::{Outline, Stamps, display_path};
use crate::limits::Limits;
use crate::message::{Message, visible};
use crate::xml::XML_NAMESPACE;
use client::Client;

const CATALOG: &str = "catalog.xml";
/// The first line of a catalog that we may write again.
const MARK: &str = "<!-- Written by `xmlgate schema fetch`, which will write it again. -->\n";
/// A server could go on for ever. The largest standards have some hundred files and some megabytes.
const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 512 << 20;

/// What was saved.
#[derive(Debug)]
pub struct Fetched {
    /// The schema that was asked for, and then those that it leads to.
    pub files: Vec<PathBuf>,
    pub catalog: PathBuf,
    /// An error for each import, include or redefine that could not be saved.
    pub missing: Vec<Message>,
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("{0}")]
    Source(Box<Message>),
    #[error("cannot write {}: {cause}", display_path(path))]
    Target { path: PathBuf, cause: io::Error },
}

/// Saves the schema at `url` and all that it refers to under `into`, and adds them to the catalog there.
///
/// `ca_file` has the certificates of private authorities to trust.
pub fn fetch(url: &str, into: &Path, ca_file: Option<&Path>, limits: &Limits) -> Result<Fetched, FetchError> {
    let catalog = into.join(CATALOG);
    let mut entries = earlier_entries(&catalog, limits)?;
    let start =
        Url::parse(url.trim()).map_err(|e| FetchError::Source(failure(url, format!("it is no URL: {e}"))))?;
    let url = &public(&start);
    let client = Client::new(ca_file).map_err(|cause| FetchError::Source(failure(url, cause)))?;
    let (pending, places, files) = Default::default();
    let mut download = Download { client, limits, pending, places, files, bytes_left: MOST_BYTES };
    download.get(start).map_err(FetchError::Source)?;
    let mut missing = Vec::new();
    while let Some((location, referrer)) = download.pending.pop_front() {
        if download.places.len() + missing.len() > MOST_FILES {
            return Err(FetchError::Source(failure(
                url,
                format!("it leads to more than {MOST_FILES} files"),
            )));
        }
        let target = referrer.join(&location).map_err(|e| failure(&location, format!("it is no URL: {e}")));
        if let Err(message) = target.and_then(|url| download.get(url)) {
            missing.push(message.in_file(public(&referrer)));
        }
    }

    let written = |name: &Path, content: &[u8]| {
        let path = into.join(name);
        save(into, &path, content).map(|()| path.clone()).map_err(|cause| FetchError::Target { path, cause })
    };
    let files =
        download.files.iter().map(|(name, content)| written(name, content)).collect::<Result<_, _>>()?;
    for (url, name) in download.places.iter().filter_map(|(url, name)| Some((url, name.as_ref()?))) {
        entries.insert(url.clone(), catalog::reference(name));
        // Documents name the same schema with either scheme.
        let twin = url
            .strip_prefix("https:")
            .map_or_else(|| url.replacen("http:", "https:", 1), |rest| format!("http:{rest}"));
        entries.entry(twin).or_insert_with(|| catalog::reference(name));
    }
    let text = catalog::write(entries.iter().map(|(url, name)| (Kind::Exact, url.as_str(), name.clone())));
    let text = text.map_err(|cause| FetchError::Target { path: catalog.clone(), cause })?;
    written(Path::new(CATALOG), &[MARK.as_bytes(), &text].concat())?;
    Ok(Fetched { files, catalog, missing })
}

struct Download<'a> {
    client: Client,
    limits: &'a Limits,
    /// Locations, each with the URL of the schema that has it.
    pending: VecDeque<(String, Url)>,
    /// The relative path for each URL tried; `None` if it failed.
    places: BTreeMap<String, Option<PathBuf>>,
    files: Vec<(PathBuf, Vec<u8>)>,
    bytes_left: u64,
}

impl Download<'_> {
    fn get(&mut self, mut url: Url) -> Result<(), Box<Message>> {
        url.set_fragment(None);
        let asked = public(&url);
        if self.places.contains_key(&asked) {
            return Ok(());
        }
        self.places.insert(asked.clone(), None);
        let answer = self.client.get(url).map_err(|cause| failure(&asked, cause))?;
        // After a redirect, relative locations start from the new address.
        let url = answer.url.clone();
        if let Some(Some(name)) = self.places.get(&public(&url)) {
            self.places.insert(asked, Some(name.clone()));
            return Ok(());
        }
        let content = answer.read(self.bytes_left).map_err(|cause| failure(&asked, cause))?;
        let outline = Outline::parse(&mut content.as_slice(), self.limits)
            .ok_or_else(|| failure(&asked, "the server's answer is not an XML schema".into()))?;
        self.bytes_left = self.bytes_left.saturating_sub(content.len() as u64);
        let wanted =
            outline.references.into_iter().filter(|it| it.namespace.as_deref() != Some(XML_NAMESPACE));
        self.pending.extend(wanted.filter_map(|reference| Some((reference.location?, url.clone()))));
        let name = local_name(&url);
        self.places.extend([asked, public(&url)].map(|url| (url, Some(name.clone()))));
        self.files.push((name, content));
        Ok(())
    }
}

fn failure(url: &str, cause: String) -> Box<Message> {
    Box::new(Message::error("schema.fetch", visible(&format!("cannot fetch {url}: {cause}"))))
}

/// `url` without its user name and password.
fn public(url: &Url) -> String {
    let mut url = url.clone();
    _ = (url.set_username(""), url.set_password(None));
    url.into()
}

/// `host/path/name.xsd`, so that relative locations keep working. A name that had to change gets a checksum.
fn local_name(url: &Url) -> PathBuf {
    const LONGEST: usize = 100;
    let host = [url.host_str().map(str::to_owned), url.port().map(|port| port.to_string())];
    let host = host.into_iter().flatten().collect::<Vec<_>>().join("_");
    let mut is_exact = url.query().is_none() && url.path().to_lowercase().ends_with(".xsd");
    let mut path = PathBuf::new();
    for segment in std::iter::once(host.as_str()).chain(url.path().split('/').skip(1)) {
        let segment = percent_decode_str(segment).decode_utf8_lossy();
        let plain =
            segment.chars().map(|c| if c.is_alphanumeric() || " .-_+,()~@=".contains(c) { c } else { '_' });
        let plain: String = plain.take(LONGEST).collect();
        let plain = if plain.is_empty() || plain.starts_with('.') { format!("_{plain}") } else { plain };
        is_exact &= plain == segment;
        path.push(plain);
    }
    if !is_exact {
        let checksum = crc32fast::hash(url[url::Position::BeforePath..].as_bytes());
        path.as_mut_os_string().push(format!("-{checksum:08x}.xsd"));
    }
    path
}

/// The URLs and copies of earlier fetches into the same folder.
fn earlier_entries(path: &Path, limits: &Limits) -> Result<BTreeMap<String, String>, FetchError> {
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    if !path.is_file() || !std::fs::read(path).is_ok_and(|text| text.starts_with(MARK.trim_end().as_bytes()))
    {
        let cause =
            io::Error::other("it is there already, and is not xmlgate's; choose another folder for --into");
        return Err(FetchError::Target { path: path.to_owned(), cause });
    }
    let catalog =
        Catalog::load(&[path.to_owned()], limits, &mut Stamps::default()).map_err(FetchError::Source)?;
    let entries =
        catalog.files.iter().flat_map(|(file, entries)| entries.iter().map(move |entry| (file, entry)));
    let relative = |(file, entry): (&PathBuf, &catalog::Entry)| {
        Some((entry.key.clone(), catalog::reference(entry.path()?.strip_prefix(file.parent()?).ok()?)))
    };
    Ok(entries.filter_map(relative).collect())
}

/// Writes `path`, which must lie under `into` with its links followed, under a temporary name first.
fn save(into: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(into)?;
    let folder = path.parent().unwrap_or(into);
    let existing = folder.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    if !existing.starts_with(into.canonicalize()?) {
        return Err(io::Error::other("a link on the way leads out of the folder"));
    }
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
