//! What a test adds to one call, and what it sees of that call.

use std::sync::{Arc, mpsc};

use http::{HeaderMap, StatusCode};
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::{CallResult, DriverError};
use crate::dispatch::CallRequest;
use crate::handler::{Observer, Progress};

pub(crate) struct Probe {
    pub request_headers: HeaderMap,
    /// Makes the driver cancel the call in the way of its surface.
    pub cancel: CancellationToken,
    pub events: mpsc::Sender<Event>,
}

pub(crate) enum Event {
    Progress(Progress),
    Head(StatusCode, HeaderMap),
    End { result: Result<CallResult, DriverError>, was_cancelled: bool },
}

impl Probe {
    pub fn send(&self, event: Event) {
        let _the_test_has_moved_on = self.events.send(event);
    }

    /// Attaches a probe to a call that goes straight to the dispatcher.
    pub fn attach(probe: Option<&Arc<Self>>, mut request: CallRequest) -> CallRequest {
        request.cancel = probe.map(|probe| probe.cancel.clone());
        request.origin.observer = probe.map(|probe| probe.clone() as _);
        request
    }
}

impl Observer for Probe {
    fn progress(&self, progress: Progress) {
        self.send(Event::Progress(progress));
    }

    fn log(&self, _: Level, _: &str) {}
}
