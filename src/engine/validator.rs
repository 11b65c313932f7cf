//! The validator: built once, then shared.

use std::cell::Cell;
use std::fs::File;
use std::io::Seek;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::Watched;
use super::choice::{Place, Request};
use super::document::Content;
use super::finder::{Finder, Plan};
use super::pass::Judging;
use super::rules::{CompiledRules, RuleCheck, not_loaded};
use super::source::{Bytes, Source, Tail};
use super::{Bundle, CacheStats, Document, Engine, Outcome, SchemaError, SchemaInfo, ValidatorOptions};
use crate::message::Message;
use crate::resolve::Roots;
use crate::xpath::Moment;
use crate::xsd::schema::Schema;
use crate::xsd::validate::Observer;

/// Judges documents. Build one and share it: it is `Sync`, and a clone uses the same compiled schemas.
#[derive(Clone)]
pub struct Validator(Arc<Shared>);

struct Shared {
    finder: Finder,
    /// Where the hints of a document without a path start.
    home: PathBuf,
    /// The path that such a document is taken to have.
    nameless: PathBuf,
    named: Option<Arc<SchemaInfo>>,
    /// What the rules take for the current time. `None` for the clock at each document.
    now: Option<Moment>,
}

impl Validator {
    /// A validator for one schema, with the default options.
    pub fn from_schema(path: impl Into<PathBuf>) -> Result<Validator, SchemaError> {
        Validator::new(ValidatorOptions { schema: vec![path.into()], ..ValidatorOptions::default() })
    }

    /// Checks the options, reads the catalogs, and compiles the schema and the rules that the options name.
    ///
    /// Hints may reach the working folder and those in `options.allow`.
    pub fn new(options: ValidatorOptions) -> Result<Validator, SchemaError> {
        Validator::with_reach(options, &[PathBuf::from(".")])
    }

    /// As [`Self::new`], but hints may reach `folders` in place of the working folder.
    ///
    /// The hints of a document without a path start from the first.
    pub fn with_reach(options: ValidatorOptions, folders: &[PathBuf]) -> Result<Validator, SchemaError> {
        Validator::build(options, folders, false)
    }

    /// Unpacks `bundle` into `folder`. Hints may reach only that and the folders in `allow`.
    ///
    /// The folder must stay for as long as the validator does, unless it [is self-contained](Self::is_self_contained).
    pub fn from_bundle(bundle: &Bundle, folder: &Path) -> Result<Validator, SchemaError> {
        let mut options = bundle.unpack(folder).map_err(|e| {
            Message::error(
                "schema.options",
                format!("cannot unpack the schemas into {}: {e}", folder.display()),
            )
        })?;
        let is_frozen = !options.may_add_schemas();
        options.grammar_cache = options.grammar_cache.max(is_frozen.into());
        Validator::build(options, &[folder.into()], is_frozen)
    }

    /// As [`Self::with_reach`], but blind to changes in the files that it has loaded, so that all the rows
    /// of a run are judged by the schema that its log names, and at one time.
    pub(crate) fn for_run(
        mut options: ValidatorOptions,
        folders: &[PathBuf],
    ) -> Result<Validator, SchemaError> {
        if !options.schematron.is_empty() {
            options.now.get_or_insert_with(|| jiff::Timestamp::now().to_string());
        }
        Validator::build(options, folders, true)
    }

    fn build(
        mut options: ValidatorOptions,
        folders: &[PathBuf],
        is_frozen: bool,
    ) -> Result<Validator, SchemaError> {
        if let Some(fault) = options.fault() {
            return Err(fault.into());
        }
        let roots = Roots::new(folders.iter().chain(&options.allow))
            .map_err(|e| Message::error("schema.options", format!("cannot allow the folder {e}")))?;
        // The process may change its working folder later.
        let here = std::env::current_dir().unwrap_or_default();
        options.rebase(&here);
        let home = folders.first().map_or_else(|| here.clone(), |first| here.join(first));
        let finder = Finder::new(options, roots, is_frozen)?;
        let named = (!finder.options.schema.is_empty()).then(|| compile_named(&finder)).transpose()?;
        let named = match finder.search().rules().as_ref().map(|compiled| &compiled.value.0) {
            Some(Ok(rules)) => Some(rules.info_with(named.as_ref())),
            Some(Err(messages)) => return Err(SchemaError { messages: messages.clone() }),
            None => named,
        };
        let (now, nameless) = (finder.options.time(), home.join("-"));
        Ok(Validator(Arc::new(Shared { finder, home, nameless, named, now })))
    }

