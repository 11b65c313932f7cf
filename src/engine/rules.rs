//! The validator's Schematron: loading it, and adding its findings to a document's outcome.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Outcome, SchemaInfo, ValidatorOptions, Verdict};
use crate::limits::Limits;
use crate::message::{Condition, Message, shown};
use crate::resolve::{Resolver, Roots, Stamps, Uri};
use crate::schematron::{self, Finding, Host, LoadOptions, Rules, RunOptions, Workspace};
use crate::xml::Reader;
use crate::xml::dom::{Dom, Vocabulary};
use crate::xpath::{self, Documents, Moment};
use crate::xsd::validate::Observer;

/// All the rule sets that the options name, ready for use, or the reasons why they are not.
pub(super) struct CompiledRules(pub Result<UsableRules, Vec<Message>>);

pub(super) struct UsableRules {
    pub rules: Rules,
    pub info: Arc<SchemaInfo>,
    /// Those of the named rule sets.
    folders: Vec<PathBuf>,
    library: Library,
    /// Some XSDs that were applied lately, each with its files and warnings and ours together.
    combined: Mutex<Vec<(Arc<SchemaInfo>, Arc<SchemaInfo>)>>,
}

/// The documents that an address from a document may reach.
struct Library {
    roots: Roots,
    limits: Limits,
}

impl Host for Resolver {
    fn locate(&self, location: &str, base: &Path) -> Result<PathBuf, String> {
        Resolver::locate(self, Some(location), None, base).map_err(|unresolved| unresolved.for_rules())
    }
}

impl Documents for Library {
    fn open(&self, address: &str, vocabulary: &Arc<Vocabulary>) -> xpath::Result<Dom> {
        let opened = match Uri::parse(address).and_then(|uri| uri.path()) {
            Some(path) => self.roots.admit(&path).map_err(|unresolved| unresolved.for_rules()),
            None => Err(format!("`{}` is not a local file, and rules open no connection", shown(address))),
        };
        let read = opened.and_then(|path| schematron::read_document(&path, vocabulary, &self.limits));
        read.map_err(|why| xpath::Error::new("FODC0002", why))
    }
}

impl CompiledRules {
    pub fn new(resolver: Resolver, options: &ValidatorOptions) -> (CompiledRules, Stamps) {
        // Caught here, a panic is cached like any other failure.
        let result = catch_unwind(AssertUnwindSafe(|| compile(&resolver, options)))
            .unwrap_or_else(|panic| Err(vec![Message::from_panic(&*panic)]));
        (CompiledRules(result), resolver.into_trail().stamps)
    }
}

fn compile(resolver: &Resolver, options: &ValidatorOptions) -> Result<UsableRules, Vec<Message>> {
    let fault = |text: String| vec![Message::error("sch.rules", format!("the rules cannot be read: {text}"))];
    let mut paths = Vec::new();
    for named in &options.schematron {
        let path = resolver.start_at(named, false).map_err(|cause| fault(cause.for_rules()))?.path;
        paths.extend((!paths.contains(&path)).then_some(path));
    }
    let folders: Vec<_> = paths.iter().filter_map(|path| Some(path.parent()?.to_owned())).collect();
    let library = Library {
        roots: Roots::new(folders.iter().chain(&options.allow)).map_err(|e| fault(e.to_string()))?,
        limits: options.limits,
    };
    let load_options = LoadOptions {
        limits: options.limits,
        phase: options.phase.as_deref(),
        is_strict: options.level == super::Level::Strict,
        has_informational_reports: options.informational_reports,
    };
    let schematron::Loaded { rules, messages } = schematron::load(&paths, resolver, &load_options);
    let Some(rules) = rules else { return Err(messages) };
    let info = Arc::new(SchemaInfo { files: rules.files.clone(), warnings: messages });
    Ok(UsableRules { rules, info, folders, library, combined: Mutex::default() })
}

/// The outcome of a document whose rules have stopped loading since the validator was built.
pub(super) fn not_loaded(messages: &[Message]) -> Outcome {
    let mut outcome = Outcome::refused(Message::error("schema.does-not-load", "the rules do not load"));
    let errors = messages.iter().filter(|message| message.condition >= Condition::Error);
    outcome.messages.extend(errors.map(|it| Message { condition: Condition::Error, ..it.clone() }));
    outcome
}

impl UsableRules {
    /// The files that were read and, if the rules compute addresses, the XML files in their folders.
    pub fn files_to_pack(&self) -> io::Result<Vec<PathBuf>> {
        const MOST_BYTES: u64 = 256 << 20;
        let (mut files, mut size) = (self.rules.files.clone(), 0);
        for folder in self.folders.iter().filter(|_| self.rules.reads_other_files) {
            for entry in walkdir::WalkDir::new(folder) {
                let entry = entry?;
                if entry.file_type().is_file()
                    && entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"))
                {
                    size += entry.metadata()?.len();
                    files.push(entry.into_path());
                }
                if size > MOST_BYTES {
                    let text = "the rules may open any XML file in their folder, and those are too large to copy; give the rules a folder of their own";
                    return Err(io::Error::other(format!("{}: {text}", folder.display())));
                }
            }
        }
        Ok(files)
    }

