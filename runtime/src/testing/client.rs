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

/// Calls an app through its real surfaces: MCP's stdio framing over pipes, HTTP over a loopback socket, and a command
/// from its arguments to its output. [`App::client`](crate::App::client) makes one.
///
/// The app runs on a thread of its own, so the same calls work in a `#[test]` and in a `#[tokio::test]`. State lasts
/// from one call to the next, on whichever surface. Calls run one at a time, those of its clones too.
#[derive(Clone)]
pub struct Client {
    registry: Arc<Registry>,
    caller: Caller,
    // Dropped in this order, so that the thread has no more to do when it is joined.
    jobs: UnboundedSender<QueuedCall>,
    _thread: Arc<Joined>,
}

impl Client {
    /// With no `states`, it runs on the fixture.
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

    /// A client of the same running app and state, whose calls are this caller's on every surface.
    ///
    /// It sends no token. Scopes apply as they would once one was checked.
    #[must_use]
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// Calls the capability with this id. The output is bare on every surface, and `()` is the empty input.
    ///
    /// # Errors
    /// The error as that surface gave it.
    ///
    /// # Panics
    /// If there is no such capability on that surface, or the surface has no way to carry the input.
    #[track_caller]
    pub fn call(&self, surface: Surface, id: &str, input: impl Serialize) -> Result<Value, Error> {
        self.call_case(surface, id, Case::new("call", input))
    }

    /// As [`Self::call`], with a case's input and its answers to questions. Its expected outcome is not looked at.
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

/// Waits until the state is dropped, so that a fixture can clean up after itself.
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
