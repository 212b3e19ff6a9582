//! Adds jobs. Those that arrive together share a transaction, and so a sync of the disk.

use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::oneshot;
use ulid::Ulid;

use super::connection::{Connection, millis, params};
use super::formats::json;
use super::handle::{Arrivals, NewJob};
use super::keys::{FirstCall, used_before_a_change};
use super::{Key, Store, StoredCall, StoredJob};
use crate::model::running::server_stops;
use crate::model::{Answers, Caller, Error, JobStatus};

const QUEUE_FULL: &str = "queue_full";

/// A larger call gets a transaction of its own, so that a shared one stays short.
const MAX_SHARING_BYTES: usize = 64 << 10;

/// After a count of the queue, a process uses this share of the free room without counting again. So this many
/// processes can fill the queue together, and never overfill it.
const ROOM_SHARES: i64 = 32;
const MAX_COUNT_AGE: Duration = Duration::from_secs(1);

/// This part of the queue is not for a caller that has half of it, so that one caller cannot shut out the others.
const RESERVED_SHARE: i64 = 32;

impl Store {
    /// Stores a job. If its key has started one already, returns that one instead.
    pub async fn add(
        self: &Arc<Self>,
        caller: &Caller,
        capability: &str,
        call: &StoredCall,
        key: Option<&Key>,
    ) -> Result<StoredJob, Error> {
        let id = key.map_or_else(|| Ulid::generate().to_string(), |key| key.holder.clone());
        let retention = millis(self.settings.job_retention.max(key.map_or(Duration::ZERO, |key| key.lifetime)));
        let (owner, is_trusted) = (self.owner(caller), caller.is_trusted());
        let job =
            NewJob { id: id.clone(), capability: capability.into(), owner, is_trusted, call: json(call), retention };
        let now = if key.is_none() && job.call.len() <= MAX_SHARING_BYTES {
            self.add_with_others(job).await?
        } else {
            let mut db = self.database.write().await?;
            if let Some(key) = key
                && let Some(first) = key.take(&mut db, None).await?
            {
                drop(db);
                return self.resume(first, &call.answers).await;
            }
            // Without room, the transaction is rolled back, which frees the key.
            self.check_room(&mut db, &job, &[]).await?;
            self.insert(db, vec![job]).await?
        };
        let (status, capability, (revision, progress, questions, outcome)) =
            (JobStatus::Queued, capability.into(), Default::default());
        let (created_at, updated_at) = (now, now);
        Ok(StoredJob {
            id,
            capability,
            status,
            revision,
            created_at,
            updated_at,
            retention,
            progress,
            questions,
            outcome,
        })
    }

    /// Returns the job's time of creation.
    async fn add_with_others(self: &Arc<Self>, job: NewJob) -> Result<i64, Error> {
        let (sender, stored) = oneshot::channel();
        let start_writing = || {
            tokio::spawn(self.clone().write_arrivals());
            Vec::new()
        };
        self.arrivals().get_or_insert_with(start_writing).push((job, sender));
        stored.await.map_err(|_| server_stops())?
    }

    async fn write_arrivals(self: Arc<Self>) {
        while let Some(arrivals) = self.take_arrivals() {
            let (jobs, senders): (Vec<_>, Vec<_>) = arrivals.into_iter().unzip();
            let results = self.add_all(jobs).await.unwrap_or_else(|error| vec![Err(error); senders.len()]);
            senders.into_iter().zip(results).for_each(|(sender, result)| drop(sender.send(result)));
        }
    }

    /// Returns `None` if there are none, and the next arrival must then start a new task.
    fn take_arrivals(&self) -> Option<Arrivals> {
        let mut arrivals = self.arrivals();
        arrivals.take_if(|arrivals| arrivals.is_empty());
        arrivals.as_mut().map(std::mem::take)
    }

