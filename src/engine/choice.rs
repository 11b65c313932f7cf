//! Which schema files a document is to be validated against.

use std::path::{Path, PathBuf};

use super::ValidatorOptions;
use super::hints::Hint;
use crate::message::{Id, Message, shown};
use crate::resolve::{Found, Outline, Resolver, Survey, Unresolved};

/// Where a document lies.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// As the caller spelled it; empty for the working folder.
    pub folder: &'a Path,
    /// Whether its hints may reach this folder even if it is not among the allowed ones.
    pub is_allowed: bool,
}

/// All that the choice depends on, besides the options and the files.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub place: Place<'a>,
    pub namespace: &'a str,
    pub element: &'a str,
    /// Those of the root first.
    pub hints: &'a [Hint<'a>],
    pub wanted: &'a [Wanted],
}

impl Request<'_> {
    /// The request of a document whose place and root do not count.
    pub fn nowhere() -> Self {
        let place = Place { folder: Path::new("/"), is_allowed: false };
        Request { place, namespace: "", element: "", hints: &[], wanted: &[] }
    }
}

/// The user's schema for a namespace that a wildcard has met.
pub(super) struct Wanted {
    pub namespace: String,
    pub file: Found,
}

/// The files to compile together.
pub(super) struct Recipe {
    pub files: Vec<Found>,
    /// The document's folder, where that lets confined files reach more than the allowed folders.
    pub own_folder: Option<PathBuf>,
}

/// A message, and the index of the hint that it is about.
pub(super) type Note = (Option<usize>, Message);

pub(super) enum Decision {
    Compile(Vec<Found>),
    /// The document names no schema, and the user knows none for it.
    Unnamed(Box<Message>),
    Refuse(Box<Note>),
}

pub(super) struct Chooser<'a> {
    options: &'a ValidatorOptions,
    resolver: &'a Resolver,
    /// The document's, canonical.
    folder: &'a Path,
    survey: Survey<'a>,
    files: Vec<Found>,
    warnings: Vec<Note>,
}

impl<'a> Chooser<'a> {
    pub fn new(options: &'a ValidatorOptions, resolver: &'a Resolver, folder: &'a Path) -> Self {
        let survey = Survey::new(resolver, &options.limits);
        Chooser { options, resolver, folder, survey, files: Vec::new(), warnings: Vec::new() }
    }

    /// The decision, and the warnings that go with it.
    pub fn choose(mut self, request: Request) -> (Decision, Vec<Note>) {
        match self.gather(request) {
            Ok(()) => (Decision::Compile(self.files), self.warnings),
            Err(decision) => (decision, Vec::new()),
        }
    }

    fn gather(&mut self, request: Request) -> Result<(), Decision> {
        for path in &self.options.schema {
            let found = self.resolver.start_at_all(path);
            let found = found.map_err(|cause| Decision::Refuse((None, missing(&cause)).into()))?;
            found.into_iter().for_each(|file| self.take(file));
        }
        let used = if self.files.is_empty() { self.take_main(request)? } else { None };
        let leading = self.files.len();
        let mut first_failure = None;
        for (index, hint) in request.hints.iter().enumerate().filter(|(index, _)| Some(*index) != used) {
            let Err(cause) = self.take_further(index, hint) else { continue };
            if cause.is_forbidden() {
                return Err(self.refusal(Some(index), &cause));
            }
            self.warnings.push((Some(index), unused(hint, &cause)));
            first_failure = first_failure.or(Some((index, cause)));
        }
        let mut taken = Vec::new();
        for Wanted { namespace, file } in request.wanted {
            // One that was taken before it may import the namespace from another copy.
            if taken.contains(&namespace) || !self.survey.covers(namespace) {
                taken.push(namespace);
                self.take(file.clone());
            }
        }
        // So that the order of the hints does not make two grammars of one.
        self.files[leading..].sort();
        match first_failure {
            _ if !self.files.is_empty() => Ok(()),
            Some((index, cause)) => Err(self.refusal(Some(index), &cause)),
            None => Err(Decision::Unnamed(self.unnamed(request).into())),
        }
    }

    fn take(&mut self, found: Found) {
        if !self.files.iter().any(|file| file.path == found.path) {
            self.survey.add(&found.path);
            self.files.push(found);
        }
    }

