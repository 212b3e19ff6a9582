//! A handler's result, encoded in one form that all surfaces use.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::HeaderList;
use crate::model::{Download, Error, File};
use crate::schema::first_non_finite;

/// A successful result, as middleware sees it.
#[derive(Clone, Debug)]
pub struct Reply {
    body: ReplyBody,
    /// The text from `render`, if the capability has that option and the surface shows text.
    pub(crate) text: Option<String>,
    pub(crate) headers: HeaderList,
}

#[derive(Clone, Debug)]
enum ReplyBody {
    Json(Bytes),
    File(Box<RawFile>),
    Download(Arc<UnreadDownload>),
}

#[derive(Debug)]
struct UnreadDownload {
    /// The clones of a reply share it, and only one can send it.
    download: Mutex<Option<Download>>,
    /// Its media type, name and size.
    json: Bytes,
}

/// A file's bytes as the handler returned them. The JSON form needs base64, so it is created only on demand.
#[derive(Clone, Debug)]
struct RawFile {
    file: File,
    json: OnceLock<Bytes>,
}

impl Reply {
    /// Creates a reply for middleware to return instead of the handler's. It should match the output schema.
    ///
    /// # Errors
    /// `internal` if the value cannot be written as JSON, for example because it holds a NaN.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::encode(value, true)
    }

    /// The output, as JSON text.
    ///
    /// The items of a stream have already been sent, so it is `[]`. For a [`Download`], it is an object with the
    /// `media_type`, `name` and `size`.
    pub fn json(&self) -> &[u8] {
        self.json_bytes()
    }

    pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, may_hold_floats: bool) -> Result<Self, Error> {
        let mut json = Vec::with_capacity(512);
        let written = serde_json::to_writer(&mut json, value);
        Self::checked(json, written, if may_hold_floats { first_non_finite(value) } else { None })
    }

    /// The part of encoding that is compiled once, and not for each type.
    fn checked(json: Vec<u8>, written: serde_json::Result<()>, non_finite: Option<f64>) -> Result<Self, Error> {
        check_encoded(written, non_finite).map(|()| Self::of_json(json.into()))
    }

    pub(crate) fn of_json(json: Bytes) -> Self {
        Self { body: ReplyBody::Json(json), text: None, headers: HeaderList::default() }
    }

    pub(crate) fn of_file(file: File) -> Self {
        let body = ReplyBody::File(Box::new(RawFile { file, json: OnceLock::new() }));
        Self { body, text: None, headers: HeaderList::default() }
    }

    /// The JSON of a reply that holds this download.
    pub(crate) fn about_download(download: &Download) -> Bytes {
        json!({ "media_type": download.media_type(), "name": download.name(), "size": download.size() })
            .to_string()
            .into()
    }

    pub(crate) fn of_download(download: Download) -> Self {
        let unread = UnreadDownload { json: Self::about_download(&download), download: Mutex::new(Some(download)) };
        Self { body: ReplyBody::Download(unread.into()), text: None, headers: HeaderList::default() }
    }

    pub(crate) fn with_text(self, text: String) -> Self {
        Self { text: Some(text), ..self }
    }

    fn json_bytes(&self) -> &Bytes {
        match &self.body {
            ReplyBody::Json(json) => json,
            ReplyBody::Download(unread) => &unread.json,
            ReplyBody::File(raw) => {
                raw.json.get_or_init(|| serde_json::to_vec(&raw.file).expect("a file's JSON is only strings").into())
            }
        }
    }

    pub(crate) fn into_json(self) -> Bytes {
        if let ReplyBody::Json(json) = self.body { json } else { self.json_bytes().clone() }
    }

    /// Reads the output back as the type that the capability returns. A reply from middleware may be something else.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(self.json())
            .map_err(|cause| Error::internal(format!("the output does not fit its schema: {cause}")))
    }

    /// The output of a capability that returns a file. It is JSON if it came from middleware, or from a type that
    /// wraps a [`File`].
    pub(crate) fn file(&self) -> Result<File, Error> {
        match &self.body {
            ReplyBody::File(raw) => Ok(raw.file.clone()),
            ReplyBody::Json(_) | ReplyBody::Download(_) => self.parse(),
        }
    }

    /// Takes the output of a capability that returns a download. Middleware may have returned a [`File`] instead.
    pub(crate) fn take_download(&self) -> Result<Download, Error> {
        let ReplyBody::Download(unread) = &self.body else { return self.file().map(Download::from) };
        let download = unread.download.lock().unwrap_or_else(PoisonError::into_inner).take();
        download.ok_or_else(|| Error::internal("middleware returned a download that has already been sent"))
    }

    /// A copy without spare capacity, to keep in the cache.
    pub(crate) fn compacted(self) -> Self {
        let body = match &self.body {
            ReplyBody::Json(json) => ReplyBody::Json(Bytes::copy_from_slice(json)),
            ReplyBody::Download(_) => return self,
            ReplyBody::File(raw) => {
                Self::of_file(File { data: Bytes::copy_from_slice(raw.file.bytes()), ..raw.file.clone() }).body
            }
        };
        Self { body, ..self }
    }

    /// About how many bytes of memory it holds.
    pub(crate) fn size(&self) -> usize {
        let body = match &self.body {
            ReplyBody::Json(_) | ReplyBody::Download(_) => self.json().len(),
            ReplyBody::File(raw) => raw.file.bytes().len(),
        };
        body + self.headers.size() + self.text.as_ref().map_or(0, String::len)
    }
}

pub(super) fn check_encoded(written: serde_json::Result<()>, non_finite: Option<f64>) -> Result<(), Error> {
    written.map_err(|cause| Error::internal(format!("the output cannot be written as JSON: {cause}")))?;
    match non_finite {
        Some(float) => Err(Error::internal(format!("the output holds {float}, for which JSON has no number"))),
        None => Ok(()),
    }
}
