//! Sends a handler's progress and log messages to the client, in order and before the result.
#![expect(deprecated, reason = "the protocol deprecates log messages, and clients still ask for them")]

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::{LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::Notify;
use tracing::Level;

use crate::handler::{Observer, Progress};

/// When this many reports are queued, new progress replaces a progress report at the end of the queue. New log messages
/// are dropped and counted.
const MAX_UNSENT: usize = 256;

/// The minimum level of log message that a client asked for.
pub type LogLevel = LoggingLevel;

pub struct Reports {
    token: Option<ProgressToken>,
    min_level: Option<LogLevel>,
    queue: Mutex<Queue>,
    changed: Notify,
}

#[derive(Default)]
struct Queue {
    unsent: VecDeque<Unsent>,
    /// The highest progress so far. The protocol requires progress to increase, even if the handler restarts after a
    /// question.
    highest_progress: Option<u64>,
    dropped_logs: usize,
    finished: bool,
}

enum Unsent {
    Progress(ProgressNotificationParam),
    Log(LoggingLevel, String),
}

impl Reports {
    /// Returns `None` if the client asked for neither progress nor log messages.
    pub fn wanted(token: Option<ProgressToken>, min_level: Option<LogLevel>) -> Option<Self> {
        let (queue, changed) = Default::default();
        (token.is_some() || min_level.is_some()).then_some(Self { token, min_level, queue, changed })
    }

    /// Runs `work`, and returns after all its reports have been sent.
    pub async fn during<T>(&self, work: impl Future<Output = T>, peer: &Peer<RoleServer>) -> T {
        self.queue().finished = false;
        let work = async {
            let result = work.await;
            self.queue().finished = true;
            self.changed.notify_one();
            result
        };
        tokio::join!(work, self.send_all(peer)).0
    }

    async fn send_all(&self, peer: &Peer<RoleServer>) {
        loop {
            let (report, finished) = self.next();
            let _client_may_have_gone = match report {
                Some(Unsent::Progress(progress)) => peer.notify_progress(progress).await,
                Some(Unsent::Log(level, message)) => {
                    peer.notify_logging_message(LoggingMessageNotificationParam::new(level, message.into())).await
                }
                None if finished => return,
                None => {
                    self.changed.notified().await;
                    continue;
                }
            };
        }
    }

    fn next(&self) -> (Option<Unsent>, bool) {
        let mut queue = self.queue();
        let report = queue.unsent.pop_front().or_else(|| {
            let count = std::mem::take(&mut queue.dropped_logs);
            let level = self.min_level.filter(|_| count > 0)?;
            Some(Unsent::Log(level, format!("{count} log messages came too fast to send, and were left out")))
        });
        (report, queue.finished)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Reports {
    fn progress(&self, Progress { done, total, message }: Progress) {
        let Some(token) = self.token.clone() else { return };
        let mut queue = self.queue();
        if queue.finished || Some(done) <= queue.highest_progress {
            return;
        }
        queue.highest_progress = Some(done);
        if queue.unsent.len() >= MAX_UNSENT && matches!(queue.unsent.back(), Some(Unsent::Progress(_))) {
            queue.unsent.pop_back();
        }
        let mut progress = ProgressNotificationParam::new(token, done as f64);
        progress.total = total.map(|total| total as f64);
        progress.message = Some(message).filter(|message| !message.is_empty());
        queue.unsent.push_back(Unsent::Progress(progress));
        self.changed.notify_one();
    }

    fn log(&self, level: Level, message: &str) {
        let level = match level {
            Level::ERROR => LoggingLevel::Error,
            Level::WARN => LoggingLevel::Warning,
            Level::INFO => LoggingLevel::Info,
            _ => LoggingLevel::Debug,
        };
        let mut queue = self.queue();
        if queue.finished || self.min_level.is_none_or(|min| (level as u8) < min as u8) {
            return;
        }
        match queue.unsent.len() {
            ..MAX_UNSENT => queue.unsent.push_back(Unsent::Log(level, message.into())),
            _ => queue.dropped_logs += 1,
        }
        self.changed.notify_one();
    }
}
