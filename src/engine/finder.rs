//! From a document's request to its compiled schema, with each step remembered.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::cache::{Cache, Key, Watched};
use super::choice::{Chooser, Decision, Note, Place, Recipe, Request, Wanted};
use super::compiled::Compiled;
use super::hints::Hint;
use super::rules::CompiledRules;
use super::{CacheStats, SchemaError, ValidatorOptions};
use crate::resolve::{Found, Resolver, Roots, Sources, Stamps, Unresolved, Watch};
use crate::xml::{ExternalDtd, ExternalId};

/// How many different requests are remembered. Each is a few paths.
const REQUESTS: usize = 1024;
/// A longer request is answered afresh each time, so that memory stays bounded.
const LONGEST_KEY: usize = 16 << 10;
/// After listing the schema folder again, wait this many times as long before the next look.
const REST: u32 = 20;

/// What a request comes to.
pub(super) struct Choice {
    pub plan: Plan,
    pub warnings: Vec<Note>,
}

pub(super) enum Plan {
    /// With the key of the grammar: the files, never the namespace, which versions of a standard share.
    Compile(Recipe, Box<[u8]>),
    WellFormedOnly,
    Refuse(Note),
}

/// The catalogs and the schema folder as they were at one time.
#[derive(Clone)]
struct Generation {
    number: u64,
    sources: Arc<Sources>,
}

pub(super) struct Finder {
    pub options: ValidatorOptions,
    roots: Arc<Roots>,
    /// What has been read once is kept, whatever becomes of its files.
    pub is_frozen: bool,
    current: Mutex<Arc<Watched<Generation>>>,
    choices: Cache<Choice>,
    probes: Cache<Result<Found, Unresolved>>,
    grammars: Cache<Compiled>,
    rules: Cache<CompiledRules>,
    dtds: Cache<Arc<ExternalDtd>>,
}

/// A finder as one document sees it.
pub(super) struct Search<'a> {
    finder: &'a Finder,
    generation: Arc<Watched<Generation>>,
    now: Instant,
}

impl Finder {
    pub fn new(options: ValidatorOptions, roots: Roots, is_frozen: bool) -> Result<Finder, SchemaError> {
        let (sources, stamps) = load_sources(&options);
        let first = Generation { number: 0, sources: Arc::new(sources?) };
        let requests = if options.grammar_cache == 0 { 0 } else { REQUESTS };
        Ok(Finder {
            roots: Arc::new(roots),
            is_frozen,
            current: Mutex::new(Watched::new((first, stamps))),
            choices: Cache::new(requests),
            probes: Cache::new(requests),
            grammars: Cache::new(options.grammar_cache),
            rules: Cache::new(options.grammar_cache),
            dtds: Cache::new(options.grammar_cache),
            options,
        })
    }

    pub fn stats(&self) -> CacheStats {
        let mut stats = self.grammars.stats();
        stats += self.rules.stats();
        stats
    }

    pub fn search(&self) -> Search<'_> {
        let now = Instant::now();
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_stale(&current.watch, now) {
            let (sources, stamps) = load_sources(&self.options);
            let old = &current.value;
            // A catalog that is half saved, or broken, leaves the last good one in force.
            let generation = match sources {
                Ok(new) if !old.sources.agree_with(&new) => {
                    Generation { number: old.number + 1, sources: new.into() }
                }
                _ => old.clone(),
            };
            *current = Watched::new((generation, stamps));
            current.watch.charge(now.elapsed() * REST);
        }
        Search { finder: self, generation: current.clone(), now }
    }

    /// A named schema that is gone, as a temporary file soon is, leaves what was loaded in force.
    fn is_stale(&self, watch: &Watch, now: Instant) -> bool {
        !self.is_frozen
            && watch.has_changed(now)
            && self.options.schema.iter().chain(&self.options.schematron).all(|file| file.exists())
    }
}

fn load_sources(options: &ValidatorOptions) -> (Result<Sources, SchemaError>, Stamps) {
    let mut stamps = Stamps::default();
    let sources =
        Sources::load(&options.catalog, options.schema_dir.as_deref(), &options.limits, &mut stamps);
    (sources.map_err(|message| (*message).into()), stamps)
}

