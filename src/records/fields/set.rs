//! The fields of a stage with their columns, as the options and the schemas settle them before any document is read.

use std::sync::Arc;

use foldhash::HashSet;
use jiff::tz::TimeZone;

use super::trie::Trie;
use super::typing::Typing;
use super::values::Values;
use crate::columns::{Column, Member, Type};
use crate::message::{Message, near_miss, shown};
use crate::records::options::{ColumnType, RecordOptions};
use crate::records::path::{Access, Field, Items, RecordPath, Start};
use crate::xsd::schema::Schema;

/// The columns that a row may have besides those of its fields.
const OTHER_COLUMNS: [&str; 5] = ["source", "document", "document_file", "document_name", "case"];

#[derive(Debug, Default)]
pub struct FieldSet {
    pub(super) fields: Vec<Field>,
    /// One for each field, and then those of `--all-fields`.
    pub columns: Vec<Arc<Column>>,
    takes_schema_types: bool,
    pub(super) trie: Trie,
    /// The fields that are evaluated on a tree of the record.
    pub(super) evaluated: Vec<usize>,
    pub(super) whole: Option<Whole>,
}

/// The record as one value, for `--all-fields`.
#[derive(Debug)]
pub(super) struct Whole {
    pub ty: Type,
    /// By member, its column. There is none where a field has taken its name.
    pub columns: Vec<Option<usize>>,
}

/// The types that one schema gives.
pub struct SchemaTypes {
    /// `None` where the path can never match.
    fields: Vec<Option<Type>>,
    whole: Option<Type>,
}

fn refusal(text: String) -> Box<Message> {
    Message::error("run.columns", text).into()
}

impl FieldSet {
    /// The types by each of the vocabularies in `schema` that has the record. `root` is from `--root`.
    pub fn types_by(
        schema: &Schema,
        options: &RecordOptions,
        record: Option<&RecordPath>,
        root: Option<&str>,
    ) -> Vec<SchemaTypes> {
        let types = |typing: &Typing| SchemaTypes {
            fields: options
                .field
                .iter()
                .map(|it| it.ty.clone().or_else(|| typing.field(&it.path.compiled)))
                .collect(),
            whole: options.types.all_fields.then(|| typing.whole()),
        };
        Typing::each(schema, record, root, types)
    }

    /// `by_schemas` are empty if no schema is known before the run.
    pub fn new(
        options: &RecordOptions,
        has_records: bool,
        by_schemas: &[SchemaTypes],
    ) -> Result<FieldSet, Box<Message>> {
        let (fields, takes_schema_types) = (options.field.clone(), options.types.is_typed());
        let mut set = FieldSet { fields, takes_schema_types, ..FieldSet::default() };
        set.check_fields(has_records)?;
        if by_schemas.is_empty() && options.needs_schema_types() {
            let text = "the types of the columns come from the schema, so name that with --schema, or declare each \
                        field as NAME:TYPE=PATH";
            return Err(refusal(text.into()));
        }
        let mut columns = Vec::new();
        for (at, Field { name, ty, path }) in set.fields.iter().enumerate() {
            let by_schemas =
                by_schemas.iter().filter(|_| takes_schema_types).filter_map(|it| it.fields[at].as_ref());
            let ty = match ty {
                Some(ty) => ty.clone(),
                None => merged(by_schemas, name)?.unwrap_or(Type::TEXT),
            };
            columns.push(Column { name: name.clone(), ty, is_automatic: false });
            path.compiled.streamed().iter().for_each(|route| set.trie.add(route, at));
            set.evaluated.extend(matches!(path.compiled.access, Access::Evaluated).then_some(at));
        }
        // Where a conflict is declared away, it must not count.
        let mut wholes: Vec<_> = by_schemas.iter().filter_map(|it| it.whole.clone()).collect();
        let mut declared =
            Declared { types: &options.types.column_type, used: HashSet::default(), seen: Vec::new() };
        for whole in &mut wholes {
            declared.apply(whole, "");
            // A member whose column a field has taken is still read, as XML, which fits anything.
            whole.visit("", &mut |name, ty| {
                if set.fields.iter().any(|field| field.name == name) {
                    *ty = Type::Xml.list_if(true);
                }
            });
        }
        columns.iter_mut().for_each(|Column { name, ty, .. }| declared.apply(ty, name));
        declared.check_used()?;
        let zone = options.types.time_zone.as_ref().map_or(TimeZone::UTC, |it| it.zone.clone());
        columns.iter_mut().for_each(|column| column.ty.set_zone(&zone));
        if let Some(mut ty) = merged(wholes.iter(), "")? {
            ty.set_zone(&zone);
            set.whole = Some(Whole { columns: add_members(&ty, has_records, &mut columns), ty });
        }
        check_width(&columns, options.types.max_columns)?;
        Ok(FieldSet { columns: columns.into_iter().map(Arc::new).collect(), ..set })
    }

