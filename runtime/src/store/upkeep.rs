//! The changes that time brings: heartbeats, dead workers, capabilities that are gone, and expiry.

use std::time::Duration;

use super::Store;
use super::connection::params;
use super::formats::outcome_unknown;
use super::runs::{abort, fail, queue_unless_cancelled};
use crate::model::{Capability, Error};

/// A job that has seen this many workers die probably kills them.
const MAX_INTERRUPTIONS: i64 = 10;

/// How many rows one statement of a sweep may change, so that it holds its locks only briefly.
const BATCH: i64 = 1000;

impl Store {
    /// Says that a process with these capabilities is alive.
    pub async fn beat(&self, worker: &str, capabilities: &[String]) -> Result<(), Error> {
        let mut db = self.database.write().await?;
        for capability in capabilities {
            self.queue(capability).keep_alive(&mut db, worker, self.settings.job_lease).await?;
        }
        db.commit().await
    }

    /// Removes the leases of a process that holds no job.
    pub async fn leave(&self, worker: &str) -> Result<(), Error> {
        let mut db = self.database.write().await?;
        db.execute("DELETE FROM {workers} WHERE id LIKE $1 || '/%'", params![worker]).await?;
        db.commit().await
    }

    /// Whether a process that has the capability has held a lease within `time`.
    pub async fn is_attended(&self, capability: &str, time: Duration) -> Result<bool, Error> {
        self.queue(capability).is_attended(&mut self.database.read().await?, time).await
    }

    /// Queues or fails the jobs whose workers are dead. Returns the id of each, with its error if it has failed.
    ///
    /// apalis would deliver every one of them again. Its entries never get that far, because this is one transaction.
    pub async fn reclaim(&self, capability: &Capability) -> Result<Vec<(String, Option<Error>)>, Error> {
        let (mut db, mut reclaimed) = (self.database.write().await?, Vec::new());
        if self.queue(capability.id()).reclaim(&mut db).await? == 0 {
            return db.commit().await.map(|()| reclaimed);
        }
        let sql = "UPDATE onefold_jobs SET interruptions = interruptions + 1
            WHERE app = $1 AND status = 'running' AND expires_at IS NULL AND capability = $2
                AND (SELECT entry.status FROM {queue} entry WHERE entry.id = onefold_jobs.id) = 'Pending'
            RETURNING id, interruptions";
        for (id, interruptions) in db.rows::<(String, i64)>(sql, params![&self.app, capability.id()]).await? {
            let failure = match interruptions {
                _ if !capability.is_repeatable() => Some(outcome_unknown("the job lost its worker")),
                MAX_INTERRUPTIONS.. => Some(outcome_unknown(&format!("the job lost its worker {interruptions} times"))),
                _ => None,
            };
            match &failure {
                Some(error) => abort(&mut db, &id, error).await?,
                None => queue_unless_cancelled(&mut db, &id).await?,
            }
            reclaimed.push((id, failure));
        }
        self.publish(db).await?;
        self.work.notify_one();
        Ok(reclaimed)
    }

    /// Fails the jobs of each capability that no process has had for `time`. Returns the id and the error of each.
    pub async fn fail_abandoned(&self, time: Duration) -> Result<Vec<(String, Error)>, Error> {
        let sql = "SELECT DISTINCT capability FROM onefold_jobs
            WHERE app = $1 AND status IN ('queued', 'running') AND expires_at IS NULL";
        let capabilities = self.database.read().await?.texts(sql, params![&self.app]).await?;
        let mut failed = Vec::new();
        for capability in capabilities {
            if self.is_attended(&capability, time).await? {
                continue;
            }
            let sql = "SELECT id, status = 'running' FROM onefold_jobs
                WHERE app = $1 AND status IN ('queued', 'running') AND expires_at IS NULL AND capability = $2
                    AND updated_at < {now} - $3 ORDER BY id LIMIT $4";
            let gone = format!(
                "no process of the app has had the job `{capability}` for {}",
                humantime::format_duration(time)
            );
            let mut db = self.database.write().await?;
            for (id, has_started) in
                db.rows::<(String, bool)>(sql, params![&self.app, &capability, time, BATCH]).await?
            {
                let error = match has_started {
                    true => outcome_unknown(&format!("the job lost its worker, and {gone}")),
                    false => Error::not_found(format!("{gone}, so it cannot run")).with_reason("capability_gone"),
                };
                abort(&mut db, &id, &error).await?;
                failed.push((id, error));
            }
            self.publish(db).await?;
        }
        Ok(failed)
    }

    /// Removes some of what has expired. Returns whether there may be more.
    pub async fn sweep(&self) -> Result<bool, Error> {
        let mut db = self.database.write().await?;
        db.lock("sweep").await?;
        let sql = "SELECT id FROM onefold_jobs WHERE app = $1 AND status = 'input_required' AND expires_at IS NULL
            AND updated_at + retention < {now} LIMIT $2 {for update}";
        let unanswered =
            Error::input_required("the job's questions were not answered in time").with_reason("unanswered");
        for id in db.texts(sql, params![&self.app, BATCH]).await? {
            fail(&mut db, &id, &unanswered).await?;
        }
        let sql = "DELETE FROM {workers} AS worker WHERE storage_name = 'onefold'
            AND last_seen < {queue now} - 86400 {seconds} AND NOT EXISTS (SELECT 1 FROM {queue} WHERE lock_by = worker.id)";
        db.execute(sql, &[]).await?;
        let expired = [
            "DELETE FROM onefold_keys WHERE expires_at <= {now}
                AND id IN (SELECT id FROM onefold_keys WHERE expires_at <= {now} ORDER BY expires_at LIMIT $1)",
            "DELETE FROM onefold_jobs
                WHERE id IN (SELECT id FROM onefold_jobs WHERE expires_at <= {now} ORDER BY expires_at LIMIT $1)",
        ];
        let mut has_more = false;
        for sql in expired {
            has_more |= db.execute(sql, params![BATCH]).await? == BATCH as u64;
        }
        self.publish(db).await.map(|()| has_more)
    }
}
