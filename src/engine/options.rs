//! Every option that bears on the judging of one document.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::limits::Limits;
use crate::message::Message;
use crate::options;
use crate::xml::chars::is_ncname;
use crate::xpath::Moment;
use crate::xsd::schema::{Level, XsdVersion};

const GRAMMAR_CACHE: usize = 32;
const MAX_MESSAGES: usize = 100;

/// What validates a document once it is known to be well-formed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "pipeline", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// xmlgate's own: streaming, and the more exact
    #[default]
    Native,
    /// libxml2, to match a partner's verdicts; needs the cargo feature `libxml`
    Libxml,
}

/// How a [`Validator`](super::Validator) finds schemas and judges documents.
///
/// Each field is also a flag, a job-file key and a Python argument. By default, each document's
/// `xsi:schemaLocation` or `xsi:noNamespaceSchemaLocation` names its schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "pipeline", derive(clap::Args))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(feature = "pipeline", command(next_help_heading = "Schema", about = None, long_about = None))]
pub struct ValidatorOptions {
    /// Validate against this schema, and ignore the documents' own hints; several are compiled together
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "FILE"))]
    #[serde(deserialize_with = "options::paths")]
    pub schema: Vec<PathBuf>,
    /// With --schema: let hints add the namespaces that it does not cover
    #[cfg_attr(feature = "pipeline", arg(long))]
    pub follow_hints: bool,
    /// Look for schemas only here: by the hint's file name, else by the root's namespace
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "DIR"))]
    #[serde(deserialize_with = "options::path", skip_serializing_if = "Option::is_none")]
    pub schema_dir: Option<PathBuf>,
    /// An OASIS XML catalog that maps locations and namespaces to local files; repeatable
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "FILE"))]
    #[serde(deserialize_with = "options::paths")]
    pub catalog: Vec<PathBuf>,
    /// The root element to insist on, as `name` or `{namespace}name`
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    /// Check a document that names no schema for well-formedness only, and let it pass
    #[cfg_attr(feature = "pipeline", arg(long))]
    pub schema_optional: bool,
    /// Check every document for well-formedness only
    #[cfg_attr(feature = "pipeline", arg(long))]
    pub well_formed_only: bool,
    /// One more folder that hints and path cells may reach; repeatable
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "DIR"))]
    #[serde(deserialize_with = "options::paths")]
    pub allow: Vec<PathBuf>,
    /// How thoroughly the schema itself is checked
    #[cfg_attr(feature = "pipeline", arg(long, value_enum, ignore_case = true, default_value_t))]
    pub level: Level,
    /// The version of XML Schema that the schema is read as
    #[cfg_attr(
        feature = "pipeline",
        arg(long, value_name = "VERSION", value_enum, ignore_case = true, default_value_t)
    )]
    pub xsd_version: XsdVersion,
    /// Apply these ISO Schematron rules, after the XSD if an option names or finds one; repeatable
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "FILE"))]
    #[serde(deserialize_with = "options::paths")]
    pub schematron: Vec<PathBuf>,
    /// The phase of the rules to apply [default: their defaultPhase, else all patterns]
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// What the rules take for the current time, such as 2027-01-04T17:30:00Z [default: the run's start]
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "TIME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<String>,
    /// Take a rule's report as information, unless its flag or role names a level
    #[cfg_attr(feature = "pipeline", arg(long))]
    pub informational_reports: bool,
    /// What validates the documents
    #[cfg_attr(feature = "pipeline", arg(long, value_enum, ignore_case = true, default_value_t))]
    pub engine: Engine,
    /// How many compiled schemas to keep; 0 turns caching off
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "N", default_value_t = GRAMMAR_CACHE))]
    pub grammar_cache: usize,
    /// How many of a document's messages to keep; the rest are counted
    #[cfg_attr(feature = "pipeline", arg(long, value_name = "N", default_value_t = MAX_MESSAGES))]
    pub max_messages: usize,
    #[cfg_attr(feature = "pipeline", command(flatten))]
    pub limits: Limits,
}

