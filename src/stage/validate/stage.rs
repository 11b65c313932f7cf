//! The part of a validate stage that all threads share.

use std::io;

use super::cases::{Cases, columns_of, in_case};
use super::options::{CaseOptions, ValidateOptions};
use crate::columns::encoding::{Encoded, decode};
use crate::engine::{Document, Engine, Outcome, Validator, ValidatorOptions, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::records::{FieldSet, RecordOptions, RecordPath, Request, Surveyed, Values, check_paths, survey};
use crate::rows::{Column, Failure, FailureKind, Reading, Row, Value};
use crate::stage::Mapping;
use crate::stage::kind::Setting;

/// Judges each row's document with a [`Validator`].
pub struct Validate {
    pub(super) validator: Validator,
    pub(super) records: RecordOptions,
    pub(super) fields: FieldSet,
    mapping: Mapping,
    /// Whether a later stage cuts the documents. This one's fields are then those of a whole file.
    pub(super) is_before_cut: bool,
    /// If it has these, it only chooses which of the stages beside them judges each document.
    pub(super) cases: Option<(Cases, Vec<Validate>)>,
}

impl Validate {
    pub(in crate::stage) fn new(options: &ValidateOptions, setting: &Setting) -> Result<Validate, Failure> {
        let records = options.records.clone();
        if !options.cases.is_empty() {
            let stage = |case: &CaseOptions| {
                Validate::new(&case.options, setting).map_err(|it| in_case(&case.name, it))
            };
            let mut stages = options.cases.iter().map(stage).collect::<Result<Vec<_>, _>>()?;
            let cases = Cases::new(options, stages.iter_mut().map(|stage| &mut stage.fields).collect())?;
            let unused = ValidatorOptions { well_formed_only: true, ..ValidatorOptions::default() };
            let &Setting { mapping, is_before_cut, .. } = setting;
            return Ok(Validate {
                records,
                mapping,
                is_before_cut,
                cases: Some((cases, stages)),
                ..Validator::new(unused)?.into()
            });
        }
        Validate::with(Validator::for_run(options.validator.clone(), setting.folders)?, records, setting)
    }

    pub(in crate::stage) fn with(
        validator: Validator,
        records: RecordOptions,
        setting: &Setting,
    ) -> Result<Validate, Failure> {
        let &Setting { mapping, is_before_cut, .. } = setting;
        if validator.options().engine == Engine::Libxml && !records.is_plain() {
            let text = "--engine libxml cannot go with --record, --field or --fill-defaults, which need the native engine";
            return Err(Failure::setup("run.options", text));
        }
        if is_before_cut && records.types.all_fields {
            let text = "`all-fields` belongs in the stage that names the record, or in one after that";
            return Err(Failure::setup("run.options", text));
        }
        let record = setting.record.or(records.record.as_ref());
        if (records.record.is_some() || !records.field.is_empty()) && !setting.has_unknown_records {
            let check = |schema: &_| check_paths(schema, record, &records.field, setting.record.is_some());
            validator
                .with_named_schema(check)
                .transpose()
                .map_err(|why| Failure::setup("record.path", why))?;
        }
        let fields = field_set(&validator, &records, record, setting)?;
        Ok(Validate { validator, records, fields, mapping, is_before_cut, cases: None })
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
        self.cases.as_ref().map(|(cases, _)| cases.choose(row, reading)).transpose()
    }

    /// The stage that judges the documents of a [chosen](Self::choose) case.
    pub(super) fn of_case(&self, case: Option<usize>) -> &Validate {
        self.cases.as_ref().zip(case).map_or(self, |((_, stages), place)| &stages[place])
    }

    /// The columns that it adds.
    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        columns_of(&self.fields).chain(self.cases.iter().flat_map(|(cases, _)| cases.columns.clone()))
    }

    /// The cells for its columns, from the values of the fields of `case`.
    pub(super) fn cells(&self, case: Option<usize>, values: &Values) -> impl Iterator<Item = Value> {
        let set = &self.of_case(case).fields;
        let cell = move |(at, value): (usize, &[u8])| match decode(value) {
            _ if set.is_typed(at) => Value::Typed(set.columns[at].clone(), value.into()),
            Encoded::Text(text) => text.into(),
            _ => Value::Null,
        };
        self.in_columns(case, values.iter().enumerate().map(cell))
    }

    /// Puts the cells of the fields of `case` in the order of its own columns.
    pub(super) fn in_columns(
        &self,
        case: Option<usize>,
        mut fields: impl Iterator<Item = Value>,
    ) -> impl Iterator<Item = Value> {
        let of_cases = self.cases.as_ref().map(|(cases, _)| cases.values(case, &mut fields));
        of_cases.into_iter().flatten().chain(fields)
    }

    /// What to note about a document that is not cut.
    pub(super) fn request(&self) -> Request<'_> {
        Request {
            fields: &self.fields,
            fills_defaults: self.records.fill_defaults,
            record: None,
            notes_positions: false,
            wrappers: 0,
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

    /// Rejects a row whose `values` are not what its document has.
    pub(super) fn judge_values(&self, values: &Values, outcome: &mut Outcome) {
        values.judge(outcome, |outcome| self.passes(outcome));
    }

    pub(super) fn passes(&self, outcome: &Outcome) -> bool {
        outcome.verdict != Verdict::Refused && !outcome.all_messages().any(|it| self.rejects_for(it))
    }
}

fn field_set(
    validator: &Validator,
    options: &RecordOptions,
    record: Option<&RecordPath>,
    setting: &Setting,
) -> Result<FieldSet, Failure> {
    let mut by_schemas = Vec::new();
    if options.needs_schema_types() && validator.schema().is_some() {
        let types =
            |schema: &_| FieldSet::types_by(schema, options, record, validator.options().root.as_deref());
        by_schemas = match validator.with_named_schema(types) {
            Some(types) => types,
            // What a document's hints add must not change the columns.
            None => {
                let named = ValidatorOptions { follow_hints: false, ..validator.options().clone() };
                Validator::for_run(named, setting.folders)?.with_named_schema(types).unwrap_or_default()
            }
        };
    }
    FieldSet::new(options, record.is_some(), &by_schemas)
        .map_err(|why| Failure::new(FailureKind::Setup, *why))
}

impl From<Validator> for Validate {
    fn from(validator: Validator) -> Validate {
        Validate {
            validator,
            records: RecordOptions::default(),
            fields: FieldSet::default(),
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