    /// Judges one document. Whatever goes wrong, an unreadable file too, is told in the outcome.
    pub fn validate<'a>(&self, document: impl Into<Document<'a>>) -> Outcome {
        self.guarded(document.into(), None)
    }

    /// As [`Self::validate`], with `observer` looking on.
    ///
    /// It hears of default values and of messages only from the native engine, and only where a schema applies.
    #[doc(hidden)]
    pub fn validate_observed<'a>(
        &self,
        document: impl Into<Document<'a>>,
        observer: &mut dyn Observer,
    ) -> Outcome {
        self.guarded(document.into(), Some(observer))
    }

    /// Whether the document passes: see [`Outcome::is_ok`].
    pub fn is_valid<'a>(&self, document: impl Into<Document<'a>>) -> bool {
        self.validate(document).is_ok()
    }

    /// The options, with their paths made absolute.
    pub fn options(&self) -> &ValidatorOptions {
        &self.0.finder.options
    }

    /// The schema and the rules that the options name, as they were when the validator was built.
    pub fn schema(&self) -> Option<&Arc<SchemaInfo>> {
        self.0.named.as_ref()
    }

    /// Lets `look` see the components of the schema that the options name, if no hint can add to that.
    #[doc(hidden)]
    pub fn with_named_schema<T>(&self, look: impl FnOnce(&Schema) -> T) -> Option<T> {
        self.schema().filter(|_| !self.options().hints_in_force())?;
        let search = self.0.finder.search();
        let Plan::Compile(recipe, key) = &search.choose(Request::nowhere()).value.plan else { return None };
        search.grammar(recipe, key).value.0.as_ref().ok()?.schema().map(look)
    }

    /// Whether it will never look at a schema file again: it is from a bundle, follows no hints, and has
    /// no catalog or schema folder.
    pub fn is_self_contained(&self) -> bool {
        let opens_files = |rules: Arc<Watched<CompiledRules>>| {
            rules.value.0.as_ref().is_ok_and(|it| it.rules.reads_other_files)
        };
        self.0.finder.is_frozen && !self.0.finder.search().rules().is_some_and(opens_files)
    }

    pub fn cache_stats(&self) -> CacheStats {
        self.0.finder.stats()
    }

    /// Copies of the schemas, rules and catalogs that the options name, with options that need only those.
    pub fn bundle(&self) -> std::io::Result<Bundle> {
        let search = self.0.finder.search();
        let rules = search.rules();
        let files = rules.iter().flat_map(|compiled| &compiled.value.0).map(|usable| usable.files_to_pack());
        Bundle::new(self.options(), search.sources(), &files.collect::<std::io::Result<Vec<_>>>()?.concat())
    }

    fn guarded(&self, document: Document, observer: Option<&mut dyn Observer>) -> Outcome {
        // What a panic could leave half changed is the document's own, or behind a lock that tolerates it.
        catch_unwind(AssertUnwindSafe(|| self.judge(document, observer)))
            .unwrap_or_else(|panic| Outcome::refused(Message::from_panic(&*panic)))
    }

    fn judge(&self, document: Document, observer: Option<&mut dyn Observer>) -> Outcome {
        let Document { content, base, should_stop, start } = document;
        let options = self.options();
        let may_rewind = Cell::new(options.may_add_schemas() || options.engine == Engine::Libxml);
        let own_path = if let Content::Path(path) = content { Some(path) } else { None };
        let folder = base.or(own_path).filter(|_| options.hints_in_force()).and_then(Path::parent);
        let place = Place {
            folder: folder.unwrap_or(&self.0.home),
            is_allowed: own_path.is_some() && base.is_none(),
        };
        let judging =
            Judging::new(&self.0.finder, place, start, &may_rewind, observer.map(|observer| observer as _));
        let compiled = (!options.schematron.is_empty()).then(|| self.0.finder.search().rules()).flatten();
        let path = base.or(own_path).unwrap_or(&self.0.nameless);
        let rules = match compiled.as_ref().map(|compiled| &compiled.value.0) {
            Some(Ok(usable)) => Some(RuleCheck::new(usable, self.0.now, path)),
            Some(Err(messages)) => return not_loaded(messages),
            None => None,
        };
        let judge = |source: Source<'_>| judging.judge(source, rules);
        let opened;
        let mut file = match content {
            Content::Bytes(bytes) => return judge(Bytes::memory(bytes, false).until(should_stop)),
            Content::Text(text) => {
                return judge(Bytes::memory(text.as_bytes(), true).until(should_stop));
            }
            Content::Stream(stream) => {
                return judge(Bytes::stream(stream, &may_rewind).until(should_stop));
            }
            Content::Rewindable(bytes) => return judge(Bytes::Rewindable(bytes).until(should_stop)),
            Content::File(file) => file,
            Content::Path(path) => match File::open(path) {
                Ok(file) => {
                    opened = file;
                    &opened
                }
                Err(e) => {
                    return Outcome::refused(Message::fatal(
                        "row.unreadable",
                        format!("cannot open the file: {e}"),
                    ));
                }
            },
        };
        match may_rewind.get().then(|| file.stream_position()) {
            Some(Ok(start)) => judge(Bytes::Rewindable(&mut Tail { file, start }).until(should_stop)),
            _ => judge(Bytes::stream(&mut file, &may_rewind).until(should_stop)),
        }
    }
}

impl std::fmt::Debug for Validator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Validator").field("options", self.options()).finish_non_exhaustive()
    }
}

fn compile_named(finder: &Finder) -> Result<Arc<SchemaInfo>, SchemaError> {
    let search = finder.search();
    match &search.choose(Request::nowhere()).value.plan {
        Plan::Compile(recipe, key) => match &search.grammar(recipe, key).value.0 {
            Ok(schema) => Ok(schema.info.clone()),
            Err(failure) => Err(SchemaError { messages: failure.messages.clone() }),
        },
        Plan::Refuse((_, message)) => Err(message.clone().into()),
        Plan::WellFormedOnly => Ok(Arc::default()),
    }
}
