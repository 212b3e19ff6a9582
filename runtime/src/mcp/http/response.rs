//! Fits a response to what the client accepts, and to its protocol version.

use axum::body::{Body, HttpBody};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::BodyExt;
use serde_json::json;

use crate::binding::{PROBLEM_JSON, ProblemDocument};
use crate::mcp::output::rpc_error;
use crate::mcp::span::MessageSpan;
use crate::mcp::wire::envelope::MessageHead;
use crate::model::Error;

pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
pub const JSON_OR_EVENTS: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");

pub fn json(status: StatusCode, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    // hyper reads the next request's headers into this map, and an MCP client sends many.
    response.headers_mut().reserve(12);
    response.headers_mut().insert(CONTENT_TYPE, JSON);
    response
}

pub fn accepted() -> Response {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = StatusCode::ACCEPTED;
    response
}

/// Whether `Accept` names one of these types.
fn names(headers: &HeaderMap, types: &[&str]) -> bool {
    let listed = headers.get_all(ACCEPT).into_iter().filter_map(|all| all.to_str().ok()).flat_map(|all| all.split(','));
    let mut essences = listed.filter_map(|range| range.split(';').next());
    essences.any(|essence| types.iter().any(|wanted| essence.trim().eq_ignore_ascii_case(wanted)))
}

/// Whether the client reads a stream of events. The specification requires that, but curl and simple clients do not.
pub fn takes_events(headers: &HeaderMap, is_subscription: bool) -> Result<bool, Error> {
    let takes_any = !headers.contains_key(ACCEPT) || names(headers, &["*/*"]);
    let refusal =
        |needed| Error::invalid_input(format!("`Accept` must allow {needed}")).with_status(StatusCode::NOT_ACCEPTABLE);
    match (takes_any || names(headers, &["application/json", "application/*"]), names(headers, &["text/event-stream"]))
    {
        (false, _) => Err(refusal("`application/json`")),
        (true, false) if is_subscription => takes_any.then_some(true).ok_or_else(|| refusal("`text/event-stream`")),
        (true, takes_events) => Ok(takes_events),
    }
}

/// An SDK shows the cause of a refusal only if the body is a JSON-RPC error. So the problem document becomes one too.
pub fn with_rpc_error(mut problem: Response, error: &Error, request: &HeaderMap) -> Response {
    if !names(request, &[PROBLEM_JSON]) {
        let mut body = json!(ProblemDocument::of(error));
        [body["jsonrpc"], body["id"], body["error"]] = [json!("2.0"), json!(null), json!(rpc_error(error))];
        *problem.body_mut() = body.to_string().into();
        problem.headers_mut().insert(CONTENT_TYPE, JSON);
        problem.headers_mut().remove(CONTENT_LENGTH);
    }
    problem
}

/// The JSON-RPC message of a response, or nothing for a notification. rmcp refuses some requests in plain text.
pub async fn message_in(response: Response) -> Result<Bytes, Error> {
    let is_message = response.status().is_success() || response.headers().get(CONTENT_TYPE) == Some(&JSON);
    let body = response.into_body().collect().await.map_err(anyhow::Error::from)?.to_bytes();
    if is_message { Ok(body) } else { Err(Error::invalid_input(String::from_utf8_lossy(&body))) }
}

/// Shows the span each message as it is sent.
pub fn observed(answer: Result<Response, Error>, mut span: MessageSpan) -> Result<Response, Error> {
    let response = answer.inspect_err(|refusal| span.refuse(rpc_error(refusal).code.0))?;
    if !span.is_exported() {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    head.headers.extend(body.size_hint().exact().map(|length| (CONTENT_LENGTH, length.into())));
    let is_json = head.headers.get(CONTENT_TYPE) == Some(&JSON);
    let observe =
        move |piece: &Bytes| span.observe(&if is_json { piece.clone() } else { data(piece).unwrap_or_default() });
    Ok(Response::from_parts(head, Body::from_stream(body.into_data_stream().inspect_ok(observe))))
}

/// The message in one event, unless the event has none.
fn data(event: &Bytes) -> Option<Bytes> {
    let data = event.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"data:"))?.trim_ascii();
    (!data.is_empty()).then(|| event.slice_ref(data))
}

/// Before 2025-11-25, a client fails on an event without a message. Some take even a comment for one, if an empty line
/// follows it.
pub fn without_empty_event(event: Bytes) -> Bytes {
    if data(&event).is_some() { event } else { Bytes::from_static(b":\n") }
}

/// Reads events up to the response, and drops the notifications before it. A cancelled request has no response.
pub async fn response_among(events: impl Stream<Item = Bytes>) -> Option<Bytes> {
    let mut events = std::pin::pin!(events);
    loop {
        let message = data(&events.next().await?);
        if let Some(message) = message.filter(|it| MessageHead::of(&**it).is_some_and(|head| head.is_response())) {
            return Some(message);
        }
    }
}
