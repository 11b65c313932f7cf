//! The part of a validate stage that all threads share.

use std::io;

use super::cases::Cases;
use super::options::ValidateOptions;
use crate::engine::{Document, Engine, Outcome, Validator, ValidatorOptions, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::records::{RecordOptions, Request, Surveyed, check_paths, survey};
use crate::rows::{Column, Failure, Reading, Row, Value};
use crate::stage::Mapping;
use crate::stage::kind::Setting;

/// Judges each row's document with a [`Validator`].
pub struct Validate {
    pub(super) validator: Validator,
    pub(super) records: RecordOptions,
    mapping: Mapping,
    /// Whether a later stage cuts the documents. This one's fields are then those of a whole file.
    pub(super) is_before_cut: bool,
    /// If it has these, it only chooses among them, and each is a stage that judges its own documents.
    pub(super) cases: Option<Cases>,
}

impl Validate {
    pub(in crate::stage) fn new(options: &ValidateOptions, setting: &Setting) -> Result<Validate, Failure> {
        let (records, &Setting { mapping, is_before_cut, .. }) = (options.records.clone(), setting);
        if !options.cases.is_empty() {
            let unused = ValidatorOptions { well_formed_only: true, ..ValidatorOptions::default() };
            let (validator, cases) = (Validator::new(unused)?, Some(Cases::new(options, setting)?));
            return Ok(Validate { validator, records, mapping, is_before_cut, cases });
        }
        if options.validator.engine == Engine::Libxml && !records.is_plain() {
            let text = "--engine libxml cannot go with --record, --field or --fill-defaults, which need the native engine";
            return Err(Failure::setup("run.options", text));
        }
        let mut names = foldhash::HashSet::default();
        if let Some(field) = records.field.iter().find(|field| !names.insert(&field.name)) {
            return Err(Failure::setup(
                "run.columns",
                format!("--field names the column `{}` twice", field.name),
            ));
        }
        let validator = Validator::for_run(options.validator.clone(), setting.folders)?;
        let record = setting.record.or(records.record.as_ref());
        if (records.record.is_some() || !records.field.is_empty()) && !setting.has_unknown_records {
            let check = |schema: &_| check_paths(schema, record, &records.field, setting.record.is_some());
            validator
                .with_named_schema(check)
                .transpose()
                .map_err(|why| Failure::setup("record.path", why))?;
        }
        Ok(Validate { validator, records, mapping, is_before_cut, cases: None })
    }

    pub(in crate::stage) fn cuts(&self) -> bool {
        self.records.record.is_some()
    }

    /// Whether it makes new documents, for which it reads a file more than once.
    pub(in crate::stage) fn rewrites(&self) -> bool {
        self.cuts() || self.records.fill_defaults
    }

    /// The validator, if its schemas can give the documents default values.
    pub(in crate::stage) fn defaults(&self) -> Option<&Validator> {
        let options = self.validator.options();
        (options.engine == Engine::Native && !options.well_formed_only).then_some(&self.validator)
    }

    /// The place of the row's case if the stage has cases, or the outcome of a row that is of none.
    pub(super) fn choose(&self, row: &Row, reading: &Reading) -> Result<Option<usize>, Outcome> {
        self.cases.as_ref().map(|cases| cases.choose(row, reading)).transpose()
    }

    /// The stage that judges the documents of a [chosen](Self::choose) case.
    pub(super) fn of_case(&self, case: Option<usize>) -> &Validate {
        self.cases.as_ref().zip(case).map_or(self, |(cases, place)| &cases.all[place].stage)
    }

    /// The columns that it adds.
    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        let own =
            self.records.field.iter().filter(|_| self.cases.is_none()).map(|field| Column::new(&field.name));
        own.chain(self.cases.iter().flat_map(|cases| cases.columns.clone()))
    }

    /// The values for its columns, from those of the fields of `case`.
    pub(super) fn values(
        &self,
        case: Option<usize>,
        mut fields: impl Iterator<Item = Value>,
    ) -> impl Iterator<Item = Value> {
        let of_cases = self.cases.as_ref().map(|cases| cases.values(case, &mut fields));
        of_cases.into_iter().flatten().chain(fields)
    }

    /// What to note about a document that is not cut.
    pub(super) fn request(&self) -> Request<'_> {
        Request {
            fields: &self.records.field,
            fills_defaults: self.records.fill_defaults,
            ..Request::default()
        }
    }

    pub(super) fn survey(&self, document: Document, request: Request) -> Result<Surveyed, Failure> {
        survey(&self.validator, document, request).map_err(not_noted)
    }

    /// Surveys the row's document. The inner error is the outcome of one that cannot be opened.
    pub(super) fn survey_row(
        &self,
        row: &Row,
        request: Request,
        reading: &Reading,
    ) -> Result<Result<Surveyed, Outcome>, Failure> {
        match row.open_document(reading, |document| self.survey(document, request)) {
            Ok(surveyed) => surveyed.map(Ok),
            Err(fault) => Ok(Err(Outcome::refused(*fault))),
        }
    }

    pub(super) fn rejects_for(&self, message: &Message) -> bool {
        self.mapping.level(message.condition, false) >= Level::Reject
    }

    pub(super) fn passes(&self, outcome: &Outcome) -> bool {
        outcome.verdict != Verdict::Refused && !outcome.all_messages().any(|it| self.rejects_for(it))
    }
}

impl From<Validator> for Validate {
    fn from(validator: Validator) -> Validate {
        Validate {
            validator,
            records: RecordOptions::default(),
            mapping: Mapping::default(),
            is_before_cut: false,
            cases: None,
        }
    }
}

/// The failure of the temporary file that holds a pass's notes.
pub(super) fn not_noted(cause: io::Error) -> Failure {
    Failure::not_written(&std::env::temp_dir(), cause)
}
