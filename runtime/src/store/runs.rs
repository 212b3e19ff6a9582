//! The changes that a worker makes: taking jobs, reporting on them and ending them.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;

use super::connection::{Connection, params};
use super::formats::{json, parse, status_of, storable, write_outcome};
use super::queue::QueueEntry;
use super::{Store, StoredCall};
use crate::handler::Reply;
use crate::model::{Error, JobProgress, Question};

/// One transaction of a worker. Its steps must come in the order of its methods.
pub struct Round<'a> {
    store: &'a Store,
    worker: &'a str,
    db: Connection,
}

/// A job that a worker has taken.
pub struct Claimed {
    pub id: String,
    pub call: Result<StoredCall, Error>,
    /// How long it was due before that.
    pub waited: Duration,
}

/// How one run of a job has ended.
pub struct Ending {
    pub id: String,
    capability: String,
    progress: Option<JobProgress>,
    next: NextStep,
}

enum NextStep {
    Finish(Result<Reply, Error>),
    Ask(StoredCall, Vec<Question>),
    Retry(StoredCall, Duration),
}

impl Ending {
    pub fn finished(id: &str, capability: &str, progress: Option<JobProgress>, outcome: Result<Reply, Error>) -> Self {
        Self { id: id.into(), capability: capability.into(), progress, next: NextStep::Finish(storable(outcome)) }
    }

    /// Makes the job wait for answers instead.
    pub fn asking(self, call: StoredCall, questions: Vec<Question>) -> Self {
        Self { next: NextStep::Ask(call, questions), ..self }
    }

    /// Makes the job run again instead, after a delay.
    pub fn retrying(self, mut call: StoredCall, delay: Duration) -> Self {
        call.retries += 1;
        Self { next: NextStep::Retry(call, delay), ..self }
    }
}

impl Store {
    pub async fn round<'a>(&'a self, worker: &'a str) -> Result<Round<'a>, Error> {
        Ok(Round { store: self, worker, db: self.database.write().await? })
    }

    /// Gives a job a new entry in the queue.
    pub(super) async fn requeue(
        &self,
        db: &mut Connection,
        id: &str,
        capability: &str,
        call: &StoredCall,
        delay: Duration,
    ) -> Result<(), Error> {
        let due_at = mark_queued(db, id, delay).await?;
        // The queue rounds down to seconds, and a retry must not come early.
        let due_at = if delay.is_zero() { due_at } else { due_at + 999 };
        self.queue(capability).push(db, vec![(id.into(), json(call).into())], due_at).await
    }

    /// Makes a job that has no entry in the queue wait for answers.
    pub(super) async fn park(
        &self,
        db: &mut Connection,
        id: &str,
        call: &StoredCall,
        questions: &[Question],
    ) -> Result<(), Error> {
        let sql = "UPDATE onefold_jobs SET status = 'input_required', parked_call = $2, questions = $3, worker = NULL,
            updated_at = {now}, revision = revision + 1 WHERE id = $1";
        db.execute(sql, params![id, &json(call), &json(&questions)]).await.map(drop)
    }
}

impl Round<'_> {
    /// Records how runs have ended. Returns the ids of those that it has dropped, because the worker was taken for
    /// dead and has lost their jobs.
    pub async fn end(&mut self, endings: &[Ending]) -> Result<Vec<String>, Error> {
        let mut lost: Vec<_> = endings.iter().map(|ending| ending.id.clone()).collect();
        if endings.is_empty() {
            return Ok(lost);
        }
        let sql = "DELETE FROM {queue} WHERE id {in $1} AND lock_by LIKE $2 || '/%' RETURNING id";
        let held = self.db.texts(sql, params![&lost, self.worker]).await?;
        lost.retain(|id| !held.contains(id));
        let mut finished = Vec::new();
        for Ending { id, capability, progress, next } in endings.iter().filter(|ending| !lost.contains(&ending.id)) {
            let (db, progress) = (&mut self.db, progress.as_ref());
            match next {
                NextStep::Finish(outcome) => finished.push(Finished::new(id, outcome.as_ref(), progress)),
                _ if is_cancelled(db, id).await? => finished.push(Finished::new(id, Err(&cancelled()), progress)),
                NextStep::Ask(call, questions) => self.store.park(db, id, call, questions).await?,
                NextStep::Retry(call, delay) => self.store.requeue(db, id, capability, call, *delay).await?,
            }
        }
        // Large outcomes go one by one, so that no statement outgrows what the database takes.
        for together in finished.chunk_by(|a, b| a.outcome.len().max(b.outcome.len()) < 64 << 10) {
            finish_all(&mut self.db, together).await?;
        }
        Ok(lost)
    }

    /// The jobs that the store has as running on this worker, each with whether its caller has cancelled it.
    ///
    /// Those for which `is_started` is false go back to the queue. The worker took them in a round whose commit went
    /// through although it reported a failure.
    pub async fn held(&mut self, is_started: impl Fn(&str) -> bool) -> Result<HashMap<String, bool>, Error> {
        let sql = "SELECT id, capability, is_cancelled FROM onefold_jobs
            WHERE app = $1 AND status = 'running' AND expires_at IS NULL AND worker = $2";
        let mut held = HashMap::new();
        for (id, capability, is_cancelled) in
            self.db.rows::<(String, String, bool)>(sql, params![&self.store.app, self.worker]).await?
        {
            if is_started(&id) {
                held.insert(id, is_cancelled);
            } else if self.store.queue(&capability).put_back(&mut self.db, self.worker, &id).await? > 0 {
                queue_unless_cancelled(&mut self.db, &id).await?;
            }
        }
        Ok(held)
    }

    pub async fn report(&mut self, id: &str, progress: &JobProgress) -> Result<(), Error> {
        let sql = "UPDATE onefold_jobs SET progress = $3, updated_at = {now}, revision = revision + 1
            WHERE id = $1 AND worker = $2";
        self.db.execute(sql, params![id, self.worker, &json(progress)]).await.map(drop)
    }

    /// Takes up to `count` jobs of a capability, or only the one with an id.
    pub async fn claim(&mut self, capability: &str, count: usize, only: Option<&str>) -> Result<Vec<Claimed>, Error> {
        let (db, queue) = (&mut self.db, self.store.queue(capability));
        let entries: Vec<QueueEntry> = match only {
            Some(id) => queue.fetch_one(db, self.worker, id).await?,
            None => queue.fetch(db, self.worker, count).await?,
        };
        let mut claimed = Vec::new();
        if entries.is_empty() {
            return Ok(claimed);
        }
        let sql = "UPDATE onefold_jobs SET status = 'running', worker = $2, updated_at = {now}, revision = revision + 1
            WHERE id {in $1} AND status = 'queued' RETURNING id, updated_at - due_at";
        let ids: Vec<_> = entries.iter().map(|(id, _)| id.clone()).collect();
        let waits: HashMap<String, i64> = db.rows(sql, params![&ids, self.worker]).await?.into_iter().collect();
        for (id, call) in entries {
            match waits.get(&id) {
                Some(&waited) => {
                    claimed.push(Claimed {
                        id,
                        call: parse(&call),
                        waited: Duration::from_millis(waited.max(0) as u64),
                    });
                }
                // The job was cancelled just as it was queued again.
                None => drop_entry(db, &id).await?,
            }
        }
        Ok(claimed)
    }

    pub async fn commit(self) -> Result<(), Error> {
        self.store.publish(self.db).await
    }
}

