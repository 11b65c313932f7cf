//! gzip, bzip2, xz and zstd.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};
use std::path::{Path, PathBuf};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

use super::nesting::Limited;
use super::{Nesting, has_extension};

/// Twice what `xz -9` needs. A sender can ask for gigabytes in a few bytes of header.
const MOST_XZ_KILOBYTES: u32 = 130 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    /// The name of what a file holds, if its own name says that it is compressed.
    pub fn unpacked_name(name: &Path) -> Option<PathBuf> {
        let is_one_of =
            |extensions: &[&str]| extensions.iter().any(|extension| has_extension(name, extension));
        if is_one_of(&["gz", "gzip", "bz2", "xz", "zst", "zstd"]) {
            Some(name.with_extension(""))
        } else {
            is_one_of(&["tgz", "tbz", "tbz2", "txz", "tzst"]).then(|| name.with_extension("tar"))
        }
    }

    /// Reads what `packed` holds, through all its members. `on_surplus` is called if other bytes follow the last.
    pub fn decompress<'a>(
        self,
        packed: impl Read + Send + 'a,
        nesting: Nesting,
        on_surplus: impl FnOnce() + Send + 'a,
    ) -> io::Result<Decompressor<'a>> {
        let packed = BufReader::new(Box::new(packed) as Stream);
        let (stream, what): (Stream, _) = match self {
            Compression::Gzip | Compression::Bzip2 => {
                let member = Some(Member::new(self, Cursor::new(Vec::new()).chain(packed)));
                let what = if self == Compression::Gzip { "gzip data" } else { "bzip2 data" };
                (
                    Box::new(Members { compression: self, member, on_surplus: Some(Box::new(on_surplus)) }),
                    what,
                )
            }
            Compression::Xz => {
                (Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, MOST_XZ_KILOBYTES)), "xz data")
            }
            Compression::Zstd => (Box::new(zstd::Decoder::with_buffer(packed)?), "zstd data"),
        };
        Ok(Decompressor(nesting.limit(stream, what)))
    }
}

type Stream<'a> = Box<dyn Read + Send + 'a>;

pub struct Decompressor<'a>(Limited<Stream<'a>>);

impl Read for Decompressor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

/// The first bytes of a member, which were read to recognise it, and the rest of the file.
type Packed<'a> = Chain<Cursor<Vec<u8>>, BufReader<Stream<'a>>>;

enum Member<'a> {
    Gzip(Box<GzDecoder<Packed<'a>>>),
    Bzip2(BzDecoder<Packed<'a>>),
}

impl<'a> Member<'a> {
    fn new(compression: Compression, packed: Packed<'a>) -> Self {
        match compression {
            Compression::Gzip => Member::Gzip(GzDecoder::new(packed).into()),
            _ => Member::Bzip2(BzDecoder::new(packed)),
        }
    }

    fn into_rest(self) -> BufReader<Stream<'a>> {
        match self {
            Member::Gzip(decoder) => decoder.into_inner().into_inner().1,
            Member::Bzip2(decoder) => decoder.into_inner().into_inner().1,
        }
    }
}

/// The libraries' readers of several members fail on a line end after the last, which `gzip` and `bzip2` forgive.
struct Members<'a> {
    compression: Compression,
    member: Option<Member<'a>>,
    on_surplus: Option<Box<dyn FnOnce() + Send + 'a>>,
}

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = match &mut self.member {
                Some(Member::Gzip(decoder)) => decoder.read(buffer)?,
                Some(Member::Bzip2(decoder)) => decoder.read(buffer)?,
                None => 0,
            };
            let Some(ended) = self.member.take_if(|_| length == 0 && !buffer.is_empty()) else {
                return Ok(length);
            };
            let (mut rest, mut start) = (ended.into_rest(), Vec::new());
            let mark: &[u8] = if self.compression == Compression::Gzip { b"\x1f\x8b" } else { b"BZh" };
            if !rest.fill_buf()?.is_empty() {
                rest.by_ref().take(mark.len() as u64).read_to_end(&mut start)?;
                // A file that ends within the mark is cut short, and the next decoder says so.
                if mark.starts_with(&start) {
                    self.member = Some(Member::new(self.compression, Cursor::new(start).chain(rest)));
                } else if let Some(tell) = self.on_surplus.take() {
                    tell();
                }
            }
        }
    }
}
