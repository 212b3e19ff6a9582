//! Keeps the files of a form on disk until its other fields have arrived.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

use crate::model::running::on_blocking_pool;
use crate::model::{Chunks, Error};

/// One temporary file for all parts. It has no name, so nothing is left behind, even if the process is killed.
#[derive(Default)]
pub struct Spool {
    file: SharedFile,
    pub size: u64,
}

#[derive(Clone, Default)]
struct SharedFile(Arc<Mutex<Option<File>>>);

impl Spool {
    pub async fn append(&mut self, piece: Bytes) -> Result<(), Error> {
        let (file, start) = (self.file.clone(), self.size);
        self.size += piece.len() as u64;
        let failed = |cause| Error::internal(format!("a form cannot be stored in the temporary folder: {cause}"));
        on_blocking_pool(move || file.at(start, |file| file.write_all(&piece)).map_err(failed)).await
    }

    /// What was appended from `start` up to now.
    pub fn content_from(&self, start: u64) -> Chunks {
        Chunks::of_reader(Section(self.file.clone(), start..self.size))
    }
}

impl SharedFile {
    fn at<T>(&self, position: u64, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut created = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *created {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(position))?;
        work(file)
    }
}

struct Section(SharedFile, Range<u64>);

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, left) = self;
        let count = file.at(left.start, |file| file.take(left.end - left.start).read(buffer))?;
        left.start += count as u64;
        Ok(count)
    }
}
