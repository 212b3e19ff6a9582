//! A call that a test can watch and cancel.

use std::fmt;
use std::sync::mpsc::Receiver;

use http::{HeaderMap, StatusCode};
use serde_json::Value;
use tokio_util::sync::DropGuard;

use super::DriverError;
use super::probe::Event;
use crate::handler::Progress;
use crate::model::{Error, Surface};

/// A call that [`Client::start`](super::Client::start) has sent. Dropping it cancels the call.
#[must_use = "dropping it cancels the call"]
pub struct Running {
    id: String,
    surface: Surface,
    events: Receiver<Event>,
    cancel_on_drop: Option<DropGuard>,
    progress: Vec<Progress>,
    head: Option<(StatusCode, HeaderMap)>,
    end: Option<(Result<Value, Error>, bool)>,
    /// Keeps the app running. It is dropped last, because that waits for the call to end.
    _client: Box<dyn Send + Sync>,
}

/// All that a test can see of a call that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observed {
    /// The output or the error. The output of a 304 is null.
    pub result: Result<Value, Error>,
    /// The progress that reached the caller. An HTTP route sends none.
    pub progress: Vec<Progress>,
    /// The status of the HTTP response, if there was one.
    pub status: Option<StatusCode>,
    /// The headers of the HTTP response. Other surfaces have none.
    pub headers: HeaderMap,
    /// Whether the handler was signalled to cancel, by its caller or by its deadline.
    pub was_cancelled: bool,
}

impl Running {
    pub(super) fn new(
        id: &str,
        surface: Surface,
        events: Receiver<Event>,
        cancel_on_drop: DropGuard,
        client: Box<dyn Send + Sync>,
    ) -> Self {
        let cancel_on_drop = Some(cancel_on_drop);
        Self {
            id: id.into(),
            surface,
            events,
            cancel_on_drop,
            progress: Vec::new(),
            head: None,
            end: None,
            _client: client,
        }
    }

    /// Waits for the next progress report. Returns `None` if the call ends first.
    ///
    /// # Panics
    /// As [`Client::call`](super::Client::call).
    #[track_caller]
    pub fn next_progress(&mut self) -> Option<Progress> {
        while self.end.is_none() {
            match self.receive() {
                Ok(None) => {}
                Ok(report) => return report,
                Err(error) => panic!("cannot call `{}` on {}: {error}", self.id, self.surface),
            }
        }
        None
    }

    /// Waits for the call to end.
    ///
    /// # Panics
    /// As [`Client::call`](super::Client::call).
    #[track_caller]
    #[must_use = "the call may have failed"]
    pub fn finish(mut self) -> Observed {
        while self.next_progress().is_some() {}
        let (result, was_cancelled) = self.end.expect("progress ends only with the call");
        let (status, headers) = self.head.unzip();
        Observed { result, progress: self.progress, status, headers: headers.unwrap_or_default(), was_cancelled }
    }

    /// Cancels the call once it has started, and waits for its handler to return.
    ///
    /// MCP sends a cancellation, HTTP disconnects, and the command line acts as on Ctrl-C. The first two then get no
    /// response, so their result is a `cancelled` error.
    ///
    /// # Panics
    /// As [`Client::call`](super::Client::call).
    #[track_caller]
    pub fn cancel(mut self) -> Observed {
        self.cancel_on_drop = None;
        self.finish()
    }

    fn receive(&mut self) -> Result<Option<Progress>, DriverError> {
        match self.events.recv()? {
            Event::Progress(report) => {
                self.progress.push(report.clone());
                return Ok(Some(report));
            }
            Event::Head(status, headers) => self.head = Some((status, headers)),
            Event::End { result, was_cancelled } => {
                let result = match result? {
                    Ok(json) => Ok(serde_json::from_slice(&json)?),
                    Err(error) => Err(error),
                };
                self.end = Some((result, was_cancelled));
            }
        }
        Ok(None)
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("id", &self.id).field("surface", &self.surface).finish_non_exhaustive()
    }
}
