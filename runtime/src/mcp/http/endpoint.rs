//! Answers `/mcp`, after the server has checked the Host and Origin and identified the caller.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HOST};
use http::request::Parts;

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, Full};
use rmcp::model::{ProtocolVersion, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::access::authorize;
use super::response::{self, JSON, JSON_OR_EVENTS, accepted, json};
use super::sessions::Sessions;
use crate::binding::mount_path;
use crate::dispatch::{Dispatcher, MAX_INLINE_SCAN, MAX_INLINE_WALK, Spending, holding, is_large, reported_for};
use crate::handler::{Origin, RequestId, host_of};
use crate::mcp::call::{Asking, Exchange, RoutesUrl};
use crate::mcp::fast_path::{self, FastMethod, FastRequest};
use crate::mcp::handler::{Delivery, McpHandler, SESSION};
use crate::mcp::output::rpc_error;
use crate::mcp::server::{McpServer, Payload, TrimmedMessage};
use crate::mcp::span::{MessageSpan, Transport};
use crate::mcp::wire::envelope::MessageHead;
use crate::mcp::wire::{batch, verbatim};
use crate::model::{Caller, Error, Surface};
use crate::registry::Entry;

const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// The responses to a batch are held until its last message has run.
const MAX_BATCH_RESPONSE_BYTES: usize = 1 << 20;

pub(crate) struct HttpEndpoint {
    server: Arc<McpServer>,
    rmcp: StreamableHttpService<McpHandler, LocalSessionManager>,
    sessions: Option<Sessions>,
}

impl HttpEndpoint {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Self, Error> {
        let server = McpServer::new(dispatcher)?;
        let (settings, handler) = (server.settings(), McpHandler::of(server.clone()));
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(settings.sessions)
            .with_json_response(true)
            .with_max_request_body_bytes(usize::MAX)
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(settings.session_timeout);
        // rmcp would keep every response for a minute, with no limit on their number or size.
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Ok(Self {
            rmcp: StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(manager), config),
            sessions: settings.sessions.then(|| Sessions::new(settings.max_sessions)),
            server,
        })
    }

    /// The capabilities that are a tool, a resource or a prompt.
    pub fn offered(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.server.dispatcher.registry.entries().iter().filter(|entry| entry.is_on(Surface::Mcp))
    }

    /// Returns an error if the request must be rejected with an HTTP status, such as a call that the caller may not
    /// make.
    pub async fn answer(
        &self,
        parts: &mut Parts,
        body: Bytes,
        caller: Caller,
        id: RequestId,
    ) -> Result<Response, Error> {
        let span = self.span(&body, &parts.headers, &caller);
        let answer = span.active().around(pin!(self.answer_message(parts, body, caller, id))).await;
        response::observed(answer, span)
    }

    fn span(&self, message: &[u8], headers: &HeaderMap, caller: &Caller) -> MessageSpan {
        MessageSpan::begin(message, &self.server, Transport::Http, || self.version_of(headers, caller).ok())
    }

    async fn answer_message(
        &self,
        parts: &mut Parts,
        body: Bytes,
        caller: Caller,
        request_id: RequestId,
    ) -> Result<Response, Error> {
        let request = match body.len() {
            ..=MAX_INLINE_SCAN => FastRequest::read(&body, &self.server),
            _ => {
                let (body, server) = (body.clone(), self.server.clone());
                Box::pin(
                    self.server.dispatcher.offload.run_if(true, &caller, move || Ok(FastRequest::read(&body, &server))),
                )
                .await?
            }
        };
        let Some(FastRequest { id, modern, method }) = request.filter(|request| self.headers_match(parts, request))
        else {
            if parts.method == Method::POST && batch::is_batch(&body) {
                return Box::pin(self.answer_batch(parts.clone(), body, caller, request_id)).await;
            }
            let is_counted = is_large(body.len());
            return Box::pin(self.through_rmcp(parts.clone(), body, is_counted, caller, request_id)).await;
        };
        let FastMethod::Call(entry, arguments) = method else {
            self.count_other_request(&caller, is_large(body.len())).await?;
            let pieces = fast_path::list(&self.server, &caller, &id, modern.is_some());
            let length = pieces.iter().map(Bytes::len).sum::<usize>();
            let mut response = json(StatusCode::OK, Body::from_stream(stream::iter(pieces.map(Ok::<_, Infallible>))));
            response.headers_mut().insert(CONTENT_LENGTH, length.into());
            return Ok(response);
        };
        caller.authorize(&entry)?;
        let version = version_in(&parts.headers);
        let mut origin = Origin::remote(Surface::Mcp, caller, std::mem::take(&mut parts.headers), request_id);
        origin.is_counted = is_large(body.len());
        let exchange = &mut Exchange::new(origin, version, modern.unwrap_or(Asking::Impossible), None, None);
        Ok(match fast_path::call(&self.server, &entry, arguments, exchange, &id).await {
            Ok(response) => json(StatusCode::OK, response.into()),
            Err(refusal) => json(StatusCode::BAD_REQUEST, refusal.into()),
        })
    }

    /// The messages are answered one after another, and each counts against the rate limit.
    async fn answer_batch(
        &self,
        mut parts: Parts,
        body: Bytes,
        caller: Caller,
        id: RequestId,
    ) -> Result<Response, Error> {
        response::takes_events(&parts.headers, false)?;
        let version = self.version_of(&parts.headers, &caller)?;
        let split = move || Ok(batch::split(&body, Some(&version)));
        let messages = match self.server.dispatcher.offload.run_if(true, &caller, split).await? {
            Ok(messages) => messages,
            Err(refusal) => return Ok(json(StatusCode::BAD_REQUEST, serde_json::to_vec(&refusal)?.into())),
        };
        parts.headers.insert(ACCEPT, JSON);
        let mut responses = Vec::<Bytes>::new();
        for message in messages {
            let head = MessageHead::of(&*message);
            let answer = match responses.iter().map(Bytes::len).sum::<usize>() {
                MAX_BATCH_RESPONSE_BYTES.. => {
                    Err(Error::too_large("this did not run, since the batch's responses are too large"))
                }
                _ => match self.answer_batched(&parts, message, &caller, &id).await {
                    Ok(response) => response::message_in(response).await,
                    Err(refusal) => Err(reported_for(Some(&caller), refusal, id.as_str(), "a batch")),
                },
            };
            if !head.as_ref().is_some_and(MessageHead::is_notification) {
                let refusal =
                    |error| ServerJsonRpcMessage::error(rpc_error(&error), head.and_then(MessageHead::request_id));
                responses.push(answer.or_else(|error| serde_json::to_vec(&refusal(error)).map(Bytes::from))?);
            }
        }
        responses.retain(|response| !response.is_empty());
        Ok(batch::joined(&responses).map_or_else(accepted, |all| json(StatusCode::OK, all.into())))
    }

    async fn answer_batched(
        &self,
        parts: &Parts,
        message: Bytes,
        caller: &Caller,
        id: &RequestId,
    ) -> Result<Response, Error> {
        let span = self.span(&message, &parts.headers, caller);
        let answer = self.through_rmcp(parts.clone(), message, false, caller.clone(), id.clone());
        response::observed(span.active().around(answer).await, span)
    }

    /// Also checks that the session, if there is one, is this caller's.
    fn version_of(&self, headers: &HeaderMap, caller: &Caller) -> Result<ProtocolVersion, Error> {
        match self.sessions.as_ref().zip(headers.get(SESSION)) {
            Some((sessions, id)) => sessions.version(id, caller),
            None => Ok(version_in(headers)),
        }
    }

    /// A large request has been counted as a call already, before it was parsed.
    async fn count_other_request(&self, caller: &Caller, is_counted: bool) -> Result<(), Error> {
        match self.server.dispatcher.rate.as_ref().filter(|_| !is_counted) {
            Some(rate) => rate.count(caller, Spending::OtherRequest).await,
            None => Ok(()),
        }
    }

    /// Returns true only if rmcp would certainly accept these headers for this request.
    fn headers_match(&self, Parts { method, headers, .. }: &Parts, request: &FastRequest) -> bool {
        let has = |name, wanted: &str| single_header(headers, name) == Some(wanted);
        let accepts = |wanted| {
            single_header(headers, ACCEPT)
                .is_some_and(|all| !all.contains('"') && all.split(',').any(|it| it.trim() == wanted))
        };
        let matches_body = match (&request.modern, &request.method) {
            (Some(_), _) if !has(VERSION, ProtocolVersion::V_2026_07_28.as_str()) => false,
            (Some(_), FastMethod::List) => has(METHOD, "tools/list"),
            (Some(_), FastMethod::Call(entry, _)) => {
                has(METHOD, "tools/call") && entry.tool.as_deref() == single_header(headers, NAME)
            }
            (None, _) => {
                let is_older = |version| {
                    ProtocolVersion::KNOWN_VERSIONS.iter().any(|it| it.has_initialize() && it.as_str() == version)
                };
                self.sessions.is_none()
                    && single_header(headers, VERSION).map_or(!headers.contains_key(VERSION), is_older)
            }
        };
        matches_body
            && method == Method::POST
            && accepts("application/json")
            && accepts("text/event-stream")
            && !headers.contains_key(SESSION)
    }

    /// The outer error is for HTTP to answer, and the inner one is a JSON-RPC response.
    async fn read_authorized(
        &self,
        body: &Bytes,
        caller: &Caller,
    ) -> Result<Result<TrimmedMessage, Box<ServerJsonRpcMessage>>, Error> {
        let read = {
            let (body, server, caller) = (body.clone(), self.server.clone(), caller.clone());
            move || {
                let message = TrimmedMessage::read(&body, &server);
                message.iter().try_for_each(|message| authorize(&server, message, &caller)).map(|()| message)
            }
        };
        self.server.dispatcher.offload.run_if(body.len() > MAX_INLINE_WALK, caller, read).await
    }

    /// `is_counted` says whether the rate limit has counted this message already.
    async fn through_rmcp(
        &self,
        mut parts: Parts,
        body: Bytes,
        is_counted: bool,
        caller: Caller,
        request_id: RequestId,
    ) -> Result<Response, Error> {
        let mut version = self.version_of(&parts.headers, &caller)?;
        let mut origin = Origin::remote(Surface::Mcp, caller.clone(), parts.headers.clone(), request_id);
        origin.is_counted = is_counted;
        let (text, delivery) = if parts.method == Method::POST {
            let message = match self.read_authorized(&body, &caller).await? {
                Ok(message) => message,
                Err(refusal) => return Ok(json(StatusCode::BAD_REQUEST, serde_json::to_vec(&refusal)?.into())),
            };
            if message.is_other_request {
                self.count_other_request(&caller, is_counted).await?;
            }
            let opens_session = message.method == "initialize" && !parts.headers.contains_key(SESSION);
            let permit = self.sessions.as_ref().filter(|_| opens_session).map(|sessions| sessions.take_permit(&caller));
            let takes_events = response::takes_events(&parts.headers, message.method == "subscriptions/listen")?;
            parts.headers.insert(ACCEPT, JSON_OR_EVENTS);
            version = message.proposed_version().unwrap_or(version);
            (
                message.text.clone(),
                Delivery { permit: permit.transpose()?, takes_events, ..Delivery::new(&self.server, origin, message)? },
            )
        } else {
            let payload = Payload::default();
            (Bytes::new(), Delivery { origin, payload, watched: None, permit: None, takes_events: true })
        };
        let (permit, is_subscription) = (delivery.permit.clone(), delivery.watched.is_some());
        let takes_events = delivery.takes_events;
        // A response repeats the request's id or URI. If that is long, the body stays counted until the response is
        // sent.
        let counted = Some(body).filter(|_| is_large(text.len()) && !is_subscription).unwrap_or_default();
        if let Some(host) = host_of(&parts) {
            let routes = RoutesUrl(format!("http://{host}{}", mount_path(&parts)));
            parts.extensions.insert(routes);
        }
        // The server has already checked these two headers. Replace them with values that always pass rmcp's checks,
        // which cannot be turned off.
        parts.headers.insert(HOST, HeaderValue::from_static("localhost"));
        parts.headers.insert(CONTENT_TYPE, JSON);
        // If sessions are off, remove the header, so that the handler does not think the request is in a session.
        if self.sessions.is_none() {
            parts.headers.remove(SESSION);
        }
        parts.extensions.insert(delivery);
        let method = parts.method.clone();
        let (mut head, body) = self.rmcp.handle(http::Request::from_parts(parts, Full::new(text))).await.into_parts();
        if let (Some(sessions), Some(permit), Some(id)) = (&self.sessions, &permit, head.headers.get(SESSION)) {
            sessions.opened(id.clone(), &caller, version.clone(), permit);
        }

        // The Python client treats rmcp's 202 as a failure to end the session.
        if method == Method::DELETE && head.status == StatusCode::ACCEPTED {
            head.status = StatusCode::NO_CONTENT;
        }

        let unwrapped =
            move |message: Bytes| holding(verbatim::unwrap(&message).map_or(message, Bytes::from), counted.clone());
        if head.headers.get(CONTENT_TYPE).is_none_or(|media_type| media_type != "text/event-stream") {
            let Ok(whole) = body.collect().await;
            return Ok(Response::from_parts(head, unwrapped(whole.to_bytes()).into()));
        }
        // rmcp writes each event as one frame.
        let is_wanted = move |event: &Bytes| !(is_subscription && verbatim::acknowledges_placeholder(event));
        let events = body.into_data_stream().try_filter(move |event| ready(is_wanted(event))).map_ok(unwrapped);
        if !takes_events {
            let Some(message) = response::response_among(events.filter_map(|event| ready(event.ok()))).await else {
                return Ok(accepted());
            };
            head.headers.insert(CONTENT_TYPE, JSON);
            return Ok(Response::from_parts(head, message.into()));
        }
        let is_old = version < ProtocolVersion::V_2025_11_25;
        let events = events.map_ok(move |event| if is_old { response::without_empty_event(event) } else { event });
        // A GET stream carries only change notifications, so it can safely end when the server stops.
        let body = match method == Method::GET {
            true => Body::from_stream(events.take_until(self.server.closing.clone().cancelled_owned())),
            false => Body::from_stream(events),
        };
        Ok(Response::from_parts(head, body))
    }
}

/// Returns a header's value if the header occurs exactly once. A linear search is faster than hashing the name.
fn single_header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.iter().filter_map(|(key, value)| (*key == name).then_some(value));
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

/// The version that a request names. The specification says which one to assume if it names none.
fn version_in(headers: &HeaderMap) -> ProtocolVersion {
    let named = single_header(headers, VERSION);
    let is_named = |known: &&ProtocolVersion| named == Some(known.as_str());
    ProtocolVersion::KNOWN_VERSIONS.iter().find(is_named).cloned().unwrap_or(ProtocolVersion::V_2025_03_26)
}
