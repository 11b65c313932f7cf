//! A schema ready for use, by either engine, or the reasons why it is not.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "libxml")]
use super::libxml;
use super::{Outcome, SchemaInfo, ValidatorOptions, Verdict};
use crate::message::{Condition, Message, Position, visible};
use crate::resolve::{Found, Resolver, Stamps, Survey, display_path};
use crate::xml::Reader;
use crate::xsd::grammar::Grammar;
use crate::xsd::schema::{self, Loaded};
use crate::xsd::validate::{self, Findings, Settings, Stop};

pub(super) struct Compiled(pub Result<Usable, Failure>);

pub(super) struct Usable {
    pub info: Arc<SchemaInfo>,
    namespaces: Vec<String>,
    backend: Backend,
}

enum Backend {
    Native(Box<Grammar>),
    #[cfg(feature = "libxml")]
    Libxml(Arc<libxml::Schema>),
}

pub(super) struct Failure {
    main: PathBuf,
    pub messages: Vec<Message>,
}

/// How an engine's pass over a document ended.
pub(super) enum Pass {
    Judged(Outcome),
    /// The reader is at the start tag that calls for another schema.
    NeedsSchema,
    /// The document is well-formed, and libxml2 wants it from the start.
    #[cfg(feature = "libxml")]
    HandOver(Arc<libxml::Schema>),
}

impl Compiled {
    pub fn new(files: &[Found], mut resolver: Resolver, options: &ValidatorOptions) -> (Compiled, Stamps) {
        let compile = AssertUnwindSafe(|| compile(files, &mut resolver, options));
        // Caught here, a panic is cached like any other failure.
        let result = catch_unwind(compile).unwrap_or_else(|panic| Err(vec![Message::from_panic(&*panic)]));
        let main = || files.first().map(|file| file.path.clone()).unwrap_or_default();
        (
            Compiled(result.map_err(|messages| Failure { main: main(), messages })),
            resolver.into_trail().stamps,
        )
    }
}

fn compile(
    files: &[Found],
    resolver: &mut Resolver,
    options: &ValidatorOptions,
) -> Result<Usable, Vec<Message>> {
    let start = |file: &Found| resolver.start_at(&file.path, file.confined).map(|found| found.path);
    let roots: Vec<_> = files
        .iter()
        .map(start)
        .collect::<Result<_, _>>()
        .map_err(|cause| vec![super::choice::missing(&cause)])?;
    if files.iter().any(|file| file.confined) {
        let mut users = Survey::new(resolver, &options.limits);
        files.iter().filter(|file| !file.confined).for_each(|file| users.add(&file.path));
        let namespaces = users.finish().namespaces;
        resolver.reserve(namespaces);
    }
    #[cfg_attr(not(feature = "libxml"), allow(unused_mut))]
    let Loaded { schema, mut messages, files } =
        schema::load(&roots, resolver, options.level, options.xsd_version_in_force(), &options.limits);
    let built = match options.engine {
        #[cfg(feature = "libxml")]
        super::Engine::Libxml => libxml::Schema::compile(&roots, resolver, options, &mut messages)
            .map(|(schema, namespaces)| (Backend::Libxml(Arc::new(schema)), namespaces)),
        _ => schema.map(|schema| {
            let namespaces =
                schema.target_namespaces().iter().map(|&id| schema.names.uri(id).to_owned()).collect();
            (Backend::Native(Box::new(Grammar::new(schema))), namespaces)
        }),
    };
    match built {
        Some((backend, namespaces)) => {
            Ok(Usable { info: Arc::new(SchemaInfo { files, warnings: messages }), namespaces, backend })
        }
        None => Err(messages),
    }
}

impl Usable {
    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.iter().any(|covered| covered == namespace)
    }

    /// The components, which only the native engine has.
    pub fn schema(&self) -> Option<&schema::Schema> {
        match &self.backend {
            Backend::Native(grammar) => Some(grammar.schema()),
            #[cfg(feature = "libxml")]
            Backend::Libxml(_) => None,
        }
    }

    /// Reads on from the root's start tag.
    pub fn validate(&self, reader: &mut Reader, settings: Settings) -> Pass {
        match &self.backend {
            Backend::Native(grammar) => {
                let Settings { on_hints, on_wildcard, mut observer, .. } = settings;
                let (on_hints, on_wildcard) = (on_hints.map(|it| it as _), on_wildcard.map(|it| it as _));
                let settings =
                    Settings { on_hints, on_wildcard, observer: observer.as_deref_mut(), ..settings };
                let findings = validate::validate(reader, grammar, settings);
                observer.into_iter().for_each(|observer| observer.finish(grammar.schema()));
                conclude(findings)
            }
            #[cfg(feature = "libxml")]
            Backend::Libxml(schema) => {
                match super::plain::read_on(reader, settings.on_hints, settings.observer) {
                    Ok(false) => Pass::NeedsSchema,
                    Ok(true) => match reader.not_expanded().first() {
                        None => Pass::HandOver(schema.clone()),
                        Some(lacking) => Pass::Judged(Outcome::stopped(Message {
                            condition: Condition::Fatal,
                            ..lacking.clone()
                        })),
                    },
                    Err(fatal) => Pass::Judged(Outcome::stopped(*fatal)),
                }
            }
        }
    }
}

fn conclude(Findings { messages, omitted, stop }: Findings) -> Pass {
    let is_valid = omitted == 0 && messages.iter().all(|message| message.condition == Condition::Warning);
    let outcome = Outcome {
        omitted,
        ..Outcome::new(if is_valid { Verdict::Valid } else { Verdict::Invalid }, messages)
    };
    match stop {
        None => Pass::Judged(outcome),
        Some(Stop::Fatal(fatal)) => Pass::Judged(outcome.ended_by(*fatal)),
        Some(Stop::NeedsSchema) => Pass::NeedsSchema,
    }
}

impl Failure {
    /// The outcome of a document, with its root at `position`, that asks for this schema.
    pub fn outcome(&self, position: Position, max_messages: usize) -> Outcome {
        let text = format!("the schema {} does not load", visible(&display_path(&self.main)));
        let mut outcome = Outcome::refused(Message::error("schema.does-not-load", text).at(position));
        let mut errors = self.messages.iter().filter(|message| message.condition > Condition::Warning);
        // Even a malformed schema is no fatal fault of the document.
        let kept = errors
            .by_ref()
            .take(max_messages)
            .map(|it| Message { condition: Condition::Error, ..it.clone() });
        outcome.messages.extend(kept);
        outcome.omitted = errors.count() as u64;
        outcome
    }
}
