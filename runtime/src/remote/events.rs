//! Reads server-sent events, and the call that they describe.

use std::sync::Arc;

use bytes::BytesMut;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;
use tracing::Level;

use crate::binding::ProblemDocument;
use crate::handler::{ItemLines, ItemSource, MAX_QUEUED_BYTES, Observer, Progress, Reply};
use crate::model::{Chunks, Download, Error, JobProgress, Kind, Question};

pub struct EventReader {
    body: Chunks,
    unread: BytesMut,
    /// How much of `unread` is known to have no line break.
    searched: usize,
    event: Event,
}

#[derive(Default)]
pub struct Event {
    pub name: String,
    pub data: String,
}

impl EventReader {
    pub fn new(body: Chunks) -> Self {
        Self { body, unread: BytesMut::new(), searched: 0, event: Event::default() }
    }

    /// The next event that has data. It is cancel-safe.
    pub async fn next(&mut self) -> Result<Option<Event>, Error> {
        loop {
            let Some(end) = self.unread[self.searched..].iter().position(|&byte| byte == b'\n') else {
                self.searched = self.unread.len();
                let Some(piece) = self.body.next().await? else { return Ok(None) };
                self.unread.extend_from_slice(&piece);
                continue;
            };
            let line = self.unread.split_to(std::mem::take(&mut self.searched) + end + 1);
            let line = String::from_utf8_lossy(line.trim_ascii_end());
            match line.split_once(':') {
                Some(("event", name)) => self.event.name = name.trim_start().into(),
                Some(("data", data)) => self.event.data.push_str(data.trim_start()),
                None if line.is_empty() => {
                    if let Some(event) = Some(std::mem::take(&mut self.event)).filter(|event| !event.data.is_empty()) {
                        return Ok(Some(event));
                    }
                }
                _ => {}
            }
        }
    }

    /// The bytes that follow the last event that was read.
    fn into_rest(self) -> Chunks {
        Chunks::of_stream(stream::iter([Ok(self.unread.freeze())]).chain(self.body.into_stream()))
    }
}

/// The events of a stream, or of a whole call.
pub struct CallEvents {
    reader: EventReader,
    kind: Kind,
    observer: Option<Arc<dyn Observer>>,
    /// Items that have arrived and have not been read.
    items: ItemLines,
    end: Option<Result<(), Error>>,
}

#[derive(Deserialize)]
struct LogMessage {
    level: String,
    message: String,
}

#[derive(Deserialize)]
struct AboutDownload {
    media_type: String,
    name: Option<String>,
    size: Option<u64>,
}

impl CallEvents {
    pub fn new(body: Chunks, kind: Kind, observer: Option<Arc<dyn Observer>>) -> Self {
        Self { reader: EventReader::new(body), kind, observer, items: ItemLines::default(), end: None }
    }

    /// A stream that has arrived at once, and has ended in this way.
    pub fn of_items(items: ItemLines, end: Result<(), Error>) -> Self {
        Self { items, end: Some(end), ..Self::new(Chunks::of_bytes(Default::default()), Kind::Query, None) }
    }

    /// Waits for the `result` event. The content of a download follows it.
    pub async fn reply(mut self, is_download: bool) -> Result<Reply, Error> {
        let line = ItemLines(self.next_output().await?.data.into());
        let (json, text) = line.iter().next().unwrap_or_default();
        let mut reply = Reply::of_json(json.to_owned().into());
        if is_download {
            let AboutDownload { media_type, name, size } = reply.parse()?;
            let file = Download::stream(self.reader.into_rest().into_stream()).with_media_type(media_type);
            reply = Reply::of_download(
                size.into_iter().fold(name.into_iter().fold(file, Download::with_name), Download::with_size),
            );
        } else {
            self.finish().await;
        }
        Ok(text.into_iter().fold(reply, Reply::with_text))
    }

    /// Passes reports on until an item, the result or the end arrives. Unknown events are from a newer server.
    async fn next_output(&mut self) -> Result<Event, Error> {
        loop {
            let event =
                self.reader.next().await?.ok_or_else(|| connection_lost("the response ended early", self.kind))?;
            match (event.name.as_str(), &self.observer) {
                ("" | "result" | "end", _) => return Ok(event),
                ("error", _) => {
                    return Err(Question::reworded(serde_json::from_str::<ProblemDocument>(&event.data)?.into_error()));
                }
                ("progress", Some(observer)) => {
                    let JobProgress { done, total, message } = serde_json::from_str(&event.data)?;
                    observer.progress(Progress { done, total, message });
                }
                ("log", Some(observer)) => {
                    let LogMessage { level, message } = serde_json::from_str(&event.data)?;
                    observer.log(level.parse().unwrap_or(Level::INFO), &message);
                }
                _ => {}
            }
        }
    }

    async fn read_item(&mut self) {
        match self.next_output().await {
            Ok(Event { name, data }) if name.is_empty() => self.items.0.extend(data.bytes().chain([b'\n'])),
            end => self.end = Some(end.map(drop)),
        }
    }

    /// Reads the end of the body, so that the connection can be used again.
    async fn finish(&mut self) {
        while let Ok(Some(_)) = self.reader.next().await {}
    }
}

impl ItemSource for CallEvents {
    async fn next(&mut self) -> Result<Option<ItemLines>, Error> {
        if self.items.0.is_empty() && self.end.is_none() {
            self.read_item().await;
        }
        match self.queued() {
            lines if !lines.0.is_empty() => Ok(Some(lines)),
            _ => {
                self.finish().await;
                self.end.clone().transpose().map(|_| None)
            }
        }
    }

    fn queued(&mut self) -> ItemLines {
        while self.end.is_none() && self.items.0.len() < MAX_QUEUED_BYTES && self.read_item().now_or_never().is_some() {
        }
        std::mem::take(&mut self.items)
    }

    async fn stop(mut self) -> Result<(), Error> {
        while self.kind == Kind::Command && self.next().await?.is_some() {}
        Ok(())
    }
}

/// The error for a request that may have reached the server, and has no complete answer.
pub fn connection_lost(cause: &str, kind: Kind) -> Error {
    let caution = if kind == Kind::Command { "; it is a command, so it may have run" } else { "" };
    Error::unavailable(format!("the connection to the server broke: {cause}{caution}")).with_reason("connection_lost")
}
