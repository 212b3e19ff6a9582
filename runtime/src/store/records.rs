//! Reads jobs.

use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::value::RawValue;
use ulid::Ulid;

use super::Store;
use super::connection::params;
use super::formats::{parse, read_outcome};
use crate::handler::Reply;
use crate::model::prose::cut;
use crate::model::{Caller, Error, Job, JobProgress, JobStatus, Question};

/// Selects the columns of a [`StoredJob`].
macro_rules! select {
    ($outcome:literal, $rest:literal) => {
        concat!(
            "SELECT id, capability, status, revision, created_at, updated_at, retention, progress, questions, ",
            $outcome,
            " FROM onefold_jobs ",
            $rest
        )
    };
}

#[derive(sqlx::FromRow)]
pub struct StoredJob {
    pub id: String,
    pub capability: String,
    pub status: JobStatus,
    pub(super) revision: i64,
    pub(super) created_at: i64,
    pub(super) updated_at: i64,
    pub(super) retention: i64,
    pub(super) progress: Option<String>,
    pub(super) questions: Option<String>,
    pub(super) outcome: Option<String>,
}

impl StoredJob {
    pub fn progress(&self) -> Option<JobProgress> {
        parse(self.progress.as_ref()?.as_bytes()).ok()
    }

    pub fn questions(&self) -> Result<Vec<Question>, Error> {
        self.questions.as_ref().map_or(Ok(Vec::new()), |questions| parse(questions.as_bytes()))
    }

    /// It is `None` until the job has a final status.
    pub fn outcome(&self) -> Option<Result<Reply, Error>> {
        self.outcome.as_deref().map(read_outcome)
    }

    /// When it was created and last changed, as RFC 3339 writes a time.
    pub fn times(&self) -> [String; 2] {
        let time = |millis: i64| UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs());
        [self.created_at, self.updated_at].map(|millis| humantime::format_rfc3339_millis(time(millis)).to_string())
    }

    /// How many milliseconds lie between its creation and its last change.
    pub fn age(&self) -> u64 {
        (self.updated_at - self.created_at).max(0) as u64
    }

    /// For how many milliseconds from its creation it is sure to be kept.
    pub fn lifetime(&self) -> u64 {
        self.age() + self.retention.unsigned_abs()
    }

    pub fn view(&self) -> Result<Job, Error> {
        let (result, text, error) = match self.outcome() {
            Some(Ok(reply)) => (Some(parse::<Box<RawValue>>(reply.json())?), reply.text, None),
            other => (None, None, other.and_then(Result::err)),
        };
        let ([created_at, updated_at], id, capability) = (self.times(), self.id.clone(), self.capability.clone());
        let (progress, questions) = (self.progress(), self.questions()?);
        Ok(Job {
            id,
            capability,
            status: self.status,
            progress,
            questions,
            result,
            text,
            error,
            created_at,
            updated_at,
        })
    }
}

impl Store {
    /// Another caller's job gives the same error as one that does not exist.
    pub async fn job(&self, caller: &Caller, id: &str) -> Result<StoredJob, Error> {
        let sql = select!("outcome", "WHERE id = $1 AND owner = $2 AND coalesce(expires_at > {now}, TRUE)");
        let found = match Ulid::from_string(id) {
            Ok(id) => self.database.read().await?.row(sql, params![&id.to_string(), &self.owner(caller)]).await?,
            Err(_) => None,
        };
        found.ok_or_else(|| no_such_job(id))
    }

    /// Reads a job that its caller has been shown already.
    pub(super) async fn reread(&self, id: &str) -> Result<StoredJob, Error> {
        let found = self.database.read().await?.row(select!("outcome", "WHERE id = $1"), params![id]).await?;
        found.ok_or_else(|| no_such_job(id))
    }

    /// A caller's jobs without their results, from the newest on. `before` is the id at which the last page ended.
    pub async fn jobs(
        &self,
        caller: &Caller,
        status: Option<JobStatus>,
        before: Option<Ulid>,
        limit: u16,
    ) -> Result<Vec<StoredJob>, Error> {
        let sql = select!(
            "CASE WHEN status <> 'succeeded' THEN outcome END AS outcome",
            "WHERE owner = $1 AND id < $2 AND coalesce(status = $3, TRUE) AND coalesce(expires_at > {now}, TRUE)
            ORDER BY id DESC LIMIT $4"
        );
        let (before, status) = (before.unwrap_or(Ulid(u128::MAX)).to_string(), serde_json::json!(status));
        let owner = self.owner(caller);
        let params = params![&owner, &before, status.as_str(), i64::from(limit)];
        self.database.read().await?.rows(sql, params).await
    }

    /// How many jobs of each capability wait for a worker.
    pub async fn queue_depths(&self) -> Result<HashMap<String, i64>, Error> {
        let sql = "SELECT capability, count(*) FROM onefold_jobs
            WHERE app = $1 AND status = 'queued' AND expires_at IS NULL GROUP BY capability";
        Ok(self.database.read().await?.rows(sql, params![&self.app]).await?.into_iter().collect())
    }
}

fn no_such_job(id: &str) -> Error {
    Error::not_found(format!("you have no job `{}`; a job is kept only for a time after it has ended", cut(id, 64)))
}
