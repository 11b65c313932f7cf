//! Where a new segment is to go, and what becomes of the data set that stands there.

use std::path::{Path, PathBuf};

use arrow_schema::{DataType, Schema, SchemaRef};

use super::{Column, Configuration, DatasetOptions, Descriptor, Result, fault};
use crate::rows::IfExists;
use crate::rows::reject::{DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME};
use crate::rows::table::widening::lossless;

#[derive(Clone)]
pub struct Destination {
    pub path: PathBuf,
    pub options: DatasetOptions,
    pub if_exists: IfExists,
    /// The columns of a reject depend on how far its row got, and no reject may be lost for that. So
    /// an append may bring other columns, and the one to partition by may be missing.
    pub takes_rejects: bool,
    pub segment_id: String,
}

impl Destination {
    pub fn new(path: &Path, options: &DatasetOptions, if_exists: IfExists) -> Destination {
        let segment_id = format!("{:032x}", fastrand::u128(..));
        Destination {
            path: path.into(),
            options: options.clone(),
            if_exists,
            takes_rejects: false,
            segment_id,
        }
    }

    /// What can be checked before the columns are known, and without writing anything.
    pub fn check(&self) -> Result<()> {
        Configuration::find(self.options.config.as_deref())?.map(|found| found.partitions()).transpose()?;
        self.existing().map(drop)
    }

    /// The descriptor that stands there now, if `if_exists` lets us write at all. For an append, it may lack all but
    /// its first and its last segment.
    pub(super) fn existing(&self) -> Result<Option<Descriptor>> {
        if self.path.metadata().map_or(true, |found| found.is_file() && found.len() == 0) {
            return Ok(None);
        }
        let shortened = (self.if_exists == IfExists::Append).then(|| Descriptor::read_ends(&self.path));
        let descriptor = shortened.flatten().map_or_else(|| Descriptor::read(&self.path), Ok)?;
        if self.if_exists == IfExists::Fail && descriptor.rows() > 0 {
            let path = self.path.display();
            let text =
                format!("the data set {path} is not empty; pass --if-exists overwrite or --if-exists append");
            return Err(fault("run.target-exists", text));
        }
        Ok(Some(descriptor))
    }

    /// Whether `old` is added to, and not replaced. A run without rows has only guessed its columns,
    /// unlike those of a data set that was truncated.
    pub(super) fn keeps(&self, old: &Descriptor) -> bool {
        self.if_exists == IfExists::Append && (old.rows() > 0 || old.segments.is_empty())
    }

    pub(super) fn earlier_columns(&self) -> Option<SchemaRef> {
        self.existing().ok()?.filter(|old| self.keeps(old))?.schema().ok()
    }

    /// The descriptor that a segment with these columns goes into.
    pub(super) fn next_descriptor(&self, old: Option<&Descriptor>, schema: &Schema) -> Result<Descriptor> {
        let columns = Column::all_of(schema);
        let Some(mut next) = old.filter(|old| self.keeps(old)).cloned() else {
            return Ok(Descriptor::new(columns));
        };
        let is_same = |(old, new): (&Column, &arrow_schema::FieldRef)| old.describes(new);
        if next.columns.len() == columns.len() && next.columns.iter().zip(schema.fields()).all(is_same) {
            return Ok(next);
        }
        // A row that names its document's file has these columns only once it has been mended.
        let is_own = |name: &str| ![DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME].contains(&name);
        let had: Vec<_> = next.columns.iter().filter(|it| is_own(&it.name)).collect();
        let new: Vec<_> = schema.fields().iter().filter(|it| is_own(it.name())).collect();
        let are_own_same = had.len() == new.len() && had.into_iter().zip(new).all(is_same);
        if !self.takes_rejects && !are_own_same {
            let list = |columns: &[Column]| {
                columns.iter().map(|it| format!("{} ({})", it.name, it.ty)).collect::<Vec<_>>().join(", ")
            };
            let (path, has, new) = (self.path.display(), list(&next.columns), list(&columns));
            let text = format!("an append needs the same columns: {path} has {has}, but the rows have {new}");
            return Err(fault("dataset.columns", text));
        }
        for (field, column) in schema.fields().iter().zip(columns) {
            match next.columns.iter_mut().find(|old| old.name == column.name) {
                Some(old) if old.describes(field) => {}
                Some(old) => {
                    // Segments are not read again, so any of 64-bit integers or of times may hold extreme values.
                    let (had, new) = (old.field()?.data_type().clone(), field.data_type());
                    old.ty = lossless(
                        &had,
                        new,
                        [&had, new].iter().any(|it| **it == DataType::Int64 || it.is_temporal()),
                    )
                    .to_string();
                }
                None => next.columns.push(column),
            }
        }
        Ok(next)
    }
}
