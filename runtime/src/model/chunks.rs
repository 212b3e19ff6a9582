//! The content of an upload or a download, on its way in pieces.

use std::io::{self, BufRead, Read};
use std::panic::AssertUnwindSafe;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::Error;
use super::running::{on_blocking_pool, panicked, wait};

/// How much is read from a blocking source at once.
const CHUNK_BYTES: usize = 256 << 10;

/// Yields no empty piece. After a failure it repeats that failure, so that a broken file never seems to end.
pub(crate) struct Chunks {
    /// What has arrived and has not been read yet.
    unread: Bytes,
    rest: Result<Option<BoxStream<'static, Result<Bytes, Error>>>, Error>,
}

impl Chunks {
    pub fn of_bytes(bytes: Bytes) -> Self {
        Self { unread: bytes, rest: Ok(None) }
    }

    pub fn failed(error: Error) -> Self {
        Self { unread: Bytes::new(), rest: Err(error) }
    }

    pub fn of_stream(pieces: impl Stream<Item = Result<Bytes, Error>> + Send + 'static) -> Self {
        let pieces = AssertUnwindSafe(pieces).catch_unwind().map(|piece| piece.unwrap_or_else(panicked));
        Self { unread: Bytes::new(), rest: Ok(Some(pieces.boxed())) }
    }

    /// Reads on the blocking pool, which is left alone between reads.
    pub fn of_reader(reader: impl Read + Send + 'static) -> Self {
        Self::of_stream(stream::try_unfold(reader, |mut reader| {
            on_blocking_pool(move || {
                let mut piece = vec![0; CHUNK_BYTES];
                let count = loop {
                    match reader.read(&mut piece) {
                        Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                        count => break count?,
                    }
                };
                piece.truncate(count);
                // Many short pieces may wait for a slow reader, and must not each keep a whole buffer.
                piece.shrink_to_fit();
                Ok((count > 0).then(|| (piece.into(), reader)))
            })
        }))
    }

    /// Calls `check` with the number of bytes so far, after each piece and again at the end. An error ends the content.
    pub fn counted(mut self, mut check: impl FnMut(u64, bool) -> Result<(), Error> + Send + 'static) -> Self {
        let mut count = 0;
        Self::of_stream(stream::poll_fn(move |cx| {
            let piece = ready!(self.poll_next(cx)).and_then(|piece| {
                count += piece.as_ref().map_or(0, Bytes::len) as u64;
                check(count, piece.is_none()).map(|()| piece)
            });
            Poll::Ready(piece.transpose())
        }))
    }

    /// Waits until there are unread bytes, or the content has ended.
    pub fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<Result<&mut Bytes, Error>> {
        while self.unread.is_empty() {
            let Some(rest) = self.rest.as_mut().map_err(|error| error.clone())? else { break };
            match ready!(rest.poll_next_unpin(cx)) {
                Some(Ok(piece)) => self.unread = piece,
                Some(Err(error)) => self.rest = Err(error),
                None => self.rest = Ok(None),
            }
        }
        Poll::Ready(Ok(&mut self.unread))
    }

    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, Error>> {
        self.poll_fill(cx).map_ok(|unread| Some(std::mem::take(unread)).filter(|piece| !piece.is_empty()))
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        std::future::poll_fn(|cx| self.poll_next(cx)).await
    }

    pub fn into_stream(mut self) -> impl Stream<Item = Result<Bytes, Error>> + Send + Unpin {
        stream::poll_fn(move |cx| self.poll_next(cx).map(Result::transpose))
    }
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() && !matches!(self.rest, Ok(None)) {
            self.unread = wait(self.next())?.unwrap_or_default();
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, count: usize) {
        self.unread.advance(count);
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
