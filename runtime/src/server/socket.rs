//! A connection's stream, as hyper reads and writes it.

use std::io::{ErrorKind, IoSlice, Result};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use http::StatusCode;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Sleep, sleep};
use tokio_util::sync::WaitForCancellationFutureOwned;

use super::activity::{Activity, Busy};
use crate::dispatch::Dispatcher;

/// Up to this size, copying a response's head and body into one buffer is faster than a vectored write.
const MAX_JOINED_BYTES: usize = 4096;

/// hyper doubles its buffer whenever a read fills it, and an idle connection keeps that buffer. This stops it at 128
/// KiB.
const MAX_READ_BYTES: u64 = (128 << 10) - 1;

pub struct Socket {
    pub stream: TcpStream,
    /// One of `--max-connections`. A socket that has been upgraded keeps it.
    _permit: OwnedSemaphorePermit,
    activity: Arc<Activity>,
    dispatcher: Arc<Dispatcher>,
    /// Set once an upgraded socket is read.
    stopping: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
    /// Set while a write waits for the client to read. It marks the connection as busy and holds the send timeout.
    blocked: Option<(Busy, Pin<Box<Sleep>>)>,
    joined: Vec<u8>,
    /// [`Activity::finished`] when everything had last been written.
    flushed_at: Option<u64>,
    /// hyper answers a request that it cannot parse by itself, with no body. That response is not sent. Its status is
    /// put here, so that the connection can send one that says why.
    pub unparsed: Option<StatusCode>,
}

impl Socket {
    pub fn new(
        stream: TcpStream,
        permit: OwnedSemaphorePermit,
        activity: Arc<Activity>,
        dispatcher: Arc<Dispatcher>,
    ) -> Self {
        Self {
            stream,
            _permit: permit,
            activity,
            dispatcher,
            stopping: None,
            blocked: None,
            joined: Vec::new(),
            flushed_at: Some(0),
            unparsed: None,
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<Result<()>> {
        let Self { stream, activity, dispatcher, stopping, .. } = self.get_mut();
        // At shutdown, the input of a WebSocket ends. Its handler can still write a last message.
        if activity.is_upgraded() {
            let stopping = stopping.get_or_insert_with(|| Box::pin(dispatcher.stopping.clone().cancelled_owned()));
            if stopping.as_mut().poll(cx).is_ready() {
                return Poll::Ready(Ok(()));
            }
        }
        match buffer.remaining() as u64 {
            ..=MAX_READ_BYTES => Pin::new(stream).poll_read(cx, buffer),
            _ => pin!(stream.take(MAX_READ_BYTES)).poll_read(cx, buffer),
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context<'_>, pieces: &[IoSlice<'_>]) -> Poll<Result<usize>> {
        let Self { stream, activity, dispatcher, blocked, joined, flushed_at, unparsed, .. } = self.get_mut();
        // No request has begun since the last response was written, so this one is hyper's own.
        if flushed_at.is_some_and(|finished| activity.finished() == Some(finished))
            && let Some(status) = pieces.first().and_then(|head| StatusCode::from_bytes(head.get(9..12)?).ok())
        {
            unparsed.get_or_insert(status);
            return Poll::Ready(Ok(pieces.iter().map(|piece| piece.len()).sum()));
        }
        let written = if pieces.iter().map(|piece| piece.len()).sum::<usize>() <= MAX_JOINED_BYTES {
            joined.clear();
            pieces.iter().for_each(|piece| joined.extend_from_slice(piece));
            Pin::new(stream).poll_write(cx, joined)
        } else {
            Pin::new(stream).poll_write_vectored(cx, pieces)
        };
        if written.is_ready() {
            *blocked = None;
            return written;
        }
        let (_, timeout) =
            blocked.get_or_insert_with(|| (activity.begin(), Box::pin(sleep(dispatcher.settings.send_timeout))));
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
        // hyper stops reading once it holds bytes of a next request. A silent stream must still see its reader leave.
        if self.flushed_at.is_none()
            && self.activity.is_streaming()
            && let Poll::Ready(peeked) = self.stream.poll_peek(cx, &mut ReadBuf::new(&mut [0]))
            && peeked? == 0
        {
            return Poll::Ready(Err(ErrorKind::ConnectionAborted.into()));
        }
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        if self.unparsed.is_some() { Poll::Ready(Ok(())) } else { Pin::new(&mut self.stream).poll_shutdown(cx) }
    }
}
