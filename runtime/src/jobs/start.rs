//! Starts a process's worker: a server's for all its jobs, or a subcommand's for one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use ulid::Ulid;

use super::upkeep::{self, Lease};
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
        tokio::select! {
            _name = work(&owned, store, assignment, &owned.stopping) => {}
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
    if store.is_attended(entry.id(), Duration::ZERO).await == Ok(true)
        && stop.run_until_cancelled(tokio::time::sleep(HEAD_START)).await.is_none()
    {
        return;
    }
    let (entries, slots) = (vec![entry.clone()], Arc::new(Semaphore::new(1)));
    let assignment = Assignment { entries, only: Some(id.into()), slots, observer };
    let name = work(dispatcher, store, assignment, stop).await;
    let _swept_later = store.leave(&name).await;
}

/// Does once what a server does all the time, so that an app that never runs one stays in order too. A failure is left
/// for the call that follows to report.
pub async fn tidy(dispatcher: &Dispatcher) {
    if let Ok(store) = dispatcher.store.get().await {
        let entries = Vec::from_iter(dispatcher.invokable.jobs().cloned());
        let _left_for_later = (upkeep::end_orphans(store, &entries, None).await, store.sweep().await);
    }
}

/// Returns the name under which it has worked.
async fn work(
    dispatcher: &Arc<Dispatcher>,
    store: &Arc<Store>,
    assignment: Assignment,
    stop: &CancellationToken,
) -> String {
    let (name, known) = (Ulid::generate().to_string(), &Vec::from_iter(dispatcher.invokable.jobs().cloned()));
    let lease = Lease::new(store, &name, known);
    // The queue gives entries only to a worker that it knows.
    if stop.run_until_cancelled(lease.renew()).await.is_none() {
        return name;
    }
    let has_slots = dispatcher.settings.workers > 0 && !assignment.entries.is_empty();
    tokio::select! {
        () = Worker::new(dispatcher, &lease, assignment).work(stop) => {}
        () = lease.keep_renewing() => {}
        () = store.listen(), if has_slots => {}
    }
    name
}
