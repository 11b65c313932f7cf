//! The limits on packing, which hold for all the layers of a file together.

use std::io::{self, Read};

use crate::limits::{Limits, exceeded};

/// How deep some bytes lie in the file that arrived, and how large they may become.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    layers: usize,
    /// The most bytes that they may unpack to. `None` outside any layer.
    room: Option<u64>,
    ratio: usize,
}

impl Nesting {
    /// The nesting of what a further layer holds. `size` is that of the layer, if it is known.
    pub fn enter(self, size: Option<u64>, limits: &Limits) -> io::Result<Nesting> {
        if self.layers >= limits.max_archive_depth {
            let what = "the number of archives and wrappers within each other";
            let limit = limits.max_archive_depth;
            return Err(io::Error::other(exceeded("limit.archive-depth", what, limit, "max-archive-depth")));
        }
        let ratio = limits.max_archive_expansion;
        let own = size.map(|size| size.saturating_mul(ratio as u64));
        Ok(Nesting { layers: self.layers + 1, room: self.room.into_iter().chain(own).min(), ratio })
    }

    /// The nesting of an entry that takes `part` of an archive's `whole` bytes. It gets that share of the room.
    pub fn share(self, part: u64, whole: u64) -> Nesting {
        let share = |room| (u128::from(room) * u128::from(part.min(whole)) / u128::from(whole.max(1))) as u64;
        Nesting { room: self.room.map(share), ..self }
    }

    pub fn room(self) -> u64 {
        self.room.unwrap_or(u64::MAX)
    }

    pub(super) fn too_much(self) -> io::Error {
        let what = "the ratio of unpacked to packed size";
        io::Error::other(exceeded("limit.archive-expansion", what, self.ratio, "max-archive-expansion"))
    }

    /// The bytes of `unpacked`, with an error in place of those that there is no room for.
    pub(super) fn limit<R: Read>(self, unpacked: R, what: &'static str) -> Limited<R> {
        Limited { unpacked, left: self.room(), nesting: self, what }
    }
}

pub(super) struct Limited<R> {
    pub unpacked: R,
    left: u64,
    nesting: Nesting,
    /// What the packed bytes are called in a message.
    what: &'static str,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.unpacked.read(buffer).map_err(|cause| super::damaged(self.what, cause))?;
        self.left = self.left.checked_sub(length as u64).ok_or_else(|| self.nesting.too_much())?;
        Ok(length)
    }
}
