//! The files in an archive, and the documents in a file of joined ones.

use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layers::Streams;
use super::packed::{Packed, ZipFile};
use super::{Attempt, Blob, Fault, Stream, Wrapping};
use crate::rows::buffer::{Buffer, SMALL};
use crate::rows::{Content, Failure, InputFile, Reading, Row};
use crate::unpack::{Format, Joined, Nesting, Tar, ZipEntry, within};

pub struct Members {
    whole: Arc<InputFile>,
    /// Where its files go in a folder target.
    folder: PathBuf,
    is_replayed: bool,
    kind: Kind,
}

enum Kind {
    Zip(Arc<ZipFile>, std::vec::IntoIter<ZipEntry>),
    /// With the nesting of its content, and the size of all its files.
    Tar(Tar<Stream>, Nesting, u64),
    /// With the number of documents so far.
    Joined(Joined<Stream>, u64),
}

#[allow(clippy::large_enum_variant, reason = "it is only returned, and never stored")]
pub enum Member {
    File(InputFile, Content),
    /// An entry that is not wanted, by the name that messages give it.
    LeftAlone(String),
}

impl Members {
    /// Opens the zip or tar that is the row's document. The files of one that the user `is_named` get no folder.
    pub fn of_archive(row: &mut Row, format: Format, is_named: bool, reading: &Reading) -> Attempt<Members> {
        let nesting = row.origin.file.nesting;
        let kind = if format == Format::Zip {
            let blob = row.share(true, reading)?;
            let (size, weight) = (blob.size(), blob.weight());
            let Blob::Seekable(bytes) = blob else {
                return Err(io::Error::from(io::ErrorKind::NotSeekable).into());
            };
            let entries = ZipEntry::list(
                BufReader::new(bytes.reader()),
                size,
                nesting.enter(Some(size), &reading.limits)?,
            )?;
            let zip = ZipFile { bytes, weight: weight / entries.len().max(1), raw: None.into() };
            Kind::Zip(zip.into(), entries.into_iter())
        } else {
            // It is read twice, so that one that is damaged is one reject, and none of its files has passed.
            let streams = row.streams(reading)?;
            let (mut check, mut size) = (Tar::new(streams.open(reading)?), 0);
            while let Some((_, more)) = check.next_file()? {
                size = more.saturating_add(size);
            }
            Kind::Tar(Tar::new(streams.open(reading)?), nesting.enter(Some(size), &reading.limits)?, size)
        };
        let folder = if is_named { PathBuf::new() } else { row.origin.file.name.with_extension("") };
        Ok(Members { whole: row.origin.file.clone(), folder, is_replayed: row.origin.prior.is_some(), kind })
    }

    pub fn of_joined(row: &mut Row, reading: &Reading) -> Attempt<Members> {
        let streams = row.streams(reading)?;
        // Its checksum comes last, and must be right before any document passes.
        if let Streams::Compressed(_) = streams {
            io::copy(&mut streams.open(reading)?, &mut io::sink())?;
        }
        let kind = Kind::Joined(Joined::new(streams.open(reading)?), 0);
        Ok(Members { whole: row.origin.file.clone(), folder: PathBuf::new(), is_replayed: false, kind })
    }

    /// Earlier members may have passed by now, so a failure to read on ends the run.
    pub fn next(
        &mut self,
        is_wanted: impl Fn(&Path) -> bool,
        reading: &Reading,
    ) -> Result<Option<Member>, Failure> {
        self.try_next(is_wanted, reading).map_err(|fault| fault.into_failure(&self.whole.source))
    }

    fn try_next(&mut self, is_wanted: impl Fn(&Path) -> bool, reading: &Reading) -> Attempt<Option<Member>> {
        let (path, nesting, content) = match &mut self.kind {
            Kind::Zip(zip, entries) => {
                let Some(entry) = entries.next() else { return Ok(None) };
                let (path, nesting) = (entry.path(), entry.nesting);
                let content = is_wanted(&path).then(|| Content::packed(Packed::Entry(zip.clone(), entry)));
                (path, nesting, content)
            }
            Kind::Tar(tar, nesting, all) => {
                let Some((path, size)) = tar.next_file()? else { return Ok(None) };
                let content = is_wanted(&path).then(|| Content::copy_of(tar, SMALL, reading)).transpose()?;
                (path, nesting.share(size, *all), content)
            }
            Kind::Joined(joined, count) => {
                let mut buffer = Buffer::new(reading, SMALL);
                let copied = joined.copy_next(&mut buffer).and_then(|start| buffer.flush().map(|()| start));
                let start = copied.map_err(|e| Fault::Run(reading.not_spooled(e)))??;
                // An empty file is one empty document, so that it does not go unnoticed.
                if start.is_none() && *count > 0 {
                    return Ok(None);
                }
                *count += 1;
                let number = Some(*count).filter(|&number| number > 1 || !joined.is_at_end());
                let wrapping = self.whole.wrapping.clone().map(|it| Wrapping { joined: false, ..it });
                let file = InputFile { starts_at: start, wrapping, ..self.whole.part(number) };
                return Ok(Some(Member::File(file, buffer.into())));
            }
        };
        let source = format!("{}/{}", self.whole.source, path.display());
        let Some(content) = content else { return Ok(Some(Member::LeftAlone(source))) };
        // An entry that a reject has kept as `a.xml.zip` is `a.xml` again.
        let name = if self.is_replayed && self.folder.ends_with(&path) {
            self.folder.clone()
        } else {
            self.folder.join(&path)
        };
        let base = self.whole.base.as_deref().map(|archive| within(archive, &path));
        Ok(Some(Member::File(
            InputFile {
                nesting,
                wrapping: self.whole.wrapping.clone(),
                ..InputFile::new(source, base, name)
            },
            content,
        )))
    }
}

impl InputFile {
    /// A document that is taken out of this file. With a `number` it is `week.xml#2`, and `week-2.xml` in a folder.
    pub(super) fn part(&self, number: Option<u64>) -> InputFile {
        let mut part = InputFile {
            nesting: self.nesting,
            ..InputFile::new(&self.source, self.base.clone(), &self.name)
        };
        if let Some(number) = number {
            let mut name = self.name.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{number}.xml"));
            part.name.set_file_name(name);
            part.source = format!("{}#{number}", self.source);
        }
        part
    }
}