    fn arrivals(&self) -> MutexGuard<'_, Option<Arrivals>> {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A job that finds the queue full is refused alone. Any other failure is that of them all.
    async fn add_all(&self, jobs: Vec<NewJob>) -> Result<Vec<Result<i64, Error>>, Error> {
        let (mut db, mut verdicts, mut accepted) = (self.database.write().await?, Vec::new(), Vec::new());
        for job in jobs {
            match self.check_room(&mut db, &job, &accepted).await {
                Err(full) if full.reason() == Some(QUEUE_FULL) => verdicts.push(Err(full)),
                checked => {
                    verdicts.push(Ok(checked?));
                    accepted.push(job);
                }
            }
        }
        let now = if accepted.is_empty() { 0 } else { self.insert(db, accepted).await? };
        Ok(verdicts.into_iter().map(|verdict| verdict.map(|()| now)).collect())
    }

    /// Gives the jobs their rows and their entries in the queue, and commits. Returns their time of creation.
    async fn insert(&self, mut db: Connection, mut jobs: Vec<NewJob>) -> Result<i64, Error> {
        let sql =
            "INSERT INTO onefold_jobs (id, app, capability, owner, status, created_at, updated_at, due_at, retention)
            SELECT value ->> 'id', $1, value ->> 'capability', value ->> 'owner', 'queued', {now}, {now}, {now},
                CAST(value ->> 'retention' AS bigint)
            FROM {elements of $2} AS added RETURNING created_at";
        let now = db.number(sql, params![&self.app, &json(&jobs)]).await?;
        while let Some(capability) = jobs.first().map(|job| job.capability.clone()) {
            let entries =
                jobs.extract_if(.., |job| job.capability == capability).map(|job| (job.id, job.call.into_bytes()));
            self.queue(&capability).push(&mut db, entries.collect(), now).await?;
        }
        db.commit().await.inspect(|()| self.work.notify_one()).map(|()| now)
    }

    /// The `accepted` jobs have no rows yet.
    async fn check_room(&self, db: &mut Connection, job: &NewJob, accepted: &[NewJob]) -> Result<(), Error> {
        let room = || self.room.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((free @ 1.., counted_at)) = &mut *room()
            && counted_at.elapsed() < MAX_COUNT_AGE
        {
            *free -= 1;
            return Ok(());
        }
        db.lock(&self.app).await?;
        let sql = "SELECT count(*), count(*) FILTER (WHERE owner = $2) FROM onefold_jobs
            WHERE app = $1 AND status IN ('queued', 'input_required') AND expires_at IS NULL";
        let (all, own): (i64, i64) = db.row(sql, params![&self.app, &job.owner]).await?.unwrap_or_default();
        let all = all + accepted.len() as i64;
        let own = own + accepted.iter().filter(|other| other.owner == job.owner).count() as i64;
        let limit = self.settings.max_queued_jobs as i64;
        let (free, reserve) = (limit - all, limit / RESERVED_SHARE);
        *room() = Some(((free - reserve) / ROOM_SHARES, Instant::now()));
        if free > reserve || (free > 0 && (job.is_trusted || own < limit / 2)) {
            return Ok(());
        }
        Err(Error::unavailable(format!("the queue is full (`--max-queued-jobs` is {limit}); try again later"))
            .with_reason(QUEUE_FULL)
            .with_data(json!({ "retry_after": 10 })))
    }

    /// The job that a key has started, if there is one.
    pub async fn started_with(&self, key: &Key, answers: &Answers) -> Result<Option<StoredJob>, Error> {
        let first = key.first_call(&mut self.database.read().await?).await?;
        let Some(first) = first else { return Ok(None) };
        self.resume(first, answers).await.map(Some)
    }

    /// A call that is repeated with its key may bring the answers that the job waits for.
    async fn resume(&self, first: FirstCall, answers: &Answers) -> Result<StoredJob, Error> {
        match first.is_held {
            Some(_) => Err(used_before_a_change()),
            None if answers.is_empty() => self.reread(&first.holder).await,
            None => self.answer(&first.holder, answers).await,
        }
    }
}
