//! Writing a huge file that will be synced, and that the run will not read again.

use std::fs::File;
use std::io::{self, Write};

const STEP: usize = 32 << 20;

/// Sends the bytes on to the disk as they come. The sync at the end then has little to wait for, and the
/// system's cache reuses a few pages where it would fill up with the file.
pub struct WriteBehind<'a> {
    file: &'a File,
    unsent: usize,
}

impl<'a> WriteBehind<'a> {
    pub fn new(file: &'a File) -> Self {
        WriteBehind { file, unsent: 0 }
    }
}

impl Write for WriteBehind<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.unsent += length;
        if self.unsent >= STEP {
            self.unsent = 0;
            // Starts to write the dirty pages, and frees the clean ones. A failure to write shows at the sync.
            #[cfg(target_os = "linux")]
            {
                _ = rustix::fs::fadvise(self.file, 0, None, rustix::fs::Advice::DontNeed);
            }
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
