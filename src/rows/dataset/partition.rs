//! Writing one partition of a new segment, on a thread of its own.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use crossbeam_channel::Receiver;

use super::segment_file::{Mark, Name, measure};
use super::{Result, SegmentFile, not_written};
use crate::rows::table::parquet::{file_writer, write_batch};

/// Past this size a partition goes on in a new file, on its next disk.
const FILE_SIZE: usize = 256 << 20;

/// A segment file that no descriptor lists yet. It is locked while this lives, and removed after
/// that unless it has been kept.
pub struct Unlisted {
    pub entry: SegmentFile,
    pub is_kept: bool,
    file: File,
}

impl Drop for Unlisted {
    fn drop(&mut self) {
        if !self.is_kept {
            _ = std::fs::remove_file(&self.entry.path);
        }
    }
}

pub struct Partition {
    pub number: usize,
    pub of: usize,
    pub disks: Vec<PathBuf>,
    pub descriptor: PathBuf,
    pub segment: usize,
    pub segment_id: String,
    pub schema: SchemaRef,
}

impl Partition {
    /// Writes the batches as they come. There is one file even without rows, since it has the columns.
    pub fn write(&self, batches: &Receiver<RecordBatch>) -> Result<Vec<Unlisted>> {
        let (mut batches, mut files) = (batches.iter().peekable(), Vec::new());
        while files.is_empty() || batches.peek().is_some() {
            let number = files.len();
            let name = Name::new(
                &self.descriptor,
                self.segment,
                self.number,
                number,
                number * self.of + self.number,
            );
            let path = self.disks[(self.segment + number) % self.disks.len()].join(name.to_string());
            files.push(self.write_file(path.clone(), name, &mut batches).map_err(|e| not_written(&path, e))?);
        }
        Ok(files)
    }

    fn write_file(
        &self,
        path: PathBuf,
        name: Name,
        batches: &mut impl Iterator<Item = RecordBatch>,
    ) -> io::Result<Unlisted> {
        let file = File::options().read(true).write(true).create_new(true).open(&path)?;
        let entry = SegmentFile { partition: self.number, path, rows: 0, bytes: 0, crc32: String::new() };
        let mut unlisted = Unlisted { entry, is_kept: false, file };
        let Unlisted { entry, file, .. } = &mut unlisted;
        file.lock()?;
        let mut writer = file_writer(&*file, self.schema.clone())?;
        let mark =
            Mark { descriptor: self.descriptor.clone(), segment: self.segment_id.clone(), tail: name.tail };
        writer.write_all(mark.line()?.as_bytes())?;
        writer.sync()?;
        while writer.bytes_written() < FILE_SIZE
            && let Some(batch) = batches.next()
        {
            entry.rows += batch.num_rows() as u64;
            write_batch(&mut writer, &batch)?;
        }
        writer.close()?;
        file.sync_all()?;
        file.rewind()?;
        (entry.bytes, entry.crc32) = measure(file)?;
        Ok(unlisted)
    }
}
