//! What a caller can do with its own jobs: read them, wait for one, answer it and cancel it.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Dispatcher;
use super::durable::shown;
use super::observe::seen_from;
use crate::handler::{Origin, Progress, Reply};
use crate::model::{Answers, Caller, Capability, Error, Job, JobProgress, Kind, Question, Surface};
use crate::store::StoredJob;

impl Dispatcher {
    /// A job holds its capability's output, so reading it takes the same scopes as starting it.
    pub fn authorize_job(&self, caller: &Caller, job: &StoredJob) -> Result<(), Error> {
        self.invokable.find(&job.capability).map_or(Ok(()), |entry| caller.authorize(entry))
    }

    pub async fn job(&self, caller: &Caller, id: &str) -> Result<StoredJob, Error> {
        let job = self.store.get().await?.job(caller, id).await?;
        self.authorize_job(caller, &job).map(|()| job)
    }

    pub async fn answer_job(&self, job: &StoredJob, answers: &Answers) -> Result<StoredJob, Error> {
        self.check_may_change(job)?;
        self.store.get().await?.answer(&job.id, answers).await
    }

    pub async fn cancel_job(&self, job: &StoredJob) -> Result<StoredJob, Error> {
        self.check_may_change(job)?;
        self.store.get().await?.cancel(&job.id).await
    }

    fn check_may_change(&self, job: &StoredJob) -> Result<(), Error> {
        let is_query = self.invokable.find(&job.capability).is_some_and(|entry| entry.kind == Kind::Query);
        match self.settings.read_only && !is_query {
            true => Err(Error::forbidden("the job is a command, and this server is `--read-only`")),
            false => Ok(()),
        }
    }

    /// Waits for a job that [`Self::call`] has replied with, and ends as the call would have if it were not a job.
    /// `cancel` cancels the job. Dropping the future does not.
    pub async fn await_job(
        &self,
        started: &Job,
        origin: &Origin,
        cancel: Option<&CancellationToken>,
    ) -> Result<Reply, Error> {
        let with_job = |error: Error| error.with_data(json!({ "job": started }));
        let job = self.follow(&started.id, origin, cancel).await.map_err(|error| seen_from(origin.surface, error));
        let job = job.map_err(with_job)?;
        match (job.outcome(), job.questions()?) {
            (Some(outcome), _) => outcome.map_err(|error| seen_from(origin.surface, error)),
            (None, questions) if !questions.is_empty() => Err(Question::required(&questions)),
            (None, _) => Err(Error::timeout(format!(
                "the job {} is still running; do not start it again, but ask `jobs.get` for its result",
                job.id
            ))
            .with_reason("still_running")
            .with_data(json!({ "job": shown(&job, origin.surface)? }))),
        }
    }

    async fn follow(&self, id: &str, origin: &Origin, cancel: Option<&CancellationToken>) -> Result<StoredJob, Error> {
        let store = self.store.get().await?;
        let wait = async {
            let mut deadline = pin!(self.end_of_wait(origin.surface));
            let (mut job, mut reported) = (store.job(&origin.caller, id).await?, None);
            let mut report = |job: &StoredJob| {
                let (Some(observer), Some(progress)) = (&origin.observer, job.progress()) else { return };
                if reported.replace(progress.clone()).as_ref() != Some(&progress) {
                    let JobProgress { done, total, message } = progress;
                    observer.progress(Progress { done, total, message });
                }
            };
            loop {
                report(&job);
                job = store.follow(job, &mut deadline, &mut report).await?;
                // The surface asks the questions and calls again. With a key, that call finds this job. Without one, it
                // starts a new job, and this one would wait for ever.
                let is_kept = self.invokable.find(&job.capability).is_some_and(|entry| entry.idempotency.is_some())
                    && origin.idempotency_key.is_some();
                if job.questions()?.is_empty() || is_kept || store.withdraw(id).await? {
                    return Ok(job);
                }
                job = store.job(&origin.caller, id).await?;
            }
        };
        let forward_cancel = async {
            let Some(cancel) = cancel else { return pending().await };
            cancel.cancelled().await;
            store.cancel(id).await?;
            pending().await
        };
        tokio::select! {
            result = wait => result,
            failure = forward_cancel => failure,
        }
    }

    /// The command line has no deadline, since its user can press Ctrl-C.
    async fn end_of_wait(&self, surface: Surface) {
        let limit = if surface == Surface::Cli { Duration::MAX } else { self.settings.timeout };
        self.stopping.run_until_cancelled(tokio::time::sleep(limit)).await;
    }

    /// The metrics of the jobs that `is_visible` accepts. It is empty if the app has no job.
    pub async fn job_metrics_text(&self, is_visible: impl Fn(&Capability) -> bool) -> String {
        let Some(store) = self.store.if_open().filter(|_| self.invokable.jobs().next().is_some()) else {
            return String::new();
        };
        let depths = store.queue_depths().await.ok();
        self.job_metrics.text(|id| self.invokable.find(id).is_some_and(|entry| is_visible(entry)), depths.as_ref())
    }
}
