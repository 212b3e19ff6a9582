//! A queue of outgoing lines, which one thread writes in batches.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// When this many bytes of responses are queued, the server reads no more requests until the client reads.
const MAX_QUEUED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Outbox {
    state: Mutex<OutboxState>,
    filled: Condvar,
    emptied: Notify,
}

#[derive(Default)]
struct OutboxState {
    lines: Vec<u8>,
    writer_sleeps: bool,
    closed: bool,
}

impl Outbox {
    /// Queues a line. The next [`Self::flush`] sends it.
    pub fn add(&self, pieces: &[impl AsRef<[u8]>]) {
        let mut state = self.state();
        if !state.closed {
            pieces.iter().for_each(|piece| state.lines.extend_from_slice(piece.as_ref()));
            state.lines.push(b'\n');
        }
    }

    pub fn flush(&self) {
        let mut state = self.state();
        if !state.lines.is_empty() && std::mem::take(&mut state.writer_sleeps) {
            drop(state);
            self.filled.notify_one();
        }
    }

    pub fn send(&self, line: &[u8]) {
        self.add(&[line]);
        self.flush();
    }

    pub fn has_room(&self) -> bool {
        self.state().lines.len() < MAX_QUEUED_BYTES
    }

    pub async fn room(&self) {
        loop {
            let emptied = self.emptied.notified();
            if self.has_room() {
                return;
            }
            emptied.await;
        }
    }

    /// Makes the writer stop after it has written the queued lines.
    pub fn close(&self) {
        self.state().closed = true;
        self.filled.notify_one();
    }

    /// Blocks until the outbox is closed and empty, or the stream fails.
    pub fn write_to(&self, mut output: impl Write) -> io::Result<()> {
        let mut batch = Vec::new();
        let mut written = Ok(());
        while written.is_ok() && self.take(&mut batch) {
            written = output.write_all(&batch).and_then(|()| output.flush());
            batch.clear();
            batch.shrink_to(1 << 20);
        }
        *self.state() = OutboxState { closed: true, ..OutboxState::default() };
        self.emptied.notify_waiters();
        written
    }

    fn take(&self, batch: &mut Vec<u8>) -> bool {
        let mut state = self.state();
        while state.lines.is_empty() && !state.closed {
            state.writer_sleeps = true;
            state = self.filled.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::swap(&mut state.lines, batch);
        drop(state);
        if batch.len() >= MAX_QUEUED_BYTES {
            self.emptied.notify_waiters();
        }
        !batch.is_empty()
    }

    fn state(&self) -> MutexGuard<'_, OutboxState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
