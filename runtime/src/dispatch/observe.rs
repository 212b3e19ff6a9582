//! The span, the log line and the metrics of a call.

use std::sync::Arc;

use http::HeaderValue;
use tokio::time::Instant;
use tracing::field::Empty;
use tracing::{Level, Span};

use super::metrics::Series;
use crate::handler::{Origin, Reply, RequestId};
use crate::model::prose::cut;
use crate::model::{Caller, Capability, Code, Error, Surface};

/// An error or a path can be as long as the request, so the log gets only this many of its characters.
const MAX_LOGGED_CHARS: usize = 1000;

/// Records a call from start to end, even if its future is dropped early.
pub struct CallRecord<'a> {
    pub span: Span,
    pub started: Instant,
    series: Option<&'a Series>,
    capability: &'a Capability,
    surface: Surface,
    caller: Caller,
    request_id: RequestId,
    traceparent: Option<HeaderValue>,
    job: Option<Arc<str>>,
    ended: bool,
}

impl<'a> CallRecord<'a> {
    pub fn begin(series: Option<&'a Series>, capability: &'a Capability, origin: &Origin) -> Self {
        let span = tracing::info_span!(
            target: "onefold", "call",
            capability = capability.id(), surface = origin.surface.as_str(), caller = origin.caller.id(),
            request_id = Empty,
            job_id = origin.job.as_deref(), trace_id = Empty, parent_id = Empty, outcome = Empty,
        );
        let record = Self {
            request_id: origin.request_id.clone(),
            traceparent: origin.traceparent.clone(),
            job: origin.job.clone(),
            surface: origin.surface,
            caller: origin.caller.clone(),
            started: Instant::now(),
            ended: false,
            span,
            series,
            capability,
        };
        if !record.span.is_disabled() {
            record.span.record("request_id", record.request_id.as_str());
            if let Some((trace, parent)) = record.trace() {
                record.span.record("trace_id", trace).record("parent_id", parent);
            }
        }
        record
    }

    pub fn end(mut self, result: Result<Reply, Error>) -> Result<Reply, Error> {
        self.report(result.as_ref().err());
        result.map_err(|error| seen_from(self.surface, error))
    }

    pub fn report(&mut self, failure: Option<&Error>) {
        self.ended = true;
        let (code, took) = (failure.map(Error::code), self.started.elapsed());
        self.series.inspect(|series| series.record(code, took));
        let outcome = code.map_or("ok", Code::as_str);
        self.span.record("outcome", outcome);
        macro_rules! line {
            ($level:expr, $message:literal) => {
                tracing::event!(
                    target: "onefold", parent: None, $level,
                    capability = self.capability.id(), surface = self.surface.as_str(), outcome, caller = self.caller.id(),
                    request_id = self.request_id.as_str(),
                    job_id = self.job.as_deref(), trace_id = self.trace().map(|(trace, _)| trace),
                    micros = took.as_micros() as u64,
                    error = failure.map(|error| cut(error.message(), MAX_LOGGED_CHARS)).as_deref(), $message,
                )
            };
        }
        match code {
            // A question is a normal step of a call, and the command line prints its errors itself.
            None | Some(Code::InputRequired) => line!(Level::INFO, "call"),
            Some(_) if self.surface == Surface::Cli && self.job.is_none() => line!(Level::INFO, "call failed"),
            Some(Code::Internal) => line!(Level::ERROR, "call failed"),
            Some(_) => line!(Level::WARN, "call failed"),
        }
    }

    /// The trace and parent ids of a valid W3C `traceparent`.
    fn trace(&self) -> Option<(&str, &str)> {
        let is_id = |id: &str, digits| id.len() == digits && id.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        let is_set = |id: &str| id.bytes().any(|digit| digit != b'0');
        let mut parts = self.traceparent.as_ref()?.to_str().ok()?.split('-');
        let [version, trace, parent, flags] = [parts.next()?, parts.next()?, parts.next()?, parts.next()?];
        let valid = is_id(version, 2) && version != "ff" && is_id(trace, 32) && is_id(parent, 16) && is_id(flags, 2);
        // Only a later version may have more fields.
        let is_whole = version != "00" || parts.next().is_none();
        (valid && is_whole && is_set(trace) && is_set(parent)).then_some((trace, parent))
    }
}

impl Drop for CallRecord<'_> {
    fn drop(&mut self) {
        if !self.ended {
            self.report(Some(&Error::cancelled("the caller went away")));
        }
    }
}

/// An error as a caller on a surface may see it.
pub fn seen_from(surface: Surface, error: Error) -> Error {
    match surface {
        Surface::Http | Surface::Mcp => for_remote(error),
        Surface::Direct | Surface::Cli => error,
    }
}

/// Hides the cause of an internal error or of a failure of the jobs store, which must appear only in the log.
pub fn for_remote(error: Error) -> Error {
    match error.code() {
        Code::Internal => Error::internal("internal error; the server's log has the cause"),
        #[cfg(feature = "jobs")]
        Code::Unavailable if error.reason() == Some(crate::store::STORE_UNAVAILABLE) => {
            Error::unavailable("the jobs store cannot be used now; the server's log has the cause")
                .with_reason(crate::store::STORE_UNAVAILABLE)
        }
        _ => error,
    }
}

/// Logs a failure that happened outside a call, and returns the error that a remote caller may see.
pub fn reported(error: Error, request_id: &str, during: &str) -> Error {
    log_failure(&error, request_id, during);
    for_remote(error)
}

/// Logs a failure that has no [`CallRecord`], with the same field names as a call's log line.
pub fn log_failure(error: &Error, request_id: &str, during: &str) {
    let (during, message) = (&*cut(during, MAX_LOGGED_CHARS), &*cut(error.message(), MAX_LOGGED_CHARS));
    let outcome = error.code().as_str();
    match error.code() {
        Code::Internal => {
            tracing::error!(target: "onefold", during, outcome, request_id, error = message, "call failed")
        }
        _ => tracing::warn!(target: "onefold", during, outcome, request_id, error = message, "call failed"),
    }
}
