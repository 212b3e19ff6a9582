//! The changes that a caller makes: adding a job, answering it and cancelling it.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use serde_json::json;
use ulid::Ulid;

use super::connection::{Connection, millis, params};
use super::formats::{json, parse};
use super::keys::{FirstCall, used_before_a_change};
use super::runs::{cancelled, finish};
use super::{Key, Store, StoredCall, StoredJob};
use crate::model::{Answer, Answers, Caller, Error, JobStatus, JsonAnswer, MAX_DEPTH, Question};
use crate::schema::{Decoder, Exact, RawInput};

/// After a count of the queue, a process uses this share of the free room without counting again. So this many
/// processes can fill the queue together, and never overfill it.
const ROOM_SHARES: i64 = 32;
const MAX_COUNT_AGE: Duration = Duration::from_secs(1);

/// This part of the queue is not for a caller that has half of it, so that one caller cannot shut out the others.
const RESERVED_SHARE: i64 = 32;

impl Store {
    /// Stores a job. If its key has started one already, returns that one instead.
    pub async fn add(
        &self,
        caller: &Caller,
        capability: &str,
        call: &StoredCall,
        key: Option<&Key>,
    ) -> Result<StoredJob, Error> {
        let id = key.map_or_else(|| Ulid::generate().to_string(), |key| key.holder.clone());
        let retention = millis(self.settings.job_retention.max(key.map_or(Duration::ZERO, |key| key.lifetime)));
        let (owner, stored_call) = (self.owner(caller), json(call));
        let mut db = self.database.write().await?;
        if let Some(key) = key
            && let Some(first) = key.take(&mut db, None).await?
        {
            drop(db);
            return self.resume(first, &call.answers).await;
        }
        self.check_room(&mut db, caller).await?;
        let sql =
            "INSERT INTO onefold_jobs (id, app, capability, owner, status, created_at, updated_at, due_at, retention)
            VALUES ($1, $2, $3, $4, 'queued', {now}, {now}, {now}, $5) RETURNING created_at";
        let now = db.number(sql, params![&id, &self.app, capability, &owner, retention]).await?;
        self.queue(capability).push(&mut db, &id, stored_call, now).await?;
        db.commit().await?;
        self.work.notify_one();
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

    async fn check_room(&self, db: &mut Connection, caller: &Caller) -> Result<(), Error> {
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
        let (all, own): (i64, i64) = db.row(sql, params![&self.app, &self.owner(caller)]).await?.unwrap_or_default();
        let limit = self.settings.max_queued_jobs as i64;
        let (free, reserve) = (limit - all, limit / RESERVED_SHARE);
        *room() = Some(((free - reserve) / ROOM_SHARES, Instant::now()));
        if free > reserve || (free > 0 && (caller.is_trusted() || own < limit / 2)) {
            return Ok(());
        }
        Err(Error::unavailable(format!("the queue is full (`--max-queued-jobs` is {limit}); try again later"))
            .with_reason("queue_full")
            .with_data(json!({ "retry_after": 10 })))
    }

    /// Takes the answers that the job waits for, and ignores any others. With the last one, the job is queued again.
    pub async fn answer(&self, id: &str, answers: &Answers) -> Result<StoredJob, Error> {
        let mut db = self.database.write().await?;
        let sql = "SELECT capability, questions, parked_call FROM onefold_jobs
            WHERE id = $1 AND status = 'input_required' {for update}";
        if let Some((capability, questions, call)) = db.row::<(String, String, String)>(sql, params![id]).await? {
            let (mut call, mut open): (StoredCall, Vec<Question>) =
                (parse(call.as_bytes())?, parse(questions.as_bytes())?);
            for question in open.extract_if(.., |question| answers.contains_key(&question.key)) {
                check_answer(&question, &answers[&question.key])?;
                call.answers.insert(question.key.clone(), answers[&question.key].clone());
            }
            match open.is_empty() {
                true => self.requeue(&mut db, id, &capability, &call, Duration::ZERO).await?,
                false => self.park(&mut db, id, &call, &open).await?,
            }
        }
        self.publish(db).await?;
        self.work.notify_one();
        self.reread(id).await
    }

    /// Ends a job that is not running. One that is running is signalled by its worker, and a finished one stays as it is.
    pub async fn cancel(&self, id: &str) -> Result<StoredJob, Error> {
        let mut db = self.database.write().await?;
        db.execute("DELETE FROM {queue} WHERE id = $1 AND status = 'Pending'", params![id]).await?;
        let sql = "UPDATE onefold_jobs SET is_cancelled = TRUE WHERE id = $1 AND expires_at IS NULL RETURNING status";
        if let Some((JobStatus::Queued | JobStatus::InputRequired,)) = db.row(sql, params![id]).await? {
            finish(&mut db, id, Err(&cancelled()), None).await?;
        }
        self.publish(db).await?;
        self.reread(id).await
    }

    /// Removes a job that waits for answers. Returns false if it has had them meanwhile.
    pub async fn withdraw(&self, id: &str) -> Result<bool, Error> {
        let mut db = self.database.write().await?;
        let count =
            db.execute("DELETE FROM onefold_jobs WHERE id = $1 AND status = 'input_required'", params![id]).await?;
        self.publish(db).await.map(|()| count > 0)
    }
}

/// The handler would refuse a wrong answer too, but that would fail the job.
fn check_answer(Question { key, schema, .. }: &Question, answer: &JsonAnswer) -> Result<(), Error> {
    let Answer::Accepted(json) = answer else { return Ok(()) };
    let decoder = Decoder::of_schema(Exact::from_standalone(schema.clone())).map_err(Error::internal)?;
    let decoded = decoder.decode(&RawInput::Lenient(json.to_string().into()), MAX_DEPTH);
    decoded.map(drop).map_err(|cause| Error::invalid_input(format!("the answer to `{key}`: {cause}")))
}
