//! Copying a data set, with the documents that lie beside it.

use std::io;
use std::path::{Component, Path};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, StringArray};

use super::{
    Dataset, DatasetOptions, Destination, Result, Writer, fault, is_descriptor, not_committed, not_written,
};
use crate::rows::reject::DOCUMENT_FILE;
use crate::rows::target::{Commit, SidecarDir, Staging, lock_targets, recover, resolved};
use crate::rows::{Content, IfExists, InputFile, Row};

impl Dataset {
    /// Writes the rows to another data set, laid out by `options`.
    pub fn copy(&self, to: &Path, options: &DatasetOptions, if_exists: IfExists) -> Result<()> {
        if !is_descriptor(to) {
            return Err(fault(
                "run.options",
                format!("the name of a data set ends in .ds, unlike {}", to.display()),
            ));
        }
        if to.canonicalize().is_ok_and(|to| to == self.path) {
            return Err(fault("run.target-is-input", format!("cannot copy {} onto itself", to.display())));
        }
        recover(to).map_err(not_committed)?;
        let (destination, batches) = (Destination::new(to, options, if_exists), self.batches(None)?);
        let mut writer = Writer::create(&destination, &batches.schema())?;
        let mut documents = SidecarDir::new(to, Some(destination.segment_id), if_exists);
        for batch in batches {
            writer.write(&self.copy_documents(batch?, &mut documents).map_err(|e| not_written(to, e))?)?;
        }
        let mut staging = Staging::next_to(&resolved(to)).map_err(|e| not_written(to, e))?;
        let _lock = lock_targets(std::slice::from_ref(&staging.anchor)).map_err(not_committed)?;
        writer.prepare(&mut staging)?;
        let documents = documents.prepare(&[], false).map_err(|e| not_written(to, e))?;
        Commit::apply([staging].into_iter().chain(documents).collect())
            .map(Commit::finish)
            .map_err(not_committed)
    }

    /// Returns the rows, which then name the copies.
    fn copy_documents(&self, batch: RecordBatch, documents: &mut SidecarDir) -> io::Result<RecordBatch> {
        let column = batch.schema_ref().index_of(DOCUMENT_FILE).ok();
        let Some((at, cells)) = column.and_then(|at| Some((at, batch.column(at).as_string_opt::<i32>()?)))
        else {
            return Ok(batch);
        };
        let mut copied = |cell: &str| {
            let Some(name) = self.own_document(Path::new(cell)) else { return Ok(cell.to_owned()) };
            let (origin, file) = (InputFile::new(cell, None, name), self.path.with_file_name(cell));
            if !file.canonicalize().is_ok_and(|real| real == file) {
                return Err(io::Error::other(format!(
                    "the document {} is missing, or is a link",
                    file.display()
                )));
            }
            let copy = documents.add(&Row::file(origin, Content::file(file)))?;
            Ok(copy.to_string_lossy().into_owned())
        };
        let cells = cells.iter().map(|cell| cell.map(&mut copied).transpose());
        let mut columns = batch.columns().to_vec();
        columns[at] = Arc::new(cells.collect::<io::Result<StringArray>>()?);
        RecordBatch::try_new(batch.schema(), columns).map_err(io::Error::other)
    }

    /// Its path in a segment's folder of documents, if `cell` leads there.
    fn own_document<'c>(&self, cell: &'c Path) -> Option<&'c Path> {
        let mut steps = cell.components();
        let stays_inside = steps.clone().all(|step| matches!(step, Component::Normal(_)));
        let id = steps.nth(1).filter(|_| stays_inside)?.as_os_str();
        self.descriptor.segments.iter().any(|segment| id == &*segment.id).then_some(steps.as_path())
    }
}