    /// The files and warnings of `xsd`, and then those of the rules.
    pub fn info_with(&self, xsd: Option<&Arc<SchemaInfo>>) -> Arc<SchemaInfo> {
        const MOST_KEPT: usize = 32;
        let Some(xsd) = xsd else { return self.info.clone() };
        let mut combined = self.combined.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, both)) = combined.iter().find(|(known, _)| Arc::ptr_eq(known, xsd)) {
            return both.clone();
        }
        let both = Arc::new(SchemaInfo {
            files: [&xsd.files[..], &self.info.files].concat(),
            warnings: [&xsd.warnings[..], &self.info.warnings].concat(),
        });
        combined.truncate(MOST_KEPT);
        combined.insert(0, (xsd.clone(), both.clone()));
        both
    }
}

/// The rules' part in the judging of one document. Its tree is built while the XSD's pass reads it.
pub(super) struct RuleCheck<'a> {
    usable: &'a UsableRules,
    work: Workspace,
    now: Option<Moment>,
    /// The path that the document is taken to have.
    path: &'a Path,
    /// An entity without whose text the tree is not the document.
    lacking: Option<Message>,
}

impl<'a> RuleCheck<'a> {
    pub fn new(usable: &'a UsableRules, now: Option<Moment>, path: &'a Path) -> Self {
        RuleCheck { usable, work: usable.rules.workspace(), now, path, lacking: None }
    }

    /// Runs `read`, and keeps the tree of what it reads.
    pub fn record<T>(&mut self, reader: &mut Reader, read: impl FnOnce(&mut Reader) -> T) -> T {
        self.work.dom.take().into_iter().for_each(|dom| reader.record(dom));
        let result = read(reader);
        self.work.dom = reader.take_recording();
        self.lacking = reader.not_expanded().first().cloned();
        result
    }

    /// Adds the rules' findings to the outcome of the XSD's pass.
    pub fn conclude(
        mut self,
        mut outcome: Outcome,
        options: &ValidatorOptions,
        observer: Option<&mut (dyn Observer + '_)>,
    ) -> Outcome {
        // One invalid record must not spare the others their rules.
        let has_parts =
            outcome.verdict == Verdict::Invalid && observer.as_ref().is_some_and(|it| it.judges_parts());
        let has_xsd = outcome.schema.is_some();
        outcome.schema = Some(self.usable.info_with(outcome.schema.as_ref()));
        if outcome.is_ok() || (has_parts && has_xsd) {
            match self.lacking.take() {
                Some(lacking) => {
                    outcome = Outcome::stopped(Message { condition: Condition::Fatal, ..lacking })
                }
                None => self.apply(&mut outcome, has_xsd, options, observer),
            }
        }
        self.work.put_back();
        outcome
    }

    fn apply(
        &mut self,
        outcome: &mut Outcome,
        has_xsd: bool,
        options: &ValidatorOptions,
        observer: Option<&mut (dyn Observer + '_)>,
    ) {
        let UsableRules { rules, library, .. } = self.usable;
        if let Some(dom) = self.work.dom.as_mut().filter(|_| rules.needs_address) {
            dom.uri = std::path::absolute(self.path)
                .ok()
                .and_then(|path| Uri::of_file(&path))
                .map(|uri| uri.to_string());
        }
        let unchecked_depth = observer.as_ref().map_or(0, |observer| observer.unchecked_depth());
        let mut tell =
            observer.map(|observer| move |it: &Finding| observer.message(&it.message, it.offset, it.depth));
        let run_options = RunOptions {
            limits: options.limits,
            now: self.now,
            max_messages: options.max_messages,
            documents: library,
            unchecked_depth,
            on_finding: tell.as_mut().map(|tell| tell as _),
        };
        let judgement = rules.judge(&mut self.work, run_options);
        outcome.messages.extend(judgement.messages);
        outcome.omitted += judgement.omitted;
        if let Some(refusal) = judgement.refusal {
            outcome.verdict = Verdict::Refused;
            outcome.messages.push(refusal);
        } else if judgement.has_errors {
            outcome.verdict = Verdict::Invalid;
        } else if !judgement.has_fired && unchecked_depth == 0 {
            self.tell_no_rule_fired(outcome, has_xsd, options);
        } else if outcome.verdict == Verdict::WellFormed {
            outcome.verdict = Verdict::Valid;
        }
    }

    /// Rules for another kind of document find nothing wrong, which must not pass for a verdict.
    fn tell_no_rule_fired(&self, outcome: &mut Outcome, has_xsd: bool, options: &ValidatorOptions) {
        let Some(root) = self.work.dom.as_ref().and_then(|dom| dom.root().child_elements().next()) else {
            return;
        };
        let namespace = match root.name().namespace {
            "" => "in no namespace".to_owned(),
            namespace => format!("in the namespace {}", shown(namespace)),
        };
        let text = format!(
            "no rule applies to anything in this document, whose root is {} {namespace}",
            shown(root.name().local)
        );
        let mut message = Message::warning("sch.no-rule-fired", text);
        message.position = root.place().map(|place| place.position);
        if !has_xsd && options.schema_optional {
            return;
        }
        if !has_xsd {
            (outcome.verdict, message.condition) = (Verdict::Refused, Condition::Error);
            message.text.push_str("; --schema-optional lets such a document pass");
        }
        outcome.messages.push(message);
    }
}
