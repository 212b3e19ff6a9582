//! Starts a process's worker: a server's for all its jobs, or a subcommand's for one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use ulid::Ulid;

use super::upkeep;
use super::worker::{Assignment, Worker};
use crate::dispatch::{Dispatcher, log_failure};
use crate::handler::Observer;
use crate::registry::Entry;
use crate::store::Store;

/// How long a subcommand leaves its job to the other processes, if there are any.
const HEAD_START: Duration = Duration::from_millis(500);

/// The slots of a server's worker.
#[derive(Clone)]
pub struct Workers {
    slots: Arc<Semaphore>,
    count: usize,
}

impl Workers {
    /// Waits until no job is running.
    pub async fn idle(&self) {
        let _all_free = self.slots.acquire_many(self.count as u32).await;
    }
}

/// Runs jobs and looks after the store, until the dispatcher stops. A shutdown waits for the running jobs.
pub fn start(dispatcher: &Arc<Dispatcher>) -> Option<Workers> {
    dispatcher.registry.uses_store().then_some(())?;
    let count = dispatcher.settings.workers;
    let (workers, owned) = (Workers { slots: Arc::new(Semaphore::new(count)), count }, dispatcher.clone());
    let assignment = Assignment {
        entries: dispatcher.registry.jobs().cloned().collect(),
        only: None,
        slots: workers.slots.clone(),
        observer: None,
    };
    dispatcher.spawn_background(async move {
        let store = match owned.store.get().await {
            Ok(store) => store,
            Err(error) => return log_failure(&error, "", "starting the worker"),
        };
        // A capability that this process has and does not serve is not gone, so its heartbeat names them all.
        let known: Vec<_> = owned.invokable.jobs().cloned().collect();
        tokio::select! {
            _name = work(&owned, store, assignment, &known, &owned.stopping) => {}
            () = upkeep::keep_sweeping(store) => {}
        }
    });
    Some(workers)
}

/// Runs one job in this process, unless another one takes it first. Returns when `stop` is cancelled and the handler
/// has returned. `observer` gets the handler's log messages.
pub async fn run_if_unattended(
    dispatcher: &Arc<Dispatcher>,
    entry: &Arc<Entry>,
    id: &str,
    observer: Option<Arc<dyn Observer>>,
    stop: &CancellationToken,
) {
    let Some(store) = dispatcher.store.if_open().filter(|_| dispatcher.settings.workers > 0) else { return };
    if store.is_attended(entry.id(), 2 * store.heartbeat()).await == Ok(true)
        && stop.run_until_cancelled(tokio::time::sleep(HEAD_START)).await.is_none()
    {
        return;
    }
    let (entries, slots) = (vec![entry.clone()], Arc::new(Semaphore::new(1)));
    let assignment = Assignment { entries: entries.clone(), only: Some(id.into()), slots, observer };
    let name = work(dispatcher, store, assignment, &entries, stop).await;
    let _swept_later = store.leave(&name).await;
}

/// Returns the name under which it has worked.
async fn work(
    dispatcher: &Arc<Dispatcher>,
    store: &Arc<Store>,
    assignment: Assignment,
    known: &[Arc<Entry>],
    stop: &CancellationToken,
) -> String {
    let name = Ulid::generate().to_string();
    // The queue gives entries only to a worker that it knows.
    if stop.run_until_cancelled(upkeep::beat(store, &name, known)).await.is_none() {
        return name;
    }
    let has_slots = dispatcher.settings.workers > 0 && !assignment.entries.is_empty();
    tokio::select! {
        () = Worker::new(dispatcher, store, &name, assignment).work(stop) => {}
        () = upkeep::keep_beating(store, &name, known, dispatcher.settings.job_lease) => {}
        () = store.listen(), if has_slots => {}
    }
    name
}