impl Default for ValidatorOptions {
    fn default() -> Self {
        ValidatorOptions {
            schema: Vec::new(),
            follow_hints: false,
            schema_dir: None,
            catalog: Vec::new(),
            root: None,
            schema_optional: false,
            well_formed_only: false,
            allow: Vec::new(),
            level: Level::default(),
            xsd_version: XsdVersion::default(),
            schematron: Vec::new(),
            phase: None,
            now: None,
            informational_reports: false,
            engine: Engine::default(),
            grammar_cache: GRAMMAR_CACHE,
            max_messages: MAX_MESSAGES,
            limits: Limits::default(),
        }
    }
}

impl ValidatorOptions {
    /// Makes each relative path start from `folder`, as those in a job file do.
    pub fn rebase(&mut self, folder: &Path) {
        let paths = self.schema.iter_mut().chain(&mut self.schema_dir).chain(&mut self.catalog);
        for path in paths.chain(&mut self.schematron).chain(&mut self.allow) {
            *path = folder.join(&path);
        }
    }

    /// Whether an XSD is looked for. With rules, that takes an option that names or finds one.
    pub(crate) fn applies_xsd(&self) -> bool {
        let is_asked_for = !self.schema.is_empty()
            || self.follow_hints
            || self.schema_dir.is_some()
            || !self.catalog.is_empty();
        !self.well_formed_only && (self.schematron.is_empty() || is_asked_for)
    }

    /// The time that `now` gives. A date alone is its midnight, and without an offset a time is in UTC.
    pub(super) fn time(&self) -> Option<Moment> {
        let pieces = jiff::fmt::temporal::Pieces::parse(self.now.as_deref()?.trim()).ok()?;
        let offset = pieces.to_numeric_offset().unwrap_or(jiff::tz::Offset::UTC);
        let time = offset.to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default())).ok()?;
        Moment::from_unix(time.as_nanosecond()).ok()?.in_zone(Some((offset.seconds() / 60) as i16)).ok()
    }

    /// Whether a document's own hints count.
    pub(super) fn hints_in_force(&self) -> bool {
        self.applies_xsd() && (self.schema.is_empty() || self.follow_hints)
    }

    /// The version that schemas are read as. libxml2 knows only XSD 1.0.
    pub(super) fn xsd_version_in_force(&self) -> XsdVersion {
        if self.engine == Engine::Libxml { XsdVersion::V1_0 } else { self.xsd_version }
    }

    /// The namespace, if one is given, and the local name that `root` asks for.
    pub(super) fn root_name(&self) -> Option<(Option<&str>, &str)> {
        let root = self.root.as_deref()?;
        let qualified = root.strip_prefix('{').and_then(|rest| rest.rsplit_once('}'));
        Some(qualified.map_or((None, root), |(namespace, local)| (Some(namespace), local)))
    }

    /// The first thing that makes no sense, if any.
    pub(super) fn fault(&self) -> Option<Message> {
        let text = if self.well_formed_only && (!self.schema.is_empty() || self.schema_dir.is_some()) {
            "--well-formed-only applies no schema, so it cannot go with --schema or --schema-dir"
        } else if self.well_formed_only && !self.schematron.is_empty() {
            "--well-formed-only applies no rules, so it cannot go with --schematron"
        } else if self.phase.is_some() && self.schematron.is_empty() {
            "--phase picks a phase of the rules, so it needs --schematron"
        } else if self.now.is_some() && self.time().is_none() {
            "--now takes a time such as 2027-01-04T17:30:00Z or 2027-01-04T18:30:00+01:00, or a date such as 2027-01-04"
        } else if self.root_name().is_some_and(|(_, local)| !is_ncname(local)) {
            "--root takes `name` or `{namespace}name`, without a prefix: prefixes differ between documents"
        } else if self.max_messages == 0 {
            "--max-messages must be 1 or more, so that a reject can say why"
        } else if self.engine == Engine::Libxml && self.xsd_version == XsdVersion::V1_1 {
            "libxml2 has no XSD 1.1, so --engine libxml cannot go with --xsd-version 1.1"
        } else if self.engine == Engine::Libxml && !cfg!(feature = "libxml") {
            "this build has no libxml engine; install libclang and libxml2's headers \
             (libclang-dev, libxml2-dev) and build with `--features libxml`"
        } else {
            return None;
        };
        Some(Message::error("schema.options", text))
    }
}
