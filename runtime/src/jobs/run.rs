//! One run of a job, and what follows from its result.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tracing::Level;

use crate::dispatch::{Dispatcher, JobRun, log_failure};
use crate::handler::{Observer, Origin, Progress, Reply, Slot};
use crate::model::prose::cut;
use crate::model::{Code, Error, JobProgress, Question};
use crate::registry::Entry;
use crate::store::{Claimed, Ending, StoredCall};

const MAX_PROGRESS_CHARS: usize = 1000;
const MAX_BACKOFF: Duration = Duration::from_mins(5);

/// What a running job shares with its worker.
pub struct Run {
    pub cancel: CancellationToken,
    progress: Mutex<Option<JobProgress>>,
    /// Gets the log messages. Without it, they go to this process's log.
    observer: Option<Arc<dyn Observer>>,
}

impl Run {
    pub fn new(observer: Option<Arc<dyn Observer>>) -> Arc<Self> {
        Arc::new(Self { cancel: CancellationToken::new(), progress: Mutex::default(), observer })
    }

    pub fn latest_progress(&self) -> Option<JobProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub async fn to_its_end(
        self: Arc<Self>,
        dispatcher: Arc<Dispatcher>,
        entry: Arc<Entry>,
        job: Claimed,
        slot: Slot,
    ) -> Ending {
        let Claimed { id, call, waited } = job;
        let call = match call {
            Ok(call) => call,
            Err(damaged) => {
                log_failure(&damaged, "", &format!("reading the job {id}"));
                return Ending::finished(&id, entry.id(), None, Err(damaged));
            }
        };
        let origin = Origin { observer: Some(self.clone()), ..call.origin(&id) };
        let run = JobRun { input: call.input.clone(), origin, slot, cancel: self.cancel.clone(), waited };
        let result = dispatcher.run_job(&entry, run).await;
        let (questions, backoff) = (new_questions(&result, &call), backoff(&result, &entry, &call));
        let ending = Ending::finished(&id, entry.id(), self.latest_progress(), result);
        match backoff {
            _ if !questions.is_empty() => ending.asking(call, questions),
            Some(delay) => ending.retrying(call, delay),
            None => ending,
        }
    }
}

fn new_questions(result: &Result<Reply, Error>, call: &StoredCall) -> Vec<Question> {
    let asked = result.as_ref().err().map(Question::pending).unwrap_or_default();
    asked.into_iter().filter(|question| !call.answers.contains_key(&question.key)).collect()
}

/// How long to wait before a retry, if there is to be one. It doubles each time, unless the error asks for more.
fn backoff(result: &Result<Reply, Error>, entry: &Entry, call: &StoredCall) -> Option<Duration> {
    let error = result.as_ref().err().filter(|error| matches!(error.code(), Code::Unavailable | Code::Timeout))?;
    let asked_for = error.data().and_then(|data| data["retry_after"].as_u64()).unwrap_or_default();
    let seconds = 2_u64.saturating_pow(call.retries).max(asked_for);
    (call.retries < entry.job?.retries).then(|| Duration::from_secs(seconds).min(MAX_BACKOFF))
}

impl Observer for Run {
    fn progress(&self, Progress { done, total, message }: Progress) {
        let progress = JobProgress { done, total, message: cut(&message, MAX_PROGRESS_CHARS).into() };
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
    }

    fn log(&self, level: Level, message: &str) {
        match (&self.observer, level) {
            (Some(observer), _) => observer.log(level, message),
            (None, Level::ERROR) => tracing::error!(target: "onefold", "{message}"),
            (None, Level::WARN) => tracing::warn!(target: "onefold", "{message}"),
            (None, Level::INFO) => tracing::info!(target: "onefold", "{message}"),
            (None, _) => tracing::debug!(target: "onefold", "{message}"),
        }
    }
}
