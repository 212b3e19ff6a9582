//! Splits a `multipart/form-data` body into its parts, without reading ahead.
//!
//! multer reads all that its source has ready, and buffers a part's headers without limit. So it is handed one piece at
//! a time, and only when it cannot go on without one.

use std::convert::Infallible;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use multer::{Field, Multipart};

use crate::model::{Chunks, Error};

/// How much may arrive without leading to a part or to content.
const MAX_HEAD_BYTES: usize = 16 << 10;

pub struct PartReader {
    parser: Multipart<'static>,
    part: Option<Field<'static>>,
    feed: Feed,
}

pub struct PartHead {
    pub field: String,
    pub file_name: Option<String>,
    pub media_type: Option<String>,
}

struct Feed {
    body: Chunks,
    /// `None` once the body has ended.
    to_parser: Option<Sender<Bytes>>,
}

impl PartReader {
    pub fn new(body: Chunks, content_type: &str) -> Result<Self, Error> {
        let (boundary, (to_parser, pieces)) = (multer::parse_boundary(content_type).map_err(malformed)?, channel());
        let source = stream::poll_fn(move |_| match pieces.try_recv() {
            Err(TryRecvError::Empty) => Poll::Pending,
            piece => Poll::Ready(piece.ok().map(Ok::<Bytes, Infallible>)),
        });
        Ok(Self {
            parser: Multipart::new(source, boundary),
            part: None,
            feed: Feed { body, to_parser: Some(to_parser) },
        })
    }

    pub async fn next_part(&mut self) -> Result<Option<PartHead>, Error> {
        self.part = None;
        self.part = self.feed.until(|cx| self.parser.poll_next_field(cx)).await?;
        let Some(part) = &self.part else { return Ok(None) };
        Ok(Some(PartHead {
            field: part.name().ok_or_else(|| malformed("a part has no name"))?.into(),
            // Browsers and curl escape a quote in this way, and leave `%` itself as it is.
            file_name: part.file_name().map(|name| name.replace("%22", "\"")),
            media_type: part.content_type().map(ToString::to_string),
        }))
    }

    /// The next piece of the current part.
    pub async fn next_piece(&mut self) -> Result<Option<Bytes>, Error> {
        let Some(part) = &mut self.part else { return Ok(None) };
        self.feed.until(|cx| part.poll_next_unpin(cx).map(Option::transpose)).await
    }

    /// Reads what follows the last part, so that the connection can be used again.
    pub async fn finish(&mut self) -> Result<(), Error> {
        while self.feed.body.next().await?.is_some() {}
        Ok(())
    }
}

impl Feed {
    async fn until<T>(&mut self, mut parse: impl FnMut(&mut Context) -> Poll<multer::Result<T>>) -> Result<T, Error> {
        let mut fed = 0;
        loop {
            if let Poll::Ready(parsed) = parse(&mut Context::from_waker(Waker::noop())) {
                return parsed.map_err(malformed);
            }
            let to_parser = self.to_parser.take().ok_or_else(|| malformed("it ends too early"))?;
            if fed > MAX_HEAD_BYTES {
                return Err(malformed("no part begins within 16 KiB; check the boundary in `Content-Type`"));
            }
            if let Some(piece) = self.body.next().await? {
                fed += piece.len();
                self.to_parser = to_parser.send(piece).is_ok().then_some(to_parser);
            }
        }
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::invalid_input(format!("the body is not a whole `multipart/form-data` form: {cause}"))
}
