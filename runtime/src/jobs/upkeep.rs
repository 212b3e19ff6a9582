//! The chores that every worker shares: its heartbeat, the jobs of dead workers, and expiry.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use tokio::time::sleep;

use crate::dispatch::log_failure;
use crate::model::Error;
use crate::registry::Entry;
use crate::store::Store;

/// How long a worker waits before it tries a store that has failed again.
pub const RETRY_DELAY: Duration = Duration::from_millis(250);

/// A capability is gone when no process has had it for this many leases. That leaves time for a deployment.
const LEASES_UNTIL_GONE: u32 = 10;

/// A worker's right to its jobs, which its heartbeat renews.
pub struct Lease<'a> {
    pub store: &'a Store,
    pub worker: &'a str,
    /// All the jobs that this process has, even those that it does not run.
    entries: &'a [Arc<Entry>],
    /// This clock also runs while the machine is suspended.
    renewed_at: Mutex<SystemTime>,
}

impl<'a> Lease<'a> {
    pub fn new(store: &'a Store, worker: &'a str, entries: &'a [Arc<Entry>]) -> Self {
        Self { store, worker, entries, renewed_at: Mutex::new(SystemTime::UNIX_EPOCH) }
    }

    /// Whether it lasts until the next heartbeat. A job taken otherwise could at once be reclaimed from a live worker.
    pub fn is_fresh(&self) -> bool {
        self.renewed_at().elapsed().unwrap_or_default() < self.store.lease() - self.store.heartbeat()
    }

    fn renewed_at(&self) -> MutexGuard<'_, SystemTime> {
        self.renewed_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records a heartbeat, however many tries it takes.
    pub async fn renew(&self) {
        let (ids, mut has_failed) = (Vec::from_iter(self.entries.iter().map(|entry| entry.id.clone())), false);
        loop {
            let started = SystemTime::now();
            match self.store.beat(self.worker, &ids).await {
                Ok(()) => {
                    *self.renewed_at() = started;
                    return;
                }
                Err(error) if !mem::replace(&mut has_failed, true) => log_failure(&error, "", "a worker's heartbeat"),
                Err(_) => {}
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// Also looks for dead workers after each heartbeat. It never returns.
    pub async fn keep_renewing(&self) {
        let (length, mut connected_at, mut patience) = (self.store.lease(), Instant::now(), Duration::ZERO);
        loop {
            let last_beat = SystemTime::now();
            sleep(self.store.heartbeat()).await;
            self.renew().await;
            // What has kept this process from the store has probably kept the others too, so they get a new lease.
            if last_beat.elapsed().is_ok_and(|silence| silence > length / 2) {
                (connected_at, patience) = (Instant::now(), length);
            }
            let until_gone = Some(length.saturating_mul(LEASES_UNTIL_GONE));
            let until_gone = until_gone.filter(|&time| connected_at.elapsed() >= time);
            if connected_at.elapsed() >= patience
                && let Err(error) = end_orphans(self.store, self.entries, until_gone).await
            {
                log_failure(&error, "", "looking for dead workers");
            }
        }
    }
}

pub async fn end_orphans(store: &Store, entries: &[Arc<Entry>], until_gone: Option<Duration>) -> Result<(), Error> {
    for entry in entries {
        for (job_id, failure) in store.reclaim(entry).await? {
            match failure {
                Some(error) => log_failed_job(&job_id, &error),
                None => tracing::warn!(target: "onefold", job_id, "job lost its worker, and is queued again"),
            }
        }
    }
    if let Some(time) = until_gone {
        store.fail_abandoned(time).await?.iter().for_each(|(id, error)| log_failed_job(id, error));
    }
    Ok(())
}

fn log_failed_job(job_id: &str, error: &Error) {
    tracing::warn!(target: "onefold", job_id, outcome = error.code().as_str(), error = error.message(), "job failed");
}

/// It never returns.
pub async fn keep_sweeping(store: &Store) {
    loop {
        match store.sweep().await {
            // The pause lets others write.
            Ok(true) => sleep(Duration::from_millis(20)).await,
            Ok(false) | Err(_) => sleep(4 * store.heartbeat()).await,
        }
    }
}
