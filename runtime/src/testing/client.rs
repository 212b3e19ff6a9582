//! The client that tests use.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{CallResult, DriverError, Harness};
use crate::dispatch::AppDefinition;
use crate::handler::States;
use crate::model::{Caller, Case, Error, Surface};
use crate::registry::{Entry, Registry};

type QueuedCall = (Caller, Surface, Arc<Entry>, Case, mpsc::Sender<Result<CallResult, DriverError>>);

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
    // `jobs` is dropped first, so that the thread's loop ends before the thread is joined.
    jobs: UnboundedSender<QueuedCall>,
    _thread: Arc<Joined>,
}

impl Client {
    /// If `states` is `None`, the app runs on the fixture.
    pub(crate) fn new(definition: AppDefinition, states: Option<States>) -> Self {
        let (jobs, mut queue) = unbounded_channel::<QueuedCall>();
        let registry = definition.registry.clone();
        let serve = async move {
            let states = match states {
                Some(states) => states,
                None => definition.hooks.fixture().await.unwrap_or_else(|error| panic!("{error}")),
            };
            let (local, mut by_caller) = (Harness::new(&definition, states), HashMap::new());
            while let Some((caller, surface, entry, case, reply)) = queue.recv().await {
                let harness = by_caller.entry(caller.stable_form()).or_insert_with(|| local.acting_as(caller));
                let _the_test_has_ended = reply.send(harness.send(surface, &entry, &case).await);
            }
        };
        let thread = std::thread::spawn(|| {
            let runtime = tokio::runtime::Runtime::new().expect("a test needs a runtime");
            runtime.block_on(serve);
            runtime.shutdown_background();
        });
        Self { registry, caller: Caller::LOCAL, jobs, _thread: Arc::new(Joined(Some(thread))) }
    }

    /// Returns a client for the same running app and state that makes its calls as `caller`, on every surface.
    ///
    /// No token is sent. Scopes are checked as if the caller had sent a valid one.
    #[must_use]
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// Calls the capability with this id. Pass `()` for an empty input.
    ///
    /// Returns the handler's output as JSON, without any wrapper that the surface adds.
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
        let sent = || {
            let (reply, replied) = mpsc::channel();
            let job = (self.caller.clone(), surface, self.registry.get(id)?.clone(), case, reply);
            self.jobs.send(job).map_err(|_| mpsc::RecvError)?;
            match replied.recv()?? {
                Ok(json) => Ok::<_, DriverError>(Ok(serde_json::from_slice(&json)?)),
                Err(error) => Ok(Err(error)),
            }
        };
        match sent() {
            Ok(outcome) => outcome,
            Err(error) => panic!("cannot call `{id}` on {surface}: {error}"),
        }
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
