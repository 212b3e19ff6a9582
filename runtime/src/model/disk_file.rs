//! A file on the disk that is being sent.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Seek, SeekFrom};

use super::Error;

/// Fails once the file has been overwritten, so that nobody gets a mix of two versions. It may grow, as a log does.
pub struct DiskFile {
    pub file: File,
    pub when_opened: Metadata,
}

impl DiskFile {
    /// A hash, so that it tells a caller nothing about the disk.
    pub fn version(&self) -> String {
        let found = &self.when_opened;
        // A file that replaces another within one tick of the clock differs in its inode.
        let inode: u64 = cfg_select! {
            unix => std::os::unix::fs::MetadataExt::ino(found),
            _ => 0,
        };
        format!(
            "{:x}",
            BuildHasherDefault::<DefaultHasher>::new().hash_one((found.len(), found.modified().ok(), inode))
        )
    }
}

impl Read for DiskFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, now) = (self.file.read(buffer)?, self.file.metadata()?);
        if now.len() <= self.when_opened.len() && now.modified().ok() != self.when_opened.modified().ok() {
            return Err(Error::unavailable("the file was changed while it was being sent; try again").into());
        }
        Ok(count)
    }
}

impl Seek for DiskFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
