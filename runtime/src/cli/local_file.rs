//! A file that the user has named for an upload.

use std::fs;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::model::{Chunks, Error, guess_media_type};

pub struct LocalFile {
    pub name: Option<String>,
    pub media_type: &'static str,
    /// Only a regular file has a size, and only such a file can be read twice.
    pub size: Option<u64>,
    /// `None` for stdin.
    file: Option<fs::File>,
    was_read: Arc<AtomicBool>,
}

impl LocalFile {
    /// `-` is stdin.
    pub fn open(path: &str) -> Result<Self, Error> {
        let unreadable = |cause: io::Error| Error::invalid_input(format!("cannot read `{path}`: {cause}"));
        let file = (path != "-").then(|| fs::File::open(path)).transpose().map_err(unreadable)?;
        let found = file.as_ref().map(fs::File::metadata).transpose().map_err(unreadable)?;
        if found.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(unreadable(io::ErrorKind::IsADirectory.into()));
        }
        let name = Path::new(path).file_name().filter(|_| file.is_some()).map(|name| name.to_string_lossy().into());
        let size = found.filter(fs::Metadata::is_file).map(|found| found.len());
        Ok(Self { name, media_type: guess_media_type(path), size, file, was_read: Arc::default() })
    }

    /// The content from its start. A call is repeated after a question, and then reads it again.
    pub fn content(&self) -> Result<Chunks, Error> {
        if self.size.is_none() && self.was_read.load(Relaxed) {
            return Err(Error::invalid_input("a pipe cannot be read again after a question; answer with `--answer`"));
        }
        let content = match self.file.as_ref().map(fs::File::try_clone).transpose()? {
            Some(mut file) if self.size.is_some() => file.rewind().map(|()| Chunks::of_reader(file))?,
            Some(pipe) => Chunks::of_reader(pipe),
            None => Chunks::of_reader(io::stdin()),
        };
        let was_read = self.was_read.clone();
        Ok(content.counted(move |_, _| {
            was_read.store(true, Relaxed);
            Ok(())
        }))
    }
}