impl Search<'_> {
    pub fn sources(&self) -> &Arc<Sources> {
        &self.generation.value.sources
    }

    pub fn options(&self) -> &ValidatorOptions {
        &self.finder.options
    }

    pub fn choose(&self, request: Request) -> Arc<Watched<Choice>> {
        self.remembered(&self.finder.choices, request, |resolver, folder, own_folder| {
            let options = &self.finder.options;
            let (decision, warnings) = Chooser::new(options, resolver, folder).choose(request);
            let plan = match decision {
                Decision::Compile(files) => self.plan(files, own_folder),
                Decision::Unnamed(_) if options.schema_optional => Plan::WellFormedOnly,
                Decision::Unnamed(message) => Plan::Refuse((None, *message)),
                Decision::Refuse(note) => Plan::Refuse(*note),
            };
            Choice { plan, warnings }
        })
    }

    /// Where one hint leads.
    pub fn probe(&self, place: Place, hint: &Hint) -> Arc<Watched<Result<Found, Unresolved>>> {
        let request = Request { place, hints: std::slice::from_ref(hint), ..Request::nowhere() };
        self.remembered(&self.finder.probes, request, |resolver, folder, _| {
            resolver.locate_hint(Some(&hint.location), &hint.namespace, None, folder)
        })
    }

    /// The schema that the catalogs or the schema folder have for a namespace. `None` if the user gave neither.
    pub fn find_namespace(
        &self,
        namespace: &str,
        element: Option<&str>,
    ) -> Option<Arc<Watched<Result<Found, Unresolved>>>> {
        let request = Request { namespace, element: element.unwrap_or_default(), ..Request::nowhere() };
        self.finder.options.has_library().then(|| {
            self.remembered(&self.finder.probes, request, |resolver, folder, _| {
                resolver.locate_hint(None, namespace, element, folder)
            })
        })
    }

    /// The DTD that the user's catalogs have for a document's DOCTYPE.
    pub fn dtd(&self, id: &ExternalId) -> Option<Arc<ExternalDtd>> {
        let (path, mut key) = (self.sources().mapped_dtd(id)?, self.key());
        let load = || {
            let resolver = self.resolver(None);
            (Arc::new(resolver.load_dtd(&path, &self.finder.options.limits)), resolver.into_trail().stamps)
        };
        let key = key.push(bytes(&path)).as_bytes();
        Some(self.finder.dtds.get(key, |watch| self.finder.is_stale(watch, self.now), load).value.clone())
    }

    pub fn grammar(&self, recipe: &Recipe, key: &[u8]) -> Arc<Watched<Compiled>> {
        self.finder.grammars.get(
            key,
            |watch| self.finder.is_stale(watch, self.now),
            || Compiled::new(&recipe.files, self.resolver(recipe.own_folder.clone()), &self.finder.options),
        )
    }

    /// The rule sets that the options name, if they name any.
    pub fn rules(&self) -> Option<Arc<Watched<CompiledRules>>> {
        let options = &self.finder.options;
        let is_stale = |watch: &Watch| self.finder.is_stale(watch, self.now);
        let load = || CompiledRules::new(self.resolver(None), options);
        (!options.schematron.is_empty()).then(|| self.finder.rules.get(self.key().as_bytes(), is_stale, load))
    }

    fn resolver(&self, own_folder: Option<PathBuf>) -> Resolver {
        Resolver::new(self.sources().clone(), self.finder.roots.clone(), own_folder)
    }

    fn key(&self) -> Key {
        let mut key = Key::default();
        key.push(&self.generation.value.number.to_le_bytes());
        key
    }

    fn plan(&self, files: Vec<Found>, own_folder: Option<PathBuf>) -> Plan {
        let own_folder = own_folder.filter(|_| files.iter().any(|file| file.confined));
        let mut key = self.key();
        key.push(own_folder.as_deref().map_or(b"", bytes));
        for file in &files {
            key.push(bytes(&file.path)).push(flag(file.confined));
        }
        Plan::Compile(Recipe { files, own_folder }, key.as_bytes().into())
    }

    /// `answer` gets a resolver, the document's canonical folder, and that again if it widens the reach.
    fn remembered<T>(
        &self,
        cache: &Cache<T>,
        request: Request,
        answer: impl FnOnce(&Resolver, &Path, Option<PathBuf>) -> T,
    ) -> Arc<Watched<T>> {
        let Request { place, namespace, element, hints, wanted } = request;
        let mut key = self.key();
        key.push(bytes(place.folder))
            .push(flag(place.is_allowed))
            .push(namespace.as_bytes())
            .push(element.as_bytes());
        for hint in hints {
            key.push(hint.namespace.as_bytes()).push(hint.location.as_bytes()).push(flag(hint.is_lone));
        }
        for Wanted { namespace, file } in wanted {
            key.push(namespace.as_bytes()).push(bytes(&file.path)).push(b"w");
        }
        let make = || {
            let mut stamps = Stamps::default();
            let spelled = Path::new(".").join(place.folder);
            // The folder of an archive's member is not on the disk.
            let folder =
                stamps.canonical(&spelled).or_else(|| std::path::absolute(&spelled).ok()).unwrap_or(spelled);
            let own_folder =
                (place.is_allowed && !self.finder.roots.contains(&folder)).then(|| folder.clone());
            let resolver = self.resolver(own_folder.clone());
            let value = answer(&resolver, &folder, own_folder);
            stamps.extend(resolver.into_trail().stamps);
            (value, stamps)
        };
        if key.as_bytes().len() > LONGEST_KEY {
            Watched::new(make())
        } else {
            cache.get(key.as_bytes(), |watch| self.finder.is_stale(watch, self.now), make)
        }
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn flag(value: bool) -> &'static [u8] {
    if value { b"y" } else { b"n" }
}
