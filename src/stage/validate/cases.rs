//! `[[stage.case]]`: choosing the schema, the rules and the fields' paths by what a document says.

use std::sync::Arc;

use super::options::{CaseOptions, ValidateOptions};

use crate::engine::Outcome;
use crate::limits::Limits;
use crate::message::{Message, shown};
use crate::records::FieldSet;
use crate::rows::{Column, Failure, Reading, Row, Value};

use crate::xml::dom::Dom;
use crate::xml::{Input, Reader};
use crate::xpath::{Compiler, Evaluator, ExprId, Program, Settings, StaticContext};

pub(super) struct Cases {
    all: Vec<Case>,
    /// The one with the case's name, and then the fields of all the cases.
    pub columns: Vec<Column>,
    program: Program,
    limits: Limits,
}

struct Case {
    name: String,
    /// Without one, the case takes every document.
    when: Option<ExprId>,

    /// The place in [`Cases::columns`] of each of its fields.
    places: Vec<usize>,
}

impl Cases {
    /// `fields` are those of each case. They get the types that all the cases share.
    pub fn new(options: &ValidateOptions, mut fields: Vec<&mut FieldSet>) -> Result<Cases, Failure> {
        let (mut compiler, mut columns) = (Compiler::default(), vec![Column::new(options.case_column())]);
        let context = StaticContext { ignores_namespaces: true, ..StaticContext::default() };
        let mut all = Vec::new();
        for (CaseOptions { name, when, .. }, fields) in options.cases.iter().zip(&fields) {
            let in_case = |failure| in_case(name, failure);
            let when = when.as_deref().map(|text| compiler.compile_test(text, &context)).transpose();
            let when = when.map_err(|e| {
                in_case(Failure::setup("run.options", format!("`when` is no valid XPath: {e}")))
            })?;

            let mut place = |own: Column| {
                columns.iter().position(|known| known.name == own.name).unwrap_or_else(|| {
                    columns.push(own);
                    columns.len() - 1
                })
            };
            let places: Vec<_> = columns_of(fields).map(&mut place).collect();
            if places.contains(&0) {
                let text = format!(
                    "a field is named `{}`, like the case's column; set case-column",
                    shown(&columns[0].name)
                );
                return Err(in_case(Failure::setup("run.columns", text)));
            }
            all.push(Case { name: name.clone(), when, places });
        }
        merge_types(&mut fields, &mut columns)?;
        Ok(Cases { all, columns, program: compiler.finish(), limits: options.validator.limits })
    }

    /// The place of the row's case, or else the row's outcome.
    pub fn choose(&self, row: &Row, reading: &Reading) -> Result<usize, Outcome> {
        if row.origin.envelope.is_none() {
            return row
                .open(reading, |opened| opened.with_input(|it| self.test(it)))
                .map_err(|it| Outcome::refused(*it))?;
        }
        // A replayed record has lost the rest of its file, but its reject has recorded the case.
        let name = row.cells.get(&self.columns[0].name).and_then(Value::to_text).unwrap_or_default();
        self.all.iter().position(|case| case.name == name).ok_or_else(|| {
            no_case(format!("the record was of the case `{}`, which the job no longer has", shown(&name)))
        })
    }

    fn test(&self, input: Input) -> Result<usize, Outcome> {
        let mut reader = Reader::new(input, &self.limits);
        reader.record(Box::new(Dom::new(self.program.vocabulary().clone())));
        // Whether an entity that was not expanded matters is for the case's own reading to say.
        reader.finish().map_err(|fatal| Outcome::stopped(*fatal))?;
        let dom = reader.take_recording().expect("the reader records");
        let settings = Settings { limits: self.limits, ..Settings::default() };
        let evaluator = Evaluator::new(&self.program, Some(&dom), &settings);
        for (place, Case { name, when, .. }) in self.all.iter().enumerate() {
            let holds = when.map_or(Ok(true), |when| evaluator.holds(when, Some(dom.root().into())));
            // A later case must not take a document that this one may have been meant for.
            let holds = holds.map_err(|error| match error.limit() {
                Some(limit) => Outcome::refused(limit.clone()),
                None => {
                    no_case(format!("it cannot be told whether the case `{}` applies: {error}", shown(name)))
                }
            })?;
            if holds {
                return Ok(place);
            }
        }
        let root = dom.root().child_elements().next().map(|root| root.name());
        let root = root.map_or_else(String::new, |name| match name.namespace {
            "" => shown(name.local),
            namespace => format!("{} in the namespace {}", shown(name.local), shown(namespace)),
        });
        let names: Vec<_> = self.all.iter().map(|case| shown(&case.name)).collect();
        Err(no_case(format!(
            "this kind of document is not expected: its root is {root}, and it is none of {}",
            names.join(", ")
        )))
    }

    /// A value for each of the [columns](Self::columns), from those of the case's own fields.
    pub fn values(&self, case: Option<usize>, fields: impl Iterator<Item = Value>) -> Vec<Value> {
        let mut values = vec![Value::Null; self.columns.len()];
        if let Some(Case { name, places, .. }) = case.map(|place| &self.all[place]) {
            values[0] = name.as_str().into();
            places.iter().zip(fields).for_each(|(&place, value)| values[place] = value);
        }
        values
    }
}

/// `failure`, as that of the case `name`.
pub(super) fn in_case(name: &str, mut failure: Failure) -> Failure {
    let texts = failure.messages.iter_mut().map(|message| &mut message.text);
    texts.for_each(|text| *text = format!("in the case `{}`: {text}", shown(name)));
    failure
}

pub(super) fn columns_of(fields: &FieldSet) -> impl Iterator<Item = Column> {
    fields.columns.iter().enumerate().map(|(at, column)| match fields.is_typed(at) {
        true => Column::typed(column),
        false => Column::new(&column.name),
    })
}

/// Gives each column the type that holds the values of all the cases.
fn merge_types(cases: &mut [&mut FieldSet], columns: &mut [Column]) -> Result<(), Failure> {
    let mut merged = Vec::new();
    for column in &mut columns[1..] {
        let all: Vec<_> = cases
            .iter()
            .filter_map(|set| {
                set.columns
                    .iter()
                    .position(|it| it.name == column.name)
                    .map(|at| (&set.columns[at], set.is_typed(at)))
            })
            .collect();
        let conflict = |text| {
            let example = format!("field = {{ \"{}:string\" = \"PATH\" }}", shown(&column.name));
            Failure::setup(
                "run.columns",
                format!("{text}; declare one type in all the cases, as in {example}"),
            )
        };
        if all.iter().all(|(_, is_typed)| !is_typed) {
            continue;
        } else if all.iter().any(|(_, is_typed)| !is_typed) {
            return Err(conflict(format!(
                "the column `{}` has a type in one case, and none in another",
                shown(&column.name)
            )));
        }
        let ty = all
            .iter()
            .try_fold(all[0].0.ty.clone(), |ty, (own, _)| ty.merged(&own.ty, &own.name))
            .map_err(conflict)?;
        let is_automatic = all.iter().all(|(own, _)| own.is_automatic);
        let typed = Arc::new(crate::columns::Column { name: column.name.clone(), ty, is_automatic });
        *column = Column::typed(&typed);
        merged.push(typed);
    }
    cases.iter_mut().for_each(|fields| fields.widen(&merged));
    Ok(())
}

fn no_case(text: String) -> Outcome {
    Outcome::refused(Message::error("schema.no-case", text))
}
