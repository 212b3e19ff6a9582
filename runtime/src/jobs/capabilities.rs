//! The capabilities that an app gets with its first job. The registry finds them by this module's path.

#![expect(unsafe_code, reason = "the attribute puts each descriptor in a link section")]

use std::any::Any;
use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;
use ulid::Ulid;

use crate::dispatch::{Dispatcher, shown};
use crate::handler::Call;
use crate::model::{Answer, Case, Code, Cursor, Error, Job, JobStatus, Page};
use crate::schema::did_you_mean;
use crate::store::StoredJob;

onefold_macros::module! {
    /// Your jobs: calls that are stored, and run in the background.
    jobs, scopes = [], open_world = false, benchmark = waived("it is built in"), crate = crate,
}

/// Read one of your jobs: its status, its progress, and in the end its result or its error.
#[onefold_macros::capability(mcp, http = "GET /jobs/{id}", cli = "jobs get <id>", cases = unknown_job, crate = crate)]
async fn get(
    call: &Call,
    /// The job's id.
    id: String,
    /// Wait up to this long, such as `30s`, for the job to end or to ask a question.
    wait: Option<String>,
) -> Result<Job, Error> {
    let unfit = |cause| Error::invalid_input(format!("`wait` must be a time such as `30s`: {cause}"));
    let wait = wait.map_or(Ok(Duration::ZERO), |text| humantime::parse_duration(&text)).map_err(unfit)?;
    let dispatcher = dispatcher_of(call)?;
    let mut job = dispatcher.job(call.caller(), &id).await?;
    if !wait.is_zero() {
        // The wait ends a little before the deadline, so that the caller gets the job and not a timeout.
        let left = call.deadline().map(|deadline| deadline.saturating_duration_since(std::time::Instant::now()));
        let wait = left.map_or(wait, |left| wait.min(left / 10 * 9));
        let give_up = async { _ = dispatcher.stopping.run_until_cancelled(sleep(wait)).await };
        let report =
            |job: &StoredJob| job.progress().into_iter().for_each(|it| call.progress(it.done, it.total, it.message));
        report(&job);
        job = dispatcher.store.get().await?.follow(job, give_up, report).await?;
    }
    shown(&job, call.surface())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JobFilter {
    /// Only the jobs with this status.
    status: Option<JobStatus>,
    /// The `next_cursor` of the page before.
    cursor: Option<Cursor>,
    /// How many jobs a page may hold; 50 if it is left out.
    #[schemars(range(min = 1, max = 500))]
    limit: Option<u16>,
}

/// List your jobs, the newest first, without their results.
#[onefold_macros::capability(mcp, http = "GET /jobs", cli, crate = crate)]
async fn list(call: &Call, input: JobFilter) -> Result<Page<Job>, Error> {
    let (dispatcher, limit) = (dispatcher_of(call)?, input.limit.unwrap_or(50));
    let before = input.cursor.as_ref().map(Cursor::position).transpose()?;
    let mut jobs = dispatcher.store.get().await?.jobs(call.caller(), input.status, before, limit + 1).await?;
    let has_more = jobs.drain(jobs.len().min(limit.into())..).count() > 0;
    let last = jobs.last().filter(|_| has_more).and_then(|job| Ulid::from_string(&job.id).ok());
    let visible = jobs.iter().filter(|job| dispatcher.authorize_job(call.caller(), job).is_ok());
    let items = visible.map(|job| shown(job, call.surface())).collect::<Result<_, _>>()?;
    Ok(Page::new(items, last.as_ref().map(Cursor::new)))
}

/// Cancel one of your jobs.
///
/// A job that is running is signalled to cancel, and may still succeed. A job that has ended stays as it is.
#[onefold_macros::capability(
    mcp, http = "POST /jobs/{id}/cancel", cli = "jobs cancel <id>", idempotent, cases = unknown_job, crate = crate,
)]
async fn cancel(
    call: &Call,
    /// The job's id.
    id: String,
) -> Result<Job, Error> {
    let dispatcher = dispatcher_of(call)?;
    shown(&dispatcher.cancel_job(&dispatcher.job(call.caller(), &id).await?).await?, call.surface())
}

/// Answer the questions of one of your jobs. It runs again when all of them have an answer.
#[onefold_macros::capability(
    mcp, http = "POST /jobs/{id}/answer", cli = "jobs answer <id>", cases = answer_to_unknown_job, crate = crate,
)]
async fn answer(
    call: &Call,
    /// The job's id.
    id: String,
    /// The answers, by the keys of their questions; `null` declines one.
    answers: BTreeMap<String, Value>,
) -> Result<Job, Error> {
    let dispatcher = dispatcher_of(call)?;
    let job = dispatcher.job(call.caller(), &id).await?;
    let questions = job.questions()?;
    if questions.is_empty() {
        let message = format!("the job waits for no answer; its status is {}", json!(job.status));
        return Err(Error::refused(message).with_reason("no_question"));
    }
    let keys = || questions.iter().map(|question| question.key.as_str());
    if let Some(stray) = answers.keys().find(|stray| keys().all(|key| key != *stray)) {
        return Err(Error::invalid_input(format!(
            "the job has no open question `{stray}`{}",
            did_you_mean(stray, keys())
        )));
    }
    let answers = answers.into_iter().map(|(key, answer)| (key, Answer::up_front(&answer.to_string()))).collect();
    shown(&dispatcher.answer_job(&job, &answers).await?, call.surface())
}

fn dispatcher_of(call: &Call) -> Result<&Dispatcher, Error> {
    let invoker: &dyn Any = &*call.context().invoker;
    invoker.downcast_ref().ok_or_else(|| Error::internal("the call has no app behind it"))
}

const UNKNOWN_ID: &str = "01ARZ3NDEKTSV4RRFFQ69G5FAV";

fn unknown_job() -> [Case; 1] {
    [Case::new("unknown", json!({ "id": UNKNOWN_ID })).fails(Code::NotFound)]
}

fn answer_to_unknown_job() -> [Case; 1] {
    [Case::new("unknown", json!({ "id": UNKNOWN_ID, "answers": { "confirm": { "sure": true } } }))
        .fails(Code::NotFound)]
}
