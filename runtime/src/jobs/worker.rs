//! Takes jobs from the queue, and keeps the store up to date with them.
//!
//! It works in rounds. A round is one transaction that records the runs that have ended, and takes a job for each free
//! slot. A job starts only after its round is committed, and what a failed round should have recorded is kept for the
//! next one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use super::run::Run;
use super::upkeep::{Lease, RETRY_DELAY};
use crate::dispatch::{Dispatcher, log_failure};
use crate::handler::Observer;
use crate::model::{Error, JobProgress};
use crate::registry::Entry;
use crate::store::{Ending, Round};

/// How often a worker stores the progress of its jobs, and looks whether one has been cancelled.
const SYNC_INTERVAL: Duration = Duration::from_millis(100);

/// How often it looks at the queue without a signal, which a retry that has become due does not give.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// How long it waits for the jobs that it has just started. Those that end so soon then share one round.
const GATHER_TIME: Duration = Duration::from_millis(1);

/// What a worker is to run.
pub struct Assignment {
    pub entries: Vec<Arc<Entry>>,
    /// The id of the only job to take.
    pub only: Option<String>,
    /// A handler holds its slot until it returns, which can be after its job has timed out.
    pub slots: Arc<Semaphore>,
    pub observer: Option<Arc<dyn Observer>>,
}

pub struct Worker<'a> {
    dispatcher: &'a Arc<Dispatcher>,
    lease: &'a Lease<'a>,
    assignment: Assignment,
    slot_count: usize,
    tasks: JoinSet<Ending>,
    /// The jobs that it runs and has not lost, by id.
    held: HashMap<String, HeldJob>,
    unrecorded: Vec<Ending>,
    /// How many of those were in a commit that reported a failure, and so may be in the store after all.
    maybe_recorded: usize,
    may_find_work: bool,
    next_sync: Instant,
    next_poll: Instant,
    /// The last round has failed, so the store may have jobs as running here that are not.
    is_in_doubt: bool,
}

struct HeldJob {
    run: Arc<Run>,
    task: task::Id,
    stored_progress: Option<JobProgress>,
}

impl<'a> Worker<'a> {
    pub fn new(dispatcher: &'a Arc<Dispatcher>, lease: &'a Lease<'a>, assignment: Assignment) -> Self {
        let (tasks, held, unrecorded, maybe_recorded, may_find_work, is_in_doubt) = Default::default();
        let (slot_count, next_sync, next_poll) = (assignment.slots.available_permits(), Instant::now(), Instant::now());
        Self {
            dispatcher,
            lease,
            assignment,
            slot_count,
            tasks,
            held,
            unrecorded,
            maybe_recorded,
            may_find_work,
            next_sync,
            next_poll,
            is_in_doubt,
        }
    }

    /// After `stop`, it takes no more jobs, and returns when those that it has have ended.
    pub async fn work(mut self, stop: &CancellationToken) {
        while !stop.is_cancelled() || self.is_busy() {
            while let Some(ended) = self.tasks.try_join_next_with_id() {
                self.collect(ended);
            }
            let result = self.round(!stop.is_cancelled()).await;
            let had_failed = std::mem::replace(&mut self.is_in_doubt, result.is_err());
            match result {
                Ok(0) => self.wait(stop).await,
                Ok(started) => self.gather(started).await,
                Err(error) => {
                    if !had_failed {
                        log_failure(&error, "", "a worker's round");
                    }
                    sleep(RETRY_DELAY).await;
                }
            }
        }
        if self.is_in_doubt {
            let _left_to_the_lease = self.round(false).await;
        }
    }

    fn is_busy(&self) -> bool {
        let has_handlers = self.assignment.slots.available_permits() < self.slot_count;
        has_handlers || !self.tasks.is_empty() || !self.unrecorded.is_empty()
    }

    /// Waits until there may be something to do.
    async fn wait(&mut self, stop: &CancellationToken) {
        if stop.is_cancelled() && !self.is_busy() {
            return;
        }
        let until = if self.is_busy() { self.next_sync.min(self.next_poll) } else { self.next_poll };
        tokio::select! {
            Some(ended) = self.tasks.join_next_with_id() => self.collect(ended),
            () = self.lease.store.work.notified(), if !self.may_find_work => self.may_find_work = true,
            () = stop.cancelled(), if !stop.is_cancelled() => {}
            () = sleep_until(until) => {}
        }
    }

