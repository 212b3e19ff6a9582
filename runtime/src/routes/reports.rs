//! Queues a handler's progress and log messages as events, until the response can take them.

use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tokio::sync::Notify;
use tracing::Level;

use super::items::event;
use crate::handler::{MAX_QUEUED_BYTES, Observer, Progress};

#[derive(Default)]
pub struct Reports {
    queue: Mutex<Queue>,
    changed: Notify,
}

/// Once `events` is full, only the latest progress is kept, and log messages are counted.
#[derive(Default)]
struct Queue {
    events: Vec<u8>,
    latest_progress: Vec<u8>,
    dropped_logs: usize,
}

impl Reports {
    pub async fn arrived(&self) {
        while self.queue().events.is_empty() {
            self.changed.notified().await;
        }
    }

    pub fn take(&self) -> Vec<u8> {
        let Queue { mut events, latest_progress, dropped_logs } = take(&mut *self.queue());
        if dropped_logs > 0 {
            let message = format!("{dropped_logs} log messages came too fast to send, and were left out");
            events.extend(log_event(Level::WARN, &message));
        }
        events.extend(latest_progress);
        events
    }

    fn add(&self, event: Vec<u8>, if_full: impl FnOnce(&mut Queue, Vec<u8>)) {
        let mut queue = self.queue();
        if queue.events.len() < MAX_QUEUED_BYTES {
            queue.events.extend(event)
        } else {
            if_full(&mut queue, event)
        }
        self.changed.notify_one();
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Reports {
    fn progress(&self, Progress { done, total, message }: Progress) {
        let report = event("progress", &json!({ "done": done, "total": total, "message": message }));
        self.add(report, |queue, report| queue.latest_progress = report);
    }

    /// The command line shows nothing below this level either.
    fn log(&self, level: Level, message: &str) {
        if level <= Level::INFO {
            self.add(log_event(level, message), |queue, _| queue.dropped_logs += 1);
        }
    }
}

fn log_event(level: Level, message: &str) -> Vec<u8> {
    event("log", &json!({ "level": level.as_str().to_lowercase(), "message": message }))
}
