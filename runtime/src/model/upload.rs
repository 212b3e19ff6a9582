//! A file that a handler reads while it arrives.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use tokio::io::{AsyncRead, ReadBuf};

use super::attachment::Attachment;
use super::running::on_blocking_pool;
use super::{Chunks, Error, File, InlineFile, write_whole};

/// Marks the schema of an [`Upload`].
pub(crate) const UPLOAD_KEYWORD: &str = "x-onefold-upload";

/// A file of any size, as an input. The handler reads it while it arrives.
///
/// HTTP takes it as the request's body or as a part of a form, and the command line takes a path. MCP and cases take a
/// [`File`] or a `data:` URI. An upload that is cut short or is too large gives a read error, and never an end of file.
/// With `?`, that error keeps its code.
///
/// A plain `fn` uses [`Read`], [`BufRead`] or [`Self::save_blocking`]. These block, and so they panic in an `async fn`,
/// which uses [`AsyncRead`], [`Self::chunk`] or [`Self::save`].
///
/// ```
/// use std::io::BufRead;
///
/// use onefold::{Error, File, Upload, capability};
///
/// /// Count the lines of a file.
/// #[capability(mcp, http = "POST /lines", cli, max_body = "1GiB")]
/// fn lines(file: Upload) -> Result<u64, Error> {
///     file.split(b'\n').try_fold(0, |count, line| Ok(line.map(|_| count + 1)?))
/// }
///
/// assert_eq!(lines(File::new("text/plain", "a\nb\n").into()), Ok(2));
/// ```
pub struct Upload {
    name: Option<String>,
    media_type: String,
    source: Attachment,
    /// Taken from the source at the first read. The mutex is never locked, and only makes the type `Sync`.
    content: Mutex<Option<Chunks>>,
}

impl Upload {
    /// The name that the caller gave it, without any folder. It is the caller's text, and may be any file's name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The media type that the caller gave it, or `application/octet-stream`. Nothing has checked it.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Its size in bytes, if that is known before it is read.
    pub fn size(&self) -> Option<u64> {
        self.source.size
    }

    /// Waits for the next piece. Returns `None` at the end of a complete upload.
    ///
    /// # Errors
    /// If the upload was cut short, stalled, or is too large.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        self.content().next().await
    }

    /// Writes it to `path`, completely or not at all, and returns its size. An existing file is replaced at the end,
    /// and so is a symbolic link.
    ///
    /// # Errors
    /// If the upload cannot be read or the file cannot be written. No file is then left behind.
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
    pub fn save_blocking(mut self, path: impl AsRef<Path>) -> Result<u64, Error> {
        Ok(write_whole(path.as_ref(), &mut self)?)
    }

    fn content(&mut self) -> &mut Chunks {
        self.content.get_mut().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| self.source.take())
    }
}

/// Makes an upload for a unit test.
impl From<File> for Upload {
    fn from(file: File) -> Self {
        let is_separator = |c| c == '/' || c == '\\' || (cfg!(windows) && c == ':');
        let name = file.name().and_then(|path| path.rsplit(is_separator).next());
        let name =
            name.filter(|name| !matches!(*name, "" | "." | "..")).map(|name| name.replace(char::is_control, "_"));
        Self { name, source: Attachment::of(&file), media_type: file.media_type, content: Mutex::default() }
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content().read(buffer)
    }

    fn read_to_string(&mut self, text: &mut String) -> io::Result<usize> {
        self.content().read_to_string(text).map_err(blaming_the_file)
    }
}

impl BufRead for Upload {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.content().fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.content().consume(count);
    }

    fn read_line(&mut self, line: &mut String) -> io::Result<usize> {
        self.content().read_line(line).map_err(blaming_the_file)
    }
}

/// The standard library's error for bytes that are not text would become `internal`.
fn blaming_the_file(cause: io::Error) -> io::Error {
    match cause.kind() {
        kind @ io::ErrorKind::InvalidData => {
            io::Error::new(kind, Error::invalid_input("the file is not UTF-8 text; save it in that encoding"))
        }
        _ => cause,
    }
}

impl AsyncRead for Upload {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let unread = ready!(self.get_mut().content().poll_fill(cx))?;
        buffer.put_slice(&unread.split_to(unread.len().min(buffer.remaining())));
        Poll::Ready(Ok(()))
    }
}

impl<'de> Deserialize<'de> for Upload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        InlineFile::deserialize(deserializer).map(|InlineFile(file)| file.into())
    }
}

impl JsonSchema for Upload {
    fn schema_name() -> Cow<'static, str> {
        "Upload".into()
    }

    fn schema_id() -> Cow<'static, str> {
        "onefold::Upload".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let uri =
            json_schema!({ "description": "A `data:` URI, such as `data:text/plain;base64,aGk=`.", "type": "string" });
        json_schema!({
            "description": "The content of a file.",
            "anyOf": [generator.subschema_for::<File>(), uri],
            UPLOAD_KEYWORD: true,
        })
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").field("name", &self.name).field("media_type", &self.media_type).finish_non_exhaustive()
    }
}
