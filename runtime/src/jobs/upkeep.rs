//! The chores that every worker shares: its heartbeat, the jobs of dead workers, and expiry.

use std::sync::Arc;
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

/// Records a heartbeat, however many tries it takes.
pub async fn beat(store: &Store, worker: &str, entries: &[Arc<Entry>]) {
    let (ids, mut has_failed) = (Vec::from_iter(entries.iter().map(|entry| entry.id.clone())), false);
    while let Err(error) = store.beat(worker, &ids).await {
        if !std::mem::replace(&mut has_failed, true) {
            log_failure(&error, "", "a worker's heartbeat");
        }
        sleep(RETRY_DELAY).await;
    }
}

/// `entries` are all the jobs that this process has, even those that it does not run. It never returns.
pub async fn keep_beating(store: &Store, worker: &str, entries: &[Arc<Entry>], lease: Duration) {
    let (mut connected_at, mut patience) = (Instant::now(), Duration::ZERO);
    loop {
        // This clock also runs while the machine is suspended.
        let last_beat = SystemTime::now();
        sleep(store.heartbeat()).await;
        beat(store, worker, entries).await;
        // What has kept this process from the store has probably kept the others too, so they get a new lease.
        if last_beat.elapsed().is_ok_and(|silence| silence > lease / 2) {
            (connected_at, patience) = (Instant::now(), lease);
        }
        let until_gone = Some(lease.saturating_mul(LEASES_UNTIL_GONE)).filter(|&time| connected_at.elapsed() >= time);
        if connected_at.elapsed() >= patience
            && let Err(error) = end_orphans(store, entries, until_gone).await
        {
            log_failure(&error, "", "looking for dead workers");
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