    fn check_fields(&self, has_records: bool) -> Result<(), Box<Message>> {
        let mut names = HashSet::default();
        if let Some(field) = self.fields.iter().find(|field| !names.insert(&field.name)) {
            return Err(refusal(format!("--field names the column `{}` twice", field.name)));
        }
        for field in self.fields.iter().filter(|_| has_records) {
            let path = &field.path.compiled;
            let mut steps = path.streamed().iter().flat_map(|route| &route.steps);
            let is_anywhere = |items: &Items| {
                items
                    .routes()
                    .concat()
                    .iter()
                    .any(|it| it.start == Start::Document && it.steps[0].is_at_any_depth)
            };
            let problem = match path.access {
                _ if is_anywhere(&path.items)
                    || (path.start() == Start::Document && steps.any(|it| it.is_at_any_depth)) =>
                {
                    "would search the whole file: start with .// to search the record, or name each step from the root"
                }
                Access::Evaluated if !path.stays_within => {
                    "reads outside the record, which only a path by itself can, without a position such as [1]: give \
                     such a path a field of its own"
                }
                _ => continue,
            };
            return Err(Message::error("record.path", format!("--field {field} {problem}")).into());
        }
        Ok(())
    }

    /// Takes the columns of the same names from `wider`, which hold all that its own do.
    pub fn widen(&mut self, wider: &[Arc<Column>]) {
        for own in &mut self.columns {
            *own = wider.iter().find(|it| it.name == own.name).unwrap_or(own).clone();
        }
        let Some(Whole { ty, columns }) = &mut self.whole else { return };
        let members = match ty {
            Type::Struct(it) => it.members.iter_mut().map(|member| &mut member.ty).collect(),
            _ => vec![ty],
        };
        for (ty, column) in members.into_iter().zip(columns) {
            column.inspect(|&at| ty.clone_from(&self.columns[at].ty));
        }
    }

    /// Whether the column has a type. Any other holds the text of the first match.
    #[inline]
    pub fn is_typed(&self, column: usize) -> bool {
        self.takes_schema_types || self.fields[column].ty.is_some()
    }

    #[inline]
    pub(super) fn start(&self, column: usize) -> Start {
        self.fields.get(column).map_or(Start::Record, |field| field.path.compiled.start())
    }

    /// The fields of a record that has a schema of its own. Only `bare` has seen that schema's defaults, and
    /// only `in_envelope` the elements that a path from outside the record starts at.
    pub fn combined(&self, in_envelope: Values, bare: &Values) -> Values {
        in_envelope.or(bare, |column, is_null| is_null || self.start(column) == Start::Record)
    }

    /// The values for these texts, as a reject has them.
    pub fn values_of<'t>(&self, texts: impl Iterator<Item = Option<std::borrow::Cow<'t, str>>>) -> Values {
        let mut values = Values::default();
        for (at, (column, text)) in self.columns.iter().zip(texts).enumerate() {
            let misfit = column.ty.encode_written(text.as_deref(), &mut values.bytes).err();
            values.faults.extend(misfit.map(|misfit| (at, misfit.message(&column.name))));
        }
        values
    }
}

