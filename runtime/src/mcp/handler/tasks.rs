//! MCP's tasks extension. A task is a job, and has the job's id.

use std::sync::PoisonError;

use rmcp::ErrorData;
use rmcp::model::{DetailedTask, JsonObject, ServerResult, TaskPayload};
use serde::Serialize;

use super::delivery::{RmcpContext, is_stateless, tool_response};
use crate::dispatch::{for_remote, reported};
use crate::handler::Origin;
use crate::mcp::call::{Exchange, form, task_of};
use crate::mcp::output::{ToolResult, rpc_error};
use crate::mcp::server::McpServer;
use crate::model::{Code, Error, Question, read_answers};
use crate::store::StoredJob;

pub async fn get(
    server: &McpServer,
    origin: &Origin,
    id: &str,
    context: &RmcpContext,
) -> Result<DetailedTask, ErrorData> {
    let get = async {
        let job = server.dispatcher.job(&origin.caller, id).await?;
        Ok(DetailedTask::new(task_of(&job), payload(server, &job, origin, context)?))
    };
    refusing(get, origin, "tasks/get").await
}

pub async fn update(server: &McpServer, origin: &Origin, id: &str, responses: &[u8]) -> Result<(), ErrorData> {
    let update = async {
        let job = server.dispatcher.job(&origin.caller, id).await?;
        let open = job.questions()?;
        let answers = read_answers(responses, "`inputResponses`", |key, response| {
            open.iter().any(|question| question.key == key).then(|| form::read_answer(key, response)).transpose()
        })?;
        server.dispatcher.answer_job(&job, &answers).await.map(drop)
    };
    refusing(update, origin, "tasks/update").await
}

pub async fn cancel(server: &McpServer, origin: &Origin, id: &str) -> Result<(), ErrorData> {
    let cancel =
        async { server.dispatcher.cancel_job(&server.dispatcher.job(&origin.caller, id).await?).await.map(drop) };
    refusing(cancel, origin, "tasks/cancel").await
}

/// Cancels the job that a call has waited for, if the client has cancelled the call. A job outlives a connection that
/// is lost, and without a session the two look the same.
pub async fn cancel_if_asked(server: &McpServer, exchange: &mut Exchange<'_>, context: &RmcpContext) {
    let awaited = exchange.awaited_job.get_mut().unwrap_or_else(PoisonError::into_inner).take();
    let Some(id) = awaited.filter(|_| context.ct.is_cancelled()) else { return };
    if !(is_stateless(context) || context.peer.is_transport_closed() || server.closing.is_cancelled()) {
        let _logged = cancel(server, &exchange.origin, &id).await;
    }
}

async fn refusing<T>(
    work: impl Future<Output = Result<T, Error>>,
    origin: &Origin,
    method: &str,
) -> Result<T, ErrorData> {
    work.await.map_err(|error| rpc_error(&reported(error, origin.request_id.as_str(), method)))
}

/// A handler's error is a completed task whose result has `isError`. Only a fault in the program is a failed one.
fn payload(server: &McpServer, job: &StoredJob, origin: &Origin, context: &RmcpContext) -> Result<TaskPayload, Error> {
    let result = match job.outcome().map(|outcome| outcome.map_err(for_remote)) {
        None => return Ok(asking(&job.questions()?)?.unwrap_or(TaskPayload::Working)),
        Some(Err(error)) if error.code() == Code::Cancelled => return Ok(TaskPayload::Cancelled),
        Some(Err(error)) if error.code() == Code::Internal => {
            return Ok(TaskPayload::Failed { error: object(rpc_error(&error))? });
        }
        Some(Err(error)) => ToolResult::failed(&error),
        Some(Ok(reply)) => match server.dispatcher.invokable.get(&job.capability) {
            Ok(entry) => ToolResult::of(entry, reply, server.settings().max_output, &origin.request_id),
            Err(gone) => ToolResult::failed(&gone),
        },
    };
    Ok(TaskPayload::Completed { result: object(ServerResult::from(tool_response(result, context)))? })
}

fn asking(questions: &[Question]) -> Result<Option<TaskPayload>, Error> {
    let input_requests = form::requests(questions)?;
    Ok((!questions.is_empty()).then_some(TaskPayload::InputRequired { input_requests }))
}

fn object(value: impl Serialize) -> Result<JsonObject, Error> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}
