//! Waits for a job on a server.

use std::future::pending;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Extras, Server};
use crate::handler::Reply;
use crate::model::{Code, Error, Job, JobStatus, Question};

/// A job outlives a restart of its server, and so does the wait for it.
const MAX_OUTAGE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(250);

impl Server {
    /// Ends as the call would have if it were not a job. `cancel` cancels the job. Dropping the future does not.
    pub async fn await_job(&self, started: &Job, extras: &Extras, cancel: &CancellationToken) -> Result<Reply, Error> {
        let id = &started.id;
        let forward_cancel = async {
            cancel.cancelled().await;
            self.call_jobs("jobs.cancel", json!({ "id": id }), extras).await?;
            pending().await
        };
        let job = tokio::select! {
            job = self.settled(id, extras) => job,
            failure = forward_cancel => failure,
        };
        let Job { status, questions, result, text, error, .. } = job.map_err(|error| {
            let message = format!("{error}; the job {id} may still be running, and `jobs.get` reads it");
            let described = Error::new(error.code(), message).with_data(json!({ "job": started }));
            error.reason().into_iter().fold(described, Error::with_reason)
        })?;
        if status == JobStatus::InputRequired {
            // The caller answers by calling again. Without a key that starts a new job, and this one would wait for ever.
            if extras.idempotency_key.is_none() {
                self.call_jobs("jobs.cancel", json!({ "id": id }), extras).await?;
            }
            return Err(Question::required(&questions));
        }
        let reply = Reply::of_json(result.map_or("null".into(), |json| json.to_string().into()));
        error.map_or(Ok(text.into_iter().fold(reply, Reply::with_text)), Err)
    }

    async fn settled(&self, id: &str, extras: &Extras) -> Result<Job, Error> {
        let mut failing_since = None;
        loop {
            match self.call_jobs("jobs.get", json!({ "id": id, "wait": "25s" }), extras).await {
                Ok(job) if job.status.is_settled() => return Ok(job),
                Ok(_) => failing_since = None,
                Err(error) => {
                    let may_pass = matches!(error.code(), Code::Unavailable | Code::RateLimited | Code::Timeout);
                    if !may_pass || failing_since.get_or_insert_with(Instant::now).elapsed() > MAX_OUTAGE {
                        return Err(error);
                    }
                }
            }
            sleep(PAUSE).await;
        }
    }
}