fn merged<'t>(mut types: impl Iterator<Item = &'t Type>, name: &str) -> Result<Option<Type>, Box<Message>> {
    let first = types.next().cloned();
    let all = first.map(|first| types.try_fold(first, |all, ty| all.merged(ty, name))).transpose();
    all.map_err(|conflict| {
        refusal(format!("{conflict}; declare its type, or give each schema a run of its own"))
    })
}

/// Adds a column for each member of `whole` whose name no field has, and returns the place of each.
fn add_members(whole: &Type, has_records: bool, columns: &mut Vec<Column>) -> Vec<Option<usize>> {
    let members: Vec<_> = match whole {
        Type::Struct(it) => it.members.iter().map(|Member { name, ty, .. }| (&**name, ty)).collect(),
        _ => vec![("value", whole)],
    };
    let named: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
    let others = OTHER_COLUMNS.into_iter().chain(has_records.then_some("record"));
    let mut taken = named.iter().map(|it| &**it).chain(others).map(str::to_lowercase).collect();
    let add = |(name, ty): (&str, &Type)| {
        named.iter().all(|it| it != name).then(|| {
            columns.push(Column::automatic(name, ty.clone(), &mut taken));
            columns.len() - 1
        })
    };
    members.into_iter().map(add).collect()
}

fn check_width(columns: &[Column], most: usize) -> Result<(), Box<Message>> {
    let mut widths: Vec<_> = columns.iter().map(|column| (column.ty.width(), &column.name)).collect();
    let total: usize = widths.iter().map(|it| it.0).sum();
    if total <= most {
        return Ok(());
    }
    widths.sort_by_key(|it| std::cmp::Reverse(it.0));
    let widest: Vec<_> =
        widths.iter().take(3).map(|(width, name)| format!("{} ({width})", shown(name))).collect();
    let text = format!(
        "the output would have {total} columns, counting the members of structs, and --max-columns allows {most}; \
         the widest are {}. Pick what you need with --field, or keep a wide one as XML with --column-type NAME:xml",
        widest.join(", ")
    );
    Err(Message::error("limit.columns", text).into())
}

/// Applies `--column-type`.
struct Declared<'o> {
    types: &'o [ColumnType],
    used: HashSet<usize>,
    /// The last part of each name that was looked at.
    seen: Vec<String>,
}

impl Declared<'_> {
    fn apply(&mut self, ty: &mut Type, name: &str) {
        if self.types.is_empty() {
            return;
        }
        ty.visit(name, &mut |path, ty| {
            let ends = |it: &&ColumnType| {
                path.strip_suffix(&it.name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            };
            self.seen.extend(path.rsplit('.').next().map(String::from));
            for (at, declared) in self.types.iter().enumerate().filter(|(_, it)| ends(it)) {
                self.used.insert(at);
                *ty = match (&*ty, declared.ty.item()) {
                    (Type::Tokens(_), Type::Scalar(item)) if declared.ty.is_list() => {
                        Type::Tokens(item.clone())
                    }
                    _ => declared.ty.clone().list_if(ty.is_list()),
                };
            }
        });
    }

    fn check_used(&self) -> Result<(), Box<Message>> {
        let Some((_, unused)) = self.types.iter().enumerate().find(|(at, _)| !self.used.contains(at)) else {
            return Ok(());
        };
        let advice = match near_miss(&unused.name, self.seen.iter().map(|it| &**it)) {
            Some(near) => format!("did you mean `{}`?", shown(near)),
            None => "`xmlgate schema columns` lists them".to_owned(),
        };
        Err(refusal(format!(
            "--column-type: there is no column or member `{}`; {advice}",
            shown(&unused.name)
        )))
    }
}
