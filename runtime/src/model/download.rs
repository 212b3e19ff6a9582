//! A file that is sent while it is read.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, fs};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};

use super::disk_file::DiskFile;
use super::running::on_blocking_pool;
use super::{Chunks, Error, File, write_whole};

pub(crate) const OCTET_STREAM: &str = "application/octet-stream";

/// A file of any size, as an output. It is sent while it is read.
///
/// HTTP sends it as an attachment, and a client can resume it if the source can seek. The command line writes it to
/// `--output`. MCP embeds a small one, and links to a large one.
///
/// ```
/// use onefold::{Download, Error, capability};
///
/// /// Get today's backup.
/// #[capability(mcp, http = "GET /backup", cli)]
/// fn backup() -> Result<Download, Error> {
///     Ok(Download::open("backups/today.tar")?.with_name("backup.tar"))
/// }
///
/// assert_eq!(backup().unwrap_err().code(), onefold::Code::NotFound);
/// ```
#[must_use = "nothing is sent until the handler returns this"]
pub struct Download {
    name: Option<String>,
    media_type: Option<String>,
    size: Option<u64>,
    pub(crate) version: Option<String>,
    pub(crate) modified: Option<SystemTime>,
    /// The call's slot, which stays taken until the content has been read.
    pub(crate) slot: Option<Arc<dyn Send + Sync>>,
    source: Source,
}

enum Source {
    Seekable(Box<dyn Seekable>),
    Sequential(Chunks),
}

trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Download {
    /// Sends a file from the disk, with its name, and with a version that changes when the file does.
    ///
    /// Any path is opened. If a caller chooses a part of it, check that the caller may read that file.
    ///
    /// # Errors
    /// If it cannot be opened. With `?`, a missing file is `not_found`, and any other failure is `internal`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let name = path.as_ref().file_name().map(|name| name.to_string_lossy().into_owned());
        let missing = || io::Error::new(io::ErrorKind::NotFound, Error::not_found("there is no such file"));
        let mut file = fs::File::open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => missing(),
            _ => cause,
        })?;
        let found = file.metadata()?;
        match found.file_type() {
            kind if kind.is_dir() => Err(missing()),
            kind if !kind.is_file() => Ok(Self { name, ..Self::reader(file) }),
            // The files of `/proc` claim to be empty.
            _ if found.len() == 0 && file.read(&mut [0])? > 0 => {
                file.rewind().map(|()| Self { name, ..Self::reader(file) })
            }
            _ => {
                let (modified, file) = (found.modified().ok(), DiskFile { file, when_opened: found });
                Ok(Self { name, modified, version: Some(file.version()), ..Self::seekable(file)? })
            }
        }
    }

    /// Sends all of a source that can seek, from its start. Add [`Self::with_version`] so that clients can resume it.
    ///
    /// # Errors
    /// If it cannot seek to its end, to find its size.
    pub fn seekable(mut source: impl Read + Seek + Send + 'static) -> io::Result<Self> {
        Ok(Self { size: Some(source.seek(SeekFrom::End(0))?), ..Self::of(Source::Seekable(Box::new(source))) })
    }

    /// Sends what a reader gives. It may block.
    pub fn reader(source: impl Read + Send + 'static) -> Self {
        Self::of(Source::Sequential(Chunks::of_reader(source)))
    }

    /// Sends the pieces of an async stream. The first error ends the download.
    pub fn stream<B: Into<Bytes>, E: Into<Error>>(pieces: impl Stream<Item = Result<B, E>> + Send + 'static) -> Self {
        Self::of(Source::Sequential(Chunks::of_stream(pieces.map(|piece| piece.map(Into::into).map_err(Into::into)))))
    }

    fn of(source: Source) -> Self {
        Self { name: None, media_type: None, size: None, version: None, modified: None, slot: None, source }
    }

    /// Suggests a name to save it under. Any text is safe.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the media type. By default, it is guessed from the name's extension.
    pub fn with_media_type(self, media_type: impl Into<String>) -> Self {
        Self { media_type: Some(media_type.into()), ..self }
    }

    /// States the size of a reader or a stream. The download fails if the content has another size. A source that
    /// can seek keeps its own size.
    pub fn with_size(self, size: u64) -> Self {
        if self.can_seek() { self } else { Self { size: Some(size), ..self } }
    }

    /// Sets the text of the `ETag`, such as a hash. It must change whenever the content does.
    pub fn with_version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), modified: None, ..self }
    }

    /// The suggested name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        self.media_type.as_deref().unwrap_or_else(|| guess_media_type(self.name().unwrap_or_default()))
    }

    /// Its size in bytes, if that is known before it is read.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The content, in pieces. After an error, it repeats that error.
    pub fn into_stream(self) -> impl Stream<Item = Result<Bytes, Error>> + Send + Unpin {
        self.into_chunks(None).into_stream()
    }

    /// The content, for a unit test or a plain `fn`. Reading it blocks, and so it panics in async code.
    pub fn into_reader(self) -> impl BufRead + Send {
        self.into_chunks(None)
    }

    /// Writes it to `path`, completely or not at all, and returns its size. An existing file is replaced at the end.
    ///
    /// # Errors
    /// If the content breaks off or the file cannot be written. No file is then left behind.
    pub async fn save(self, path: impl AsRef<Path>) -> Result<u64, Error> {
        let path = path.as_ref().to_owned();
        on_blocking_pool(|| self.save_blocking(path)).await
    }

    /// [`Self::save`] for a plain `fn`.
    ///
    /// # Errors
    /// As [`Self::save`].
    ///
    /// # Panics
    /// If it has to wait in async code.
    pub fn save_blocking(self, path: impl AsRef<Path>) -> Result<u64, Error> {
        Ok(write_whole(path.as_ref(), &mut self.into_chunks(None))?)
    }

    pub(crate) fn can_seek(&self) -> bool {
        matches!(self.source, Source::Seekable(_))
    }

    /// The content, or a range of it. Only a source that can seek takes a range.
    pub(crate) fn into_chunks(self, range: Option<Range<u64>>) -> Chunks {
        let Self { source, slot, size, .. } = self;
        let (start, size) = range.map_or((0, size), |range| (range.start, Some(range.end - range.start)));
        let content = match source {
            Source::Sequential(content) => content,
            Source::Seekable(source) => read_from(source, start, size.unwrap_or(u64::MAX)),
        };
        content.counted(move |count, has_ended| {
            let _until_dropped = &slot;
            match size.filter(|&size| count > size || (has_ended && count < size)) {
                Some(size) => Err(Error::internal(format!("the download has {count} bytes, and should have {size}"))),
                None => Ok(()),
            }
        })
    }

    /// Reads it into memory. Returns `None` if it has more than `max_bytes`.
    pub(crate) async fn into_file(self, max_bytes: usize) -> Result<Option<File>, Error> {
        if self.size.is_some_and(|size| size > max_bytes as u64) {
            return Ok(None);
        }
        let empty = File { name: self.name.clone(), ..File::new(self.media_type(), []) };
        let (mut content, mut data) = (self.into_chunks(None), Vec::new());
        while let Some(piece) = content.next().await? {
            if data.len() + piece.len() > max_bytes {
                return Ok(None);
            }
            data.extend_from_slice(&piece);
        }
        Ok(Some(File { data: data.into(), ..empty }))
    }
}

fn read_from(mut source: Box<dyn Seekable>, start: u64, size: u64) -> Chunks {
    let seek = on_blocking_pool(move || {
        source.seek(SeekFrom::Start(start))?;
        Ok(Chunks::of_reader(source.take(size)).into_stream())
    });
    Chunks::of_stream(stream::once(seek).try_flatten())
}

pub(crate) fn guess_media_type(name: &str) -> &'static str {
    mime_guess::from_path(name).first_raw().unwrap_or(OCTET_STREAM)
}

/// Sends bytes that are already in memory.
impl From<File> for Download {
    fn from(File { media_type, name, data, .. }: File) -> Self {
        let (size, source) = (Some(data.len() as u64), Source::Seekable(Box::new(io::Cursor::new(data))));
        Self { name, size, media_type: Some(media_type), ..Self::of(source) }
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").field("name", &self.name).field("size", &self.size).finish_non_exhaustive()
    }
}
