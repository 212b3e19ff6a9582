//! How a call ends: by its result, a panic, its deadline, or a disconnect.
//!
//! A cancelled query is dropped. A command is signalled to cancel, and runs until it returns.

use std::convert::Infallible;
use std::future::pending;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::coop::unconstrained;
use tokio::time::{sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use super::Next;
use super::observe::log_failure;
use crate::handler::{Call, Deadline, DeadlineKind, Reply};
use crate::model::{ActiveSpan, Code, Error, Kind};

/// Waits for `work` until the deadline. `kind` says whether it can still take effect after that.
pub async fn until<T>(
    deadline: Option<Deadline>,
    kind: Kind,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let Some(deadline) = deadline.filter(|it| it.kind != DeadlineKind::Advisory) else { return work.await };
    timeout_at(deadline.at, work).await.unwrap_or_else(|_| Err(timeout_error(deadline, kind)))
}

pub async fn supervise(next: Next, cancel: Option<CancellationToken>) -> Result<Reply, Error> {
    let call = &next.call.clone();
    let is_command = call.capability().kind == Kind::Command;
    let mut running = Running { call, command: None, is_keyed: next.is_keyed(), finished: false };
    let work = async { if is_command { running.command.insert(next.run().boxed()).await } else { next.run().await } };
    let interruption = async {
        let cancelled = async {
            let Some(cancel) = &cancel else { return pending().await };
            cancel.cancelled().await;
            call.cancel();
            if is_command { pending().await } else { Error::cancelled("the call was cancelled") }
        };
        tokio::select! {
            biased;
            error = cancelled => error,
            error = expiry(call) => error,
        }
    };
    // The work is polled first, so no timer is created for a handler that finishes without waiting.
    let ended = tokio::select! {
        biased;
        result = pin!(work) => Ok(result),
        // Work that is always ready uses up the task's budget, which must not keep the timer from firing.
        error = unconstrained(interruption) => Err(error),
    };
    running.finished = ended.is_ok();
    match ended? {
        Ok(reply) => Ok(with_headers(reply, call)),
        Err(error) if error.code() == Code::InputRequired => Err(call.input_required().unwrap_or(error)),
        Err(error) => Err(error),
    }
}

/// Waits for a deadline that ends the call.
async fn expiry(call: &Call) -> Error {
    let deadline = loop {
        let Some(deadline) = call.current_deadline() else { return pending().await };
        sleep_until(deadline.at).await;
        // A transfer may have moved it meanwhile.
        if call.current_deadline() == Some(deadline) {
            break deadline;
        }
    };
    if deadline.kind == DeadlineKind::Advisory {
        call.cancel();
        return pending().await;
    }
    timeout_error(deadline, call.capability().kind)
}

/// Adds the headers from [`Call::set_header`].
fn with_headers(mut reply: Reply, call: &Call) -> Reply {
    reply.headers.set_all(std::mem::take(&mut call.response_headers()));
    reply
}

fn timeout_error(deadline: Deadline, kind: Kind) -> Error {
    Error::timeout(format!(
        "the call passed its deadline of {}{}",
        humantime::format_duration(deadline.limit),
        caution(kind)
    ))
}

/// Ends the message for a caller that gets no result, although the call may go on.
pub fn caution(kind: Kind) -> &'static str {
    if kind == Kind::Command { "; it is a command, so it may still take effect" } else { "" }
}

/// A running call. A command runs in its caller's task, which avoids a spawn. It moves to a new task only if the caller
/// disconnects or the deadline passes.
struct Running<'a> {
    call: &'a Call,
    command: Option<BoxFuture<'static, Result<Reply, Error>>>,
    is_keyed: bool,
    finished: bool,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if self.finished {
            return;
        }
        // The caller of a command with a key comes back for its outcome, so only the deadline signals it.
        let is_awaited = self.is_keyed && self.command.is_some();
        if !is_awaited {
            self.call.cancel();
        }
        if let (Some(command), Ok(runtime)) = (self.command.take(), tokio::runtime::Handle::try_current()) {
            let call = self.call.clone();
            let finish = async move {
                let signal = expiry(&call).map(|_| call.cancel()).then(|()| pending::<Infallible>());
                let log = |error| log_failure(&error, call.request_id(), call.capability().id());
                tokio::select! {
                    result = command => result.map_err(log),
                    never = signal, if is_awaited => match never {},
                }
            };
            runtime.spawn(ActiveSpan::current().around(finish));
        }
    }
}
