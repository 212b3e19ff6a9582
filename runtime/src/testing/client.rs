//! The client that tests use.

use std::fmt;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use http::HeaderMap;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::Running;
use super::probe::Probe;
use super::test_call::append_header;
use super::worker::{self, QueuedCall, StartedCall};
use crate::dispatch::AppDefinition;
use crate::handler::States;
use crate::model::{Caller, Case, Error, Surface};
use crate::registry::Registry;

/// A test client that calls an app through its real surfaces. Create one with [`App::client`](crate::App::client).
///
/// MCP calls use the stdio framing over pipes, and HTTP calls use a loopback socket. Command-line calls run in the same
/// process, from parsing the arguments to rendering the output.
///
/// The app runs on its own thread, so the same calls work in a `#[test]` and in a `#[tokio::test]`. State is kept
/// between calls and shared by all surfaces. Calls run one at a time, including those from clones of the client.
#[derive(Clone)]
pub struct Client {
    registry: Arc<Registry>,
    caller: Caller,
    headers: HeaderMap,
    // `calls` is dropped first, so that the thread's loop ends before the thread is joined.
    calls: UnboundedSender<QueuedCall>,
    _thread: Arc<Joined>,
}

impl Client {
    /// If `states` is `None`, the app runs on the fixture.
    pub(crate) fn new(definition: AppDefinition, states: Option<States>, started: StartedCall) -> Self {
        let ((calls, queue), registry) = (unbounded_channel(), definition.registry.clone());
        let serve = worker::serve(definition, states, started, queue);
        let thread = std::thread::spawn(|| {
            let runtime = tokio::runtime::Runtime::new().expect("a test needs a runtime");
            runtime.block_on(serve);
            runtime.shutdown_background();
        });
        Self {
            registry,
            caller: Caller::LOCAL,
            headers: HeaderMap::new(),
            calls,
            _thread: Arc::new(Joined(Some(thread))),
        }
    }

    /// Returns a client for the same running app and state that makes its calls as `caller`, on every surface.
    ///
    /// No token is sent. Scopes are checked as if the caller had sent a valid one.
    #[must_use]
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// Returns a client for the same running app that adds a header to its HTTP requests.
    ///
    /// # Panics
    /// If the name or the value is not valid in a header.
    #[must_use]
    #[track_caller]
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        append_header(&mut client.headers, name, value);
        client
    }

    /// Calls the capability with this id. Pass `()` for an empty input.
    ///
    /// Returns the handler's output as JSON, without any wrapper that the surface adds. A job runs to its end, in a
    /// temporary store.
    ///
    /// # Errors
    /// Returns the error that the surface reported.
    ///
    /// # Panics
    /// Panics if the surface has no such capability, or cannot carry the input.
    #[track_caller]
    pub fn call(&self, surface: Surface, id: &str, input: impl Serialize) -> Result<Value, Error> {
        self.call_case(surface, id, Case::new("call", input))
    }

    /// Like [`Self::call`], but uses a case's input and its answers to questions. The expected outcome is ignored.
    ///
    /// # Errors
    /// As [`Self::call`].
    ///
    /// # Panics
    /// As [`Self::call`].
    #[track_caller]
    pub fn call_case(&self, surface: Surface, id: &str, case: Case) -> Result<Value, Error> {
        self.start_case(surface, id, case).finish().result
    }

    /// Sends a call without waiting for it, so that the test can see its progress and its headers, or cancel it.
    ///
    /// # Panics
    /// If no capability has this id.
    #[track_caller]
    pub fn start(&self, surface: Surface, id: &str, input: impl Serialize) -> Running {
        self.start_case(surface, id, Case::new("call", input))
    }

    #[track_caller]
    fn start_case(&self, surface: Surface, id: &str, case: Case) -> Running {
        let entry = match self.registry.get(id) {
            Ok(entry) => entry.clone(),
            Err(error) => panic!("cannot call `{id}` on {surface}: {error}"),
        };
        let ((events, received), cancel) = (mpsc::channel(), CancellationToken::new());
        let probe = Probe { request_headers: self.headers.clone(), cancel: CancellationToken::new(), events };
        let running = Running::new(id, surface, received, cancel.clone().drop_guard(), Box::new(self.clone()));
        let _reported_by_running =
            self.calls.send(QueuedCall { caller: self.caller.clone(), surface, entry, case, probe, cancel });
        running
    }
}

/// Joins the app's thread on drop, so that the state is dropped and a fixture can clean up.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let _reported_by_the_call = self.0.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("app", &self.registry.info.name)
            .field("caller", &self.caller.id())
            .finish_non_exhaustive()
    }
}