pub(super) fn cancelled() -> Error {
    Error::cancelled("the job was cancelled")
}

/// Locks the job's row, so the answer holds until the transaction ends.
pub(super) async fn is_cancelled(db: &mut Connection, id: &str) -> Result<bool, Error> {
    Ok(db.row("SELECT is_cancelled FROM onefold_jobs WHERE id = $1 {for update}", params![id]).await? == Some((true,)))
}

/// For a job whose entry has been put back.
pub(super) async fn queue_unless_cancelled(db: &mut Connection, id: &str) -> Result<(), Error> {
    match is_cancelled(db, id).await? {
        true => abort(db, id, &cancelled()).await,
        false => mark_queued(db, id, Duration::ZERO).await.map(drop),
    }
}

/// Returns the time at which the job is due.
async fn mark_queued(db: &mut Connection, id: &str, delay: Duration) -> Result<i64, Error> {
    let sql = "UPDATE onefold_jobs SET status = 'queued', due_at = {now} + $2, worker = NULL, progress = NULL,
        questions = NULL, parked_call = NULL, updated_at = {now}, revision = revision + 1 WHERE id = $1 RETURNING due_at";
    db.number(sql, params![id, delay]).await
}

/// Ends a job that no worker runs, and that may have an entry in the queue.
pub(super) async fn abort(db: &mut Connection, id: &str, error: &Error) -> Result<(), Error> {
    drop_entry(db, id).await?;
    fail(db, id, error).await
}

async fn drop_entry(db: &mut Connection, id: &str) -> Result<(), Error> {
    db.execute("DELETE FROM {queue} WHERE id = $1", params![id]).await.map(drop)
}

/// Ends a job that has no entry in the queue, with an error.
pub(super) async fn fail(db: &mut Connection, id: &str, error: &Error) -> Result<(), Error> {
    finish_all(db, &[Finished::new(id, Err(error), None)]).await
}

/// The columns of a job that has ended.
#[derive(Serialize)]
struct Finished<'a> {
    id: &'a str,
    status: &'static str,
    outcome: String,
    progress: Option<String>,
}

impl<'a> Finished<'a> {
    fn new(id: &'a str, outcome: Result<&Reply, &Error>, progress: Option<&JobProgress>) -> Self {
        Self { id, status: status_of(outcome), outcome: write_outcome(outcome), progress: progress.map(json) }
    }
}

/// A job that has a final status already keeps it.
async fn finish_all(db: &mut Connection, jobs: &[Finished<'_>]) -> Result<(), Error> {
    let sql = "UPDATE onefold_jobs SET status = value ->> 'status', outcome = value ->> 'outcome',
            progress = coalesce(value ->> 'progress', progress), worker = NULL, questions = NULL, parked_call = NULL,
            updated_at = {now}, expires_at = {now} + retention, revision = revision + 1
        FROM {elements of $2} AS ended WHERE id {in $1} AND id = value ->> 'id' AND outcome IS NULL";
    let ids = Vec::from_iter(jobs.iter().map(|job| job.id.to_owned()));
    db.execute(sql, params![&ids, &json(&jobs)]).await.map(drop)
}