    async fn gather(&mut self, count: usize) {
        let until = Instant::now() + GATHER_TIME;
        for _ in 0..count {
            let Ok(Some(ended)) = timeout_at(until, self.tasks.join_next_with_id()).await else { return };
            self.collect(ended);
        }
    }

    fn collect(&mut self, ended: Result<(task::Id, Ending), JoinError>) {
        // The dispatcher catches panics, so a task fails only if the runtime is shutting down.
        let Ok((task, ending)) = ended else { return };
        if self.held.get(&ending.id).is_some_and(|job| job.task == task) {
            self.held.remove(&ending.id);
            self.unrecorded.push(ending);
        }
    }

    /// Returns how many jobs it has started.
    async fn round(&mut self, may_take: bool) -> Result<usize, Error> {
        self.may_find_work |= is_due(&mut self.next_poll, POLL_INTERVAL);
        let must_sync = (is_due(&mut self.next_sync, SYNC_INTERVAL) && !self.held.is_empty()) || self.is_in_doubt;
        let may_take = may_take && self.may_find_work && !self.assignment.entries.is_empty() && self.lease.is_fresh();
        let free = std::iter::from_fn(|| self.assignment.slots.clone().try_acquire_owned().ok());
        let slots: Vec<_> = free.take_while(|_| may_take).collect();
        if self.unrecorded.is_empty() && slots.is_empty() && !must_sync {
            return Ok(0);
        }

        let mut round = self.lease.store.round(self.lease.worker).await?;
        let lost = round.end(&self.unrecorded).await?;
        if must_sync {
            self.sync(&mut round).await?;
        }
        // Each capability comes first in its turn, so that a long queue does not starve the others.
        let (entries, mut claimed) = (&mut self.assignment.entries, Vec::new());
        for entry in entries.iter() {
            if claimed.len() < slots.len() {
                let jobs =
                    round.claim(entry.id(), slots.len() - claimed.len(), self.assignment.only.as_deref()).await?;
                claimed.extend(jobs.into_iter().map(|job| (entry.clone(), job)));
            }
        }
        let maybe_recorded = std::mem::replace(&mut self.maybe_recorded, self.unrecorded.len());
        round.commit().await?;

        if let Some(last) = claimed.last().and_then(|(last, _)| entries.iter().position(|it| Arc::ptr_eq(it, last))) {
            entries.rotate_left(last + 1);
        }
        let surely_lost = self.unrecorded.drain(..).skip(maybe_recorded).filter(|ending| lost.contains(&ending.id));
        surely_lost.for_each(|ending| log_lost(&ending.id));
        self.maybe_recorded = 0;
        let started = claimed.len();
        self.may_find_work &= started == slots.len();
        for ((entry, job), slot) in claimed.into_iter().zip(slots) {
            let (id, run) = (job.id.clone(), Run::new(self.assignment.observer.clone()));
            let task =
                self.tasks.spawn(run.clone().to_its_end(self.dispatcher.clone(), entry, job, Arc::new(slot))).id();
            // If it has the job already, it had lost that run without noticing.
            self.held.insert(id, HeldJob { run, task, stored_progress: None }).inspect(|lost| lost.run.cancel.cancel());
        }
        Ok(started)
    }

    /// Signals the jobs that have been cancelled or lost, and stores the progress of the others.
    async fn sync(&mut self, round: &mut Round<'_>) -> Result<(), Error> {
        let in_store = round.held(|id| self.held.contains_key(id)).await?;
        for (id, job) in self.held.extract_if(|id, _| !in_store.contains_key(id)) {
            log_lost(&id);
            job.run.cancel.cancel();
        }
        for (id, job) in &mut self.held {
            if in_store[id] {
                job.run.cancel.cancel();
            }
            let is_new = |progress: &_| self.is_in_doubt || job.stored_progress.as_ref() != Some(progress);
            if let Some(progress) = job.run.latest_progress().filter(is_new) {
                round.report(id, &progress).await?;
                job.stored_progress = Some(progress);
            }
        }
        Ok(())
    }
}

/// If the time has come, also sets the next one.
fn is_due(time: &mut Instant, interval: Duration) -> bool {
    let now = Instant::now();
    let is_due = *time <= now;
    *time = if is_due { now + interval } else { *time };
    is_due
}

fn log_lost(job_id: &str) {
    tracing::warn!(target: "onefold", job_id, "this worker was taken for dead, so its run of the job does not count");
}