    /// Takes the schema for the root's namespace, and returns the index of the hint that named it.
    fn take_main(&mut self, request: Request) -> Result<Option<usize>, Decision> {
        let locate = |location| {
            self.resolver.locate_hint(location, request.namespace, Some(request.element), self.folder)
        };
        let mut refusal = None;
        for (index, hint) in
            request.hints.iter().enumerate().filter(|(_, it)| it.namespace == request.namespace)
        {
            match locate(Some(&hint.location)) {
                Ok(found) => {
                    self.take_hinted(index, hint, found);
                    return Ok(Some(index));
                }
                Err(cause) => refusal = refusal.or_else(|| Some(self.refusal(Some(index), &cause))),
            }
        }
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        match locate(None) {
            Ok(found) => self.take(found),
            Err(cause) if cause.is_absent() => {}
            Err(cause) => return Err(self.refusal(None, &cause)),
        }
        Ok(None)
    }

    /// Takes the schema that `hint` names, unless its namespace has one.
    fn take_further(&mut self, index: usize, hint: &Hint) -> Result<(), Unresolved> {
        if hint.is_built_in() || self.survey.covers(&hint.namespace) {
            return Ok(());
        }
        let found = self.resolver.locate_hint(Some(&hint.location), &hint.namespace, None, self.folder)?;
        // The hint's word for the namespace is not enough: the file could add to one that the user supplies.
        let outline = Outline::read(&found.path, &self.options.limits);
        if outline.is_none_or(|outline| !self.survey.covers(&outline.namespace)) {
            self.take_hinted(index, hint, found);
        }
        Ok(())
    }

    fn take_hinted(&mut self, index: usize, hint: &Hint, found: Found) {
        self.take(found);
        if hint.is_lone {
            let location = shown(&hint.location);
            let better = match &*hint.namespace {
                "" => format!("xsi:noNamespaceSchemaLocation=\"{location}\""),
                namespace => format!("xsi:schemaLocation=\"{} {location}\"", shown(namespace)),
            };
            let text =
                format!("xsi:schemaLocation takes pairs of a namespace and a location; write {better}");
            let warning =
                Message::warning("schema.lone-location", text).found(&hint.location).expected(better);
            self.warnings.push((Some(index), warning));
        }
    }

    fn refusal(&self, hint: Option<usize>, cause: &Unresolved) -> Decision {
        Decision::Refuse((hint, refusal(self.options, "the document", cause)).into())
    }

    fn unnamed(&self, request: Request) -> Message {
        let root = match request.namespace {
            "" => format!("its root `{}`", shown(request.element)),
            namespace => {
                format!("its root `{}` in the namespace `{}`", shown(request.element), shown(namespace))
            }
        };
        let text = if self.options.schema_dir.is_some() || !self.options.catalog.is_empty() {
            format!(
                "the document names no schema, and --schema-dir and --catalog have none for {root}; add one, or pass --schema FILE"
            )
        } else {
            format!(
                "the document names no schema for {root}; pass --schema FILE, --schema-dir DIR or --catalog FILE"
            )
        };
        Message::error(
            Id::NoSchema.as_str(),
            text + ", or --schema-optional to check only that it is well-formed",
        )
    }
}

/// The error for finding no schema for `what`.
pub(super) fn refusal(options: &ValidatorOptions, what: &str, cause: &Unresolved) -> Message {
    let (id, advice) = if cause.is_forbidden() {
        ("schema.outside", ", or name the schema with --schema FILE")
    } else if cause.is_ambiguous() {
        ("schema.several-fit", "; name one with --schema FILE, or narrow --schema-dir")
    } else if options.schema_dir.is_some() {
        ("schema.not-found", "; add the schema there, or name it with --schema FILE")
    } else if cause.has_advice() {
        ("schema.not-found", ", or name the schema with --schema FILE")
    } else {
        ("schema.not-found", "; pass --schema FILE, or --schema-dir with the folder that holds it")
    };
    Message::error(id, format!("no schema for {what}: {cause}{advice}"))
}

/// The error for a file that compilation was to start from.
pub(super) fn missing(cause: &Unresolved) -> Message {
    Message::error("schema.not-found", format!("the schema {cause}"))
}

/// The warning for a hint that validation goes on without.
pub(super) fn unused(hint: &Hint, cause: &Unresolved) -> Message {
    let what = match &*hint.namespace {
        "" => "elements in no namespace".to_owned(),
        namespace => format!("the namespace `{}`", shown(namespace)),
    };
    Message::warning("schema.hint-unused", format!("validating without a schema for {what}: {cause}"))
        .found(&hint.location)
}
