//! Writing one partition of a new segment, on a thread of its own.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use crossbeam_channel::Receiver;

use super::segment_file::{Mark, Name, measure};
use super::{Result, SegmentFile, not_written};
use crate::rows::table::parquet::FileWriter;

/// Past this size a partition goes on in a new file, on its next disk.
const FILE_SIZE: usize = 256 << 20;

/// A segment file that no descriptor lists yet. It is locked while this lives, and removed after
/// that unless it has been kept.
pub struct Unlisted {
    pub entry: SegmentFile,
    pub is_kept: bool,
    file: File,
    /// Of its name.
    tail: String,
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
    pub fn write(&self, first: Unlisted, batches: &Receiver<RecordBatch>) -> Result<Vec<Unlisted>> {
        let (mut batches, mut files, mut file) = (batches.iter().peekable(), Vec::new(), first);
        loop {
            self.fill(&mut file, &mut batches).map_err(|e| not_written(&file.entry.path, e))?;
            files.push(file);
            if batches.peek().is_none() {
                return Ok(files);
            }
            file = self.create_file(files.len())?;
        }
    }

    pub fn create_file(&self, number: usize) -> Result<Unlisted> {
        let index = number * self.of + self.number;
        let name = Name::new(&self.descriptor, self.segment, self.number, number, index);
        let turn = self.segment % self.disks.len() + number;
        let path = self.disks[turn % self.disks.len()].join(name.to_string());
        let file = File::options().read(true).write(true).create_new(true).open(&path);
        let file = file.map_err(|e| not_written(&path, e))?;
        let entry = SegmentFile { partition: self.number, path, rows: 0, bytes: 0, crc32: String::new() };
        Ok(Unlisted { entry, is_kept: false, file, tail: name.tail })
    }

    fn fill(
        &self,
        unlisted: &mut Unlisted,
        batches: &mut impl Iterator<Item = RecordBatch>,
    ) -> io::Result<()> {
        let Unlisted { entry, file, tail, .. } = unlisted;
        file.lock()?;
        let mut writer = FileWriter::new(&*file, self.schema.clone())?;
        let mark = Mark {
            descriptor: self.descriptor.clone(),
            segment: self.segment_id.clone(),
            tail: tail.clone(),
        };
        writer.out.write_all(mark.line()?.as_bytes())?;
        writer.out.sync()?;
        while writer.out.bytes_written() < FILE_SIZE
            && let Some(batch) = batches.next()
        {
            entry.rows += batch.num_rows() as u64;
            writer.write(&batch)?;
        }
        writer.close()?;
        file.sync_all()?;
        file.rewind()?;
        (entry.bytes, entry.crc32) = measure(file)?;
        Ok(())
    }
}
