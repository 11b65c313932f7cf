//! Writing a new segment, and preparing its commit.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use arrow_array::{RecordBatch, UInt32Array};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use crossbeam_channel::Sender;

use super::manage::{Dataset, own_folder, settled_path};
use super::partition::{Partition, Unlisted};
use super::segment_file::{Name, Ours};
use super::{
    Batches, Column, Configuration, Descriptor, Destination, Result, Segment, column_index, not_written,
};
use crate::rows::table::arrow;
use crate::rows::{Action, Lock, Staging, Stamp, own_file};

/// Without a configuration.
const DEFAULT_PARTITIONS: usize = 2;
/// Starts the name of a writer's marker, which goes on with the segment's id.
const MARKER: &str = ".xmlgate-writer-";

/// Writes one segment. Until its commit the data set is as it was, and dropping the writer
/// removes what it wrote.
pub struct Writer {
    to: Destination,
    /// The descriptor's, settled.
    path: PathBuf,
    schema: SchemaRef,
    configuration: Option<Configuration>,
    segment: Segment,
    /// The column that picks a row's partition.
    key: Option<usize>,
    rows: u64,
    senders: Vec<Sender<RecordBatch>>,
    threads: Vec<JoinHandle<Result<Vec<Unlisted>>>>,
    files: Vec<Unlisted>,
    /// A file next to the descriptor, which the commit removes. If nobody holds it, its segment was abandoned.
    marker: (PathBuf, Lock),
}

