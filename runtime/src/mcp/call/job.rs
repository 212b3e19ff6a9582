//! Calls a tool that is a job: as a task, or by waiting for it.

use std::sync::{Arc, Mutex, PoisonError};

use rmcp::model::{CreateTaskResult, Task, TaskStatus};

use crate::dispatch::{CallRequest, reported};
use crate::handler::{Origin, Reply};
use crate::mcp::output::ToolResult;
use crate::mcp::server::{McpServer, reserve};
use crate::model::{Error, Job, JobProgress};
use crate::registry::Entry;
use crate::store::StoredJob;

/// A task is polled more often while it is young, since most are short.
const POLL_MILLIS: (u64, u64) = (100, 2000);

/// Starts a job, and waits for it. `started` gets the job's id.
pub async fn wait(
    server: &McpServer,
    entry: &Arc<Entry>,
    request: CallRequest,
    started: &Mutex<Option<String>>,
) -> Result<Reply, Error> {
    // While the call waits, it has no slot.
    let _waiting = reserve(server, &request.origin.caller, request.input.size())?;
    let origin = request.origin.clone();
    let job: Job = server.dispatcher.call(entry, request).await?.parse()?;
    *started.lock().unwrap_or_else(PoisonError::into_inner) = Some(job.id.clone());
    server.dispatcher.await_job(&job, &origin, None).await
}

/// The result for a job that has just been stored.
pub fn task(reply: &Reply, server: &McpServer, origin: &Origin) -> ToolResult {
    let task = |job: Job| {
        let retention = u64::try_from(server.settings().job_retention.as_millis()).unwrap_or(u64::MAX);
        let task = Task::new(job.id, TaskStatus::Working, job.created_at, job.updated_at);
        ToolResult::other(CreateTaskResult::new(task.with_ttl_ms(retention).with_poll_interval_ms(POLL_MILLIS.0)))
    };
    reply.parse().map_or_else(|error| ToolResult::failed(&reported(error, origin.request_id.as_str(), "a task")), task)
}

/// The fields that every state of a task has. Its payload sets the status.
pub fn task_of(job: &StoredJob) -> Task {
    let [created_at, updated_at] = job.times();
    let mut task = Task::new(&job.id, TaskStatus::Working, created_at, updated_at).with_ttl_ms(job.lifetime());
    task.poll_interval_ms = Some((job.age() / 10).clamp(POLL_MILLIS.0, POLL_MILLIS.1));
    task.status_message =
        job.progress().filter(|_| !job.status.is_settled()).map(|JobProgress { done, total, message }| {
            format!("{done}{} {message}", total.map(|total| format!("/{total}")).unwrap_or_default()).trim_end().into()
        });
    task
}
