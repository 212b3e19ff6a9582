//! The files that travel beside a call's input, and not in it.
//!
//! A surface puts a placeholder in the input for each. When the handler's types are parsed, an `Upload` looks its
//! content up here, wherever in those types it is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use bytesize::ByteSize;
use serde_json::json;

use super::{Chunks, Error, File};

const SCHEME: &str = "upload:";

tokio::task_local! {
    /// The running call's attachments, and its `max_body`.
    static CURRENT: (Attachments, SharedLimit);
}

/// A capability's `max_body`, and how much of all its uploads has been read.
#[derive(Clone, Default)]
struct SharedLimit(Option<u64>, Arc<AtomicU64>);

#[derive(Clone, Default)]
pub(crate) struct Attachments(Vec<Attachment>);

/// An input can be parsed more than once, so the content stays here until it is first read.
#[derive(Clone)]
pub(crate) struct Attachment {
    pub size: Option<u64>,
    content: Arc<Mutex<Option<Chunks>>>,
    limit: SharedLimit,
}

impl Attachment {
    fn new(size: Option<u64>, content: Chunks) -> Self {
        Self { size, content: Arc::new(Mutex::new(Some(content))), limit: SharedLimit::default() }
    }

    fn inline(file: &File) -> Self {
        Self::new(Some(file.data.len() as u64), Chunks::of_bytes(file.data.clone()))
    }

    /// The content of a file in the running call's input, which may be a placeholder.
    pub fn of(file: &File) -> Self {
        let (attached, limit) = CURRENT.try_with(|(all, limit)| (all.get(file), limit.clone())).unwrap_or_default();
        Self { limit, ..attached.unwrap_or_else(|| Self::inline(file)) }
    }

    pub fn take(&self) -> Chunks {
        let content = self.content.lock().unwrap_or_else(PoisonError::into_inner).take();
        let content =
            content.unwrap_or_else(|| Chunks::failed(Error::invalid_input("the input names one upload twice")));
        let (SharedLimit(limit @ Some(_), total), mut counted) = (self.limit.clone(), 0) else { return content };
        content.counted(move |size, _| {
            let more = size - std::mem::replace(&mut counted, size);
            check_upload_size(total.fetch_add(more, Relaxed) + more, limit)
        })
    }
}

impl Attachments {
    /// Adds a file, and returns its placeholder as JSON text.
    pub fn add(&mut self, media_type: &str, name: Option<&str>, size: Option<u64>, content: Chunks) -> String {
        let placeholder = Self::placeholder(self.0.len(), media_type, name);
        self.0.push(Attachment::new(size, content));
        placeholder
    }

    /// What [`Self::add`] returns for the file at this position.
    pub fn placeholder(position: usize, media_type: &str, name: Option<&str>) -> String {
        let file = File::new(media_type, []).with_uri(format!("{SCHEME}{position}"));
        json!(File { name: name.map(String::from), ..file }).to_string()
    }

    /// Whether no handler has begun to read them, so that another call can have them.
    pub fn are_unread(&self) -> bool {
        self.0.iter().all(|file| file.content.lock().is_ok_and(|content| content.is_some()))
    }

    /// Makes them available to the uploads that `handler` parses. `limit` is for all of those together.
    pub fn during<T>(self, limit: Option<u64>, handler: impl Future<Output = T>) -> impl Future<Output = T> {
        CURRENT.scope((self, SharedLimit(limit, Arc::default())), handler)
    }

    /// The size and the content of a file in an input, which may be a placeholder.
    pub fn content_of(&self, file: &File) -> (Option<u64>, Chunks) {
        let found = self.get(file).unwrap_or_else(|| Attachment::inline(file));
        (found.size, found.take())
    }

    fn get(&self, placeholder: &File) -> Option<Attachment> {
        self.0.get(placeholder.uri()?.strip_prefix(SCHEME)?.parse::<usize>().ok()?).cloned()
    }
}

/// Checks the size of an upload against the capability's `max_body`.
pub(crate) fn check_upload_size(size: u64, limit: Option<u64>) -> Result<(), Error> {
    match limit.filter(|&limit| size > limit) {
        Some(limit) => Err(Error::too_large(format!("the upload is larger than {} (`max_body`)", ByteSize(limit)))),
        None => Ok(()),
    }
}
