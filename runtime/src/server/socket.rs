//! A connection's stream, as hyper reads and writes it.

use std::io::{ErrorKind, IoSlice, Result};
use std::pin::{Pin, pin};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use http::StatusCode;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

use super::activity::{Activity, Busy};

/// Up to this size, copying a response's head and body into one buffer is faster than a vectored write.
const MAX_JOINED_BYTES: usize = 4096;

/// hyper doubles its buffer whenever a read fills it, and an idle connection keeps that buffer. This stops it at 128
/// KiB.
const MAX_READ_BYTES: u64 = (128 << 10) - 1;

pub struct Socket<'a> {
    stream: Pin<&'a mut TcpStream>,
    activity: &'a Arc<Activity>,
    send_timeout: Duration,
    /// Set while a write waits for the client to read. It marks the connection as busy and holds the send timeout.
    blocked: Option<(Busy, Pin<Box<Sleep>>)>,
    joined: Vec<u8>,
    /// [`Activity::finished`] when everything had last been written.
    flushed_at: Option<u64>,
    /// hyper answers a request that it cannot parse by itself, with no body. That response is not sent. Its status is
    /// put here, so that the connection can send one that says why.
    unparsed: &'a OnceLock<StatusCode>,
}

impl<'a> Socket<'a> {
    pub fn new(
        stream: &'a mut TcpStream,
        activity: &'a Arc<Activity>,
        send_timeout: Duration,
        unparsed: &'a OnceLock<StatusCode>,
    ) -> Self {
        Self {
            stream: Pin::new(stream),
            activity,
            send_timeout,
            blocked: None,
            joined: Vec::new(),
            flushed_at: Some(0),
            unparsed,
        }
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<Result<()>> {
        match buffer.remaining() as u64 {
            ..=MAX_READ_BYTES => self.stream.as_mut().poll_read(cx, buffer),
            _ => pin!(self.stream.as_mut().take(MAX_READ_BYTES)).poll_read(cx, buffer),
        }
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context<'_>, pieces: &[IoSlice<'_>]) -> Poll<Result<usize>> {
        let Self { stream, activity, send_timeout, blocked, joined, flushed_at, unparsed } = self.get_mut();
        // No request has begun since the last response was written, so this one is hyper's own.
        if flushed_at.is_some_and(|finished| activity.finished() == Some(finished))
            && let Some(status) = pieces.first().and_then(|head| StatusCode::from_bytes(head.get(9..12)?).ok())
        {
            unparsed.get_or_init(|| status);
            return Poll::Ready(Ok(pieces.iter().map(|piece| piece.len()).sum()));
        }
        let written = if pieces.iter().map(|piece| piece.len()).sum::<usize>() <= MAX_JOINED_BYTES {
            joined.clear();
            pieces.iter().for_each(|piece| joined.extend_from_slice(piece));
            stream.as_mut().poll_write(cx, joined)
        } else {
            stream.as_mut().poll_write_vectored(cx, pieces)
        };
        if written.is_ready() {
            *blocked = None;
            return written;
        }
        let (_, timeout) = blocked.get_or_insert_with(|| (activity.begin(), Box::pin(sleep(*send_timeout))));
        timeout.as_mut().poll(cx).map(|()| Err(ErrorKind::TimedOut.into()))
    }

    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        self.flushed_at = self.activity.finished();
        self.stream.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        if self.unparsed.get().is_some() { Poll::Ready(Ok(())) } else { self.stream.as_mut().poll_shutdown(cx) }
    }
}
