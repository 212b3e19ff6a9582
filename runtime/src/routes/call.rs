//! Answers a request to a capability's route.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::header::VARY;
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use http_body_util::BodyExt;
use tokio_util::sync::CancellationToken;

use super::accept::{self, Wanted};
use super::upload::{self, Uploaded};
use super::{conditions, download, events, items, request, response};
use crate::binding::{Route, mount_path};
use crate::dispatch::{CallRequest, Dispatcher};
use crate::handler::{Reply, RequestId};
use crate::model::{Caller, Error};
use crate::registry::Entry;

/// RFC 9745 asks for the date of the deprecation. It is not known, so this is a date that has certainly passed.
const DEPRECATED: (HeaderName, HeaderValue) = (HeaderName::from_static("deprecation"), HeaderValue::from_static("@0"));

/// One route of a capability.
pub struct Operation {
    pub route: Route,
    pub entry: Arc<Entry>,
    is_alias: bool,
}

pub enum RequestBody {
    Json(Bytes),
    /// Nothing of it has been read yet.
    Upload(Body),
}

/// The outer error rejects a request before it becomes a call. The inner one is that of a call, which the dispatcher has
/// already logged and counted.
type Answered<T> = Result<Result<T, Error>, Error>;

impl Operation {
    pub fn all_of(entry: &Arc<Entry>) -> impl Iterator<Item = Self> {
        entry.routes().enumerate().map(|(at, &route)| Self { route, entry: entry.clone(), is_alias: at > 0 })
    }

    /// Whether nothing but the body and the URL take part in a call. Most calls are like this, and skip some work.
    pub fn is_plain(&self, headers: &HeaderMap) -> bool {
        let has_headers = !self.route.headers.is_empty() || !self.entry.response_headers.is_empty();
        let is_stored = self.entry.job.is_some() || self.entry.idempotency.is_some();
        !(has_headers || is_stored || self.is_alias || self.entry.shape().has_transfers)
            && accept::wanted(headers) == Wanted::Data
    }

    /// Reads a request to a plain route. The headers are moved out of `parts`.
    pub fn read(&self, parts: &mut Parts, body: Bytes, caller: Caller, id: RequestId) -> Result<CallRequest, Error> {
        let body_bytes = body.len();
        let input = request::input(&self.entry, &self.route, parts, None, &[], body)?;
        Ok(CallRequest::new(input, request::origin(std::mem::take(&mut parts.headers), body_bytes, caller, id)?))
    }

    /// The response of a plain route.
    pub fn respond(&self, reply: Reply) -> Result<Response, Error> {
        response::of(&self.entry, reply)
    }

    /// Answers a request to any other route.
    ///
    /// `If-Match` may list several tags, and a handler takes one. So it is called with each, until one is the current.
    pub async fn answer(
        &self,
        dispatcher: &Arc<Dispatcher>,
        parts: &Parts,
        body: RequestBody,
        caller: Caller,
        id: RequestId,
    ) -> Answered<Response> {
        let Self { entry, route, .. } = self;
        let mut versions = conditions::versions_to_try(entry, route, &parts.headers)?.into_iter();
        if entry.streams() {
            items::check(parts)?;
        }
        let json = if let RequestBody::Json(json) = &body { json.clone() } else { Bytes::new() };
        let mut origin = request::origin(parts.headers.clone(), json.len(), caller, id)?;
        if entry.idempotency.is_some() {
            origin.idempotency_key = request::idempotency_key(&parts.headers)?;
        }
        let (wanted, uploaded) = (self.wanted(parts), CancellationToken::new());
        origin.wants_text = wanted != Wanted::Data;
        let until_uploaded = uploaded.clone().drop_guard();
        let Uploaded { fields: form, transfers, mut slot } = match body {
            RequestBody::Json(_) => {
                drop(until_uploaded);
                Uploaded::default()
            }
            RequestBody::Upload(body) => {
                let body = Body::new(body.map_err(move |cause| {
                    let _dropped_with_the_body = &until_uploaded;
                    cause
                }));
                Box::pin(upload::receive(dispatcher, entry, route, parts, body, &origin)).await?
            }
        };
        loop {
            let version = versions.next();
            let input = request::input(entry, route, parts, version.as_deref(), &form, json.clone())?;

            let request = CallRequest {
                transfers: transfers.clone(),
                slot: slot.take(),
                ..CallRequest::new(input, origin.clone())
            };
            let result = match wanted {
                Wanted::CallEvents => Box::pin(events::respond(dispatcher, entry, request, uploaded.clone())).await,
                Wanted::Data | Wanted::Text => self.call(dispatcher, parts, request).await?,
            };
            match result.map_err(|error| if version.is_some() { conditions::blame_tag(error, route) } else { error }) {
                Err(stale)
                    if stale.status() == StatusCode::PRECONDITION_FAILED
                        && versions.len() > 0
                        && transfers.as_ref().is_none_or(|it| it.uploads.are_unread()) =>
                {
                    origin.is_counted = false;
                }
                result => return Ok(result),
            }
        }
    }

    /// Adds the headers that every response of this route has, even a failure.
    pub fn describe(&self, mut response: Response) -> Response {
        // A cache must not give one tenant's response to another.
        for (_, header) in self.route.headers.plain.iter().filter(|_| self.route.method == "GET") {
            response.headers_mut().append(VARY, HeaderValue::from_static(header));
        }
        if self.entry.streams() {
            response.headers_mut().append(VARY, HeaderValue::from_static("Accept"));
        }
        response.headers_mut().extend(self.is_alias.then_some(DEPRECATED));
        response
    }

    fn wanted(&self, parts: &Parts) -> Wanted {
        match accept::wanted(&parts.headers) {
            _ if self.entry.job.is_some() => Wanted::Data,
            Wanted::Text if self.entry.returns_file() => Wanted::Data,
            Wanted::CallEvents if parts.method == Method::HEAD => Wanted::Data,
            wanted => wanted,
        }
    }

    async fn call(&self, dispatcher: &Arc<Dispatcher>, parts: &Parts, request: CallRequest) -> Answered<Response> {
        let (Self { entry, route, .. }, id) = (self, request.origin.request_id.clone());
        let respond = if request.origin.wants_text { response::text } else { response::of };
        if entry.streams() {
            return Ok(Box::pin(items::respond(entry, parts, dispatcher.stream(entry, request), &id)).await);
        }
        let mut reply = match dispatcher.call(entry, request).await {
            Ok(reply) => reply,
            Err(failure) => return Ok(Err(failure)),
        };
        if entry.job.is_some() {
            let jobs = dispatcher.registry.has_job_route().then(|| format!("{}/jobs", mount_path(parts)));
            return response::accepted(entry, reply, jobs).map(Ok);
        }
        if entry.downloads() {
            let timeout = dispatcher.time_limit(entry);
            return Ok(Box::pin(download::respond(entry, route, parts, reply, timeout, &id)).await);
        }
        if !entry.response_headers.is_empty() {
            let headers = entry.response_headers.write(reply.json(), mount_path(parts));
            headers.for_each(|(name, value)| reply.headers.set(name, value));
        }
        Ok(conditions::check_after(entry, route, parts, respond(entry, reply)?))
    }
}