impl Writer {
    pub fn create(to: &Destination, schema: &Schema) -> Result<Writer> {
        let Destination { path, options, .. } = to;
        // An append must not fail on a null that the first run happened not to have.
        let fields: Vec<_> =
            schema.fields().iter().map(|field| (**field).clone().with_nullable(true)).collect();
        let schema = SchemaRef::new(Schema::new(fields));
        let partition_by =
            options.partition_by.clone().filter(|name| !to.takes_rejects || schema.index_of(name).is_ok());
        let key = partition_by.as_deref().map(|name| column_index(&schema, name)).transpose()?;
        let configuration = Configuration::find(options.config.as_deref())?;
        let disks = configuration.as_ref().map(Configuration::partitions).transpose()?;
        let number = to.next_descriptor(to.existing()?.as_ref(), &schema)?.next_number();

        let create = |folder: &Path| std::fs::create_dir_all(folder).map_err(|e| not_written(folder, e));
        create(path.parent().unwrap_or(Path::new("")))?;
        let path = settled_path(path)?;
        let disks = disks.map_or_else(
            || create(&own_folder(&path)).map(|()| vec![vec![own_folder(&path)]; DEFAULT_PARTITIONS]),
            Ok,
        )?;
        clear_leftovers(&disks.concat(), &path);
        let marker = own_file(&path, &format!("writer-{}-{:08x}", to.segment_id, fastrand::u32(..)));
        let marker = (marker.clone(), Lock::take(marker).map_err(|e| not_written(&path, e))?);

        let segment = Segment {
            number,
            id: to.segment_id.clone(),
            created: jiff::Timestamp::now(),
            partitions: disks.len(),
            partition_by,
            files: Vec::new(),
        };
        let (senders, threads, files) = Default::default();
        let mut writer = Writer {
            to: to.clone(),
            path,
            schema,
            configuration,
            segment,
            key,
            rows: 0,
            senders,
            threads,
            files,
            marker,
        };
        disks.into_iter().try_for_each(|disks| writer.start_partition(disks))?;
        Ok(writer)
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn start_partition(&mut self, disks: Vec<PathBuf>) -> Result<()> {
        let partition = Partition {
            number: self.senders.len(),
            of: self.segment.partitions,
            disks,
            descriptor: self.path.clone(),
            segment: self.segment.number,
            segment_id: self.segment.id.clone(),
            schema: self.schema.clone(),
        };
        let (sender, batches) = crossbeam_channel::bounded(2);
        // Made here, so that the folder is never empty once the writer exists.
        let first = partition.create_file(0)?;
        let thread = std::thread::Builder::new().spawn(move || partition.write(first, &batches));
        self.threads.push(thread.map_err(|e| not_written(&self.path, e))?);
        self.senders.push(sender);
        Ok(())
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let parts = self.deal(batch).map_err(|e| not_written(&self.path, e))?;
        self.rows += batch.num_rows() as u64;
        let is_taken = parts
            .into_iter()
            .zip(&self.senders)
            .all(|(part, to)| part.num_rows() == 0 || to.send(part).is_ok());
        // A partition hangs up only when it has failed.
        if is_taken { Ok(()) } else { self.finish() }
    }

    /// The rows of each partition.
    fn deal(&self, batch: &RecordBatch) -> std::result::Result<Vec<RecordBatch>, ArrowError> {
        let (count, key) = (self.segment.partitions, self.key.map(|key| batch.column(key)));
        let mut rows = vec![Vec::new(); count];
        for row in 0..batch.num_rows() {
            let turn = match key {
                // The hash is of the value's text, so that it is the same in every version and for every type.
                Some(key) => {
                    crc32fast::hash(arrow::plain(key, row).to_text().unwrap_or_default().as_bytes()).into()
                }
                None => self.rows + row as u64,
            };
            rows[(turn % count as u64) as usize].push(row as u32);
        }
        let batch = RecordBatch::try_new(self.schema.clone(), batch.columns().to_vec())?;
        rows.into_iter()
            .map(|rows| arrow_select::take::take_record_batch(&batch, &UInt32Array::from(rows)))
            .collect()
    }

    /// Completes and syncs the segment files, which is all that may take long or fill a disk.
    fn finish(&mut self) -> Result<()> {
        self.senders.clear();
        let ends: Vec<_> = self.threads.drain(..).map(JoinHandle::join).collect();
        for end in ends {
            self.files
                .extend(end.map_err(|_| not_written(&self.path, "a partition's writer has panicked"))??);
        }
        Ok(())
    }

    /// The rows so far, for a writer that is to take over.
    pub fn written(&mut self) -> Result<Batches> {
        self.finish()?;
        let mut descriptor = Descriptor::new(Column::all_of(&self.schema));
        let files = self.files.iter().map(|file| file.entry.clone()).collect();
        descriptor.segments.push(Segment { files, ..self.segment.clone() });
        Dataset { path: self.path.clone(), descriptor }.batches(None)
    }

    /// Adds the steps that list the segment. The data set must be locked: another writer may have changed it since
    /// this one started.
    pub fn prepare(mut self, staging: &mut Staging) -> Result<()> {
        self.finish()?;
        let old = self.to.existing()?;
        let mut descriptor = self.to.next_descriptor(old.as_ref(), &self.schema)?;
        let number = descriptor.next_number();
        let mut segment = Segment { number, ..self.segment.clone() };
        for file in &mut self.files {
            settle(&mut file.entry.path, number).map_err(|e| not_written(&file.entry.path, e))?;
            let mut entry = file.entry.clone();
            // Without a configuration, descriptor and folder can be moved together.
            if let (None, Some(Ok(relative))) =
                (&self.configuration, self.path.parent().map(|home| entry.path.strip_prefix(home)))
            {
                entry.path = relative.to_owned();
            }
            segment.files.push(entry);
        }
        descriptor.segments.push(segment);
        descriptor.configuration = self.configuration.take();
        let replaces = old.is_some_and(|old| !self.to.keeps(&old));
        let (marker, _) = &self.marker;
        let stamp = marker.metadata().map(|found| Stamp::from(&found));
        stamp
            .and_then(|it| staging.add_step(Action::Remove(it, 0), None, marker))
            .map_err(|e| not_written(marker, e))?;
        descriptor.stage(
            if replaces { Action::ReplaceDataset } else { Action::Replace },
            &self.path,
            staging,
        )?;
        staging.on_commit =
            Some(Box::new(move || self.files.iter_mut().for_each(|file| file.is_kept = true)));
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        _ = self.finish();
        self.files.clear();
        // Goes only if it is empty.
        _ = std::fs::remove_dir(own_folder(&self.path));
    }
}

/// Gives a file the number that its segment has got in the end, and makes its name last.
fn settle(path: &mut PathBuf, segment: usize) -> std::io::Result<()> {
    if let Some(mut name) = Name::of(path).filter(|name| name.segment != segment) {
        name.segment = segment;
        let renamed = path.with_file_name(name.to_string());
        std::fs::rename(&*path, &renamed)?;
        *path = renamed;
    }
    path.parent().map_or(Ok(()), |disk| File::open(disk)?.sync_all())
}

/// Removes the files of those writers of this data set that were killed before their commit.
fn clear_leftovers(disks: &[PathBuf], descriptor: &Path) {
    let paths_in =
        |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let abandoned = |marker: PathBuf| {
        let mut parts = marker.file_name()?.to_str()?.strip_prefix(MARKER)?.splitn(3, '-');
        let (segment, name) = (parts.next()?.to_owned(), parts.nth(1)?);
        descriptor.ends_with(name).then(|| Some((segment, Lock::try_take(marker.clone()).ok()?)))?
    };
    let abandoned: Vec<_> = paths_in(&descriptor.with_file_name("")).filter_map(abandoned).collect();
    // While a commit is pending, the marker of its writer may still be there.
    if abandoned.is_empty() || own_file(descriptor, "commit").exists() {
        return;
    }
    let listed = Descriptor::read(descriptor).map(|found| found.segments).unwrap_or_default();
    let is_leftover = |ours: Ours| {
        abandoned.iter().any(|(segment, _)| *segment == ours.mark.segment)
            && ours.mark.descriptor == descriptor
            && !listed.iter().any(|segment| segment.id == ours.mark.segment)
    };
    for path in
        disks.iter().flat_map(|disk| paths_in(disk)).filter(|it| Ours::open(it).is_some_and(is_leftover))
    {
        _ = std::fs::remove_file(path);
    }
}
