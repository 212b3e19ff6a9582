//! How a call ends: by its result, a panic, its deadline, or a disconnect.
//!
//! A cancelled query is dropped. A command is signalled to cancel, and runs until it returns.

use std::future::pending;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::Next;
use super::observe::log_failure;
use crate::handler::{Call, Reply};
use crate::model::{Code, Error, Kind};

/// The time that a call may take.
#[derive(Clone, Copy)]
pub struct Deadline {
    limit: Option<Duration>,
    spent: Duration,
}

impl Deadline {
    pub fn after(limit: Option<Duration>) -> Self {
        Self { limit, spent: Duration::ZERO }
    }

    /// Runs a step that comes before the handler, and leaves the handler the rest of the time.
    pub async fn cover<T>(&mut self, step: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let (started, Some(limit)) = (Instant::now(), self.limit) else { return step.await };
        let result = tokio::time::timeout(limit, step).await;
        self.spent = started.elapsed();
        result.unwrap_or_else(|_| Err(timeout_error(limit, false)))
    }
}

pub async fn supervise(next: Next, deadline: Deadline, cancel: Option<CancellationToken>) -> Result<Reply, Error> {
    let call = &next.call.clone();
    let is_command = call.capability().kind == Kind::Command;
    let mut running = Running { call, command: None, finished: false };
    let work = async { if is_command { running.command.insert(next.run().boxed()).await } else { next.run().await } };
    let interruption = async {
        let cancelled = async {
            let Some(cancel) = &cancel else { return pending().await };
            cancel.cancelled().await;
            call.cancel();
            if is_command { pending().await } else { Error::cancelled("the call was cancelled") }
        };
        match deadline.limit {
            Some(limit) => {
                let in_time = tokio::time::timeout(limit.saturating_sub(deadline.spent), cancelled).await;
                in_time.unwrap_or_else(|_| timeout_error(limit, is_command))
            }
            None => cancelled.await,
        }
    };
    // The work is polled first, so no timer is created for a handler that finishes without waiting.
    let ended = tokio::select! {
        biased;
        result = pin!(work) => Ok(result),
        error = interruption => Err(error),
    };
    running.finished = ended.is_ok();
    ended?.map_err(|error| match error.code() {
        Code::InputRequired => call.input_required().unwrap_or(error),
        _ => error,
    })
}

fn timeout_error(deadline: Duration, is_command: bool) -> Error {
    let caution = if is_command { "; it is a command, so it may still take effect" } else { "" };
    Error::timeout(format!("the call passed its deadline of {}{caution}", humantime::format_duration(deadline)))
}

/// A running call. A command runs in its caller's task, which avoids a spawn. It moves to a new task only if the caller
/// disconnects or the deadline passes.
struct Running<'a> {
    call: &'a Call,
    command: Option<BoxFuture<'static, Result<Reply, Error>>>,
    finished: bool,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if self.finished {
            return;
        }
        self.call.cancel();
        if let (Some(command), Ok(runtime)) = (self.command.take(), tokio::runtime::Handle::try_current()) {
            let call = self.call.clone();
            let report = move |error| log_failure(&error, call.request_id(), call.capability().id());
            runtime.spawn(command.map(|result| result.map_err(report)).in_current_span());
        }
    }
}
