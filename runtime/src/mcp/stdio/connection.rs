//! Reads the client's messages, and hands each to the fast path or to rmcp.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, RequestId};
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

use super::lines::{InputLine, Lines};
use super::transport::{Responder, Unanswered};
use crate::dispatch::is_large;
use crate::handler::Origin;
use crate::mcp::call::{Asking, Exchange, Reports};
use crate::mcp::fast_path::{self, FastMethod, FastRequest};
use crate::mcp::handler::{Delivery, McpHandler};
use crate::mcp::output::rpc_error;
use crate::mcp::server::TrimmedMessage;
use crate::mcp::wire::envelope::{self, MessageHead};
use crate::model::{Caller, Error, Surface};
use crate::registry::Entry;

pub struct Connection {
    pub handler: Arc<McpHandler>,
    pub caller: Caller,
    pub peer: Peer<RoleServer>,
    pub responder: Arc<Responder>,
    pub to_rmcp: mpsc::Sender<ClientJsonRpcMessage>,
    pub runtime: Handle,
}

impl Connection {
    pub fn read(self: Arc<Self>, input: impl Read) -> io::Result<()> {
        let (_entered, server, outbox) = (self.runtime.enter(), &self.handler.server, &self.responder.outbox);
        let max_bytes = server.settings().max_body;
        let mut lines = Lines::new(input, max_bytes);
        loop {
            if !lines.has_next_ready() {
                outbox.flush();
            }
            match lines.next()? {
                None => return Ok(()),
                Some(_) if server.closing.is_cancelled() => return Ok(()),
                Some(InputLine::Whole(message)) if message.is_empty() => {}
                Some(InputLine::Whole(message)) => self.receive(&message),
                Some(InputLine::TooLong(id)) => {
                    let limit = bytesize::ByteSize(max_bytes as u64);
                    let error = Error::too_large(format!("the line is longer than {limit} (`--max-body`); send less"));
                    let error = ErrorData::invalid_request(error.to_string(), Some(serde_json::json!(error)));
                    self.responder.refuse(&JsonRpcMessage::error(error, id));
                }
            }
            if !outbox.has_room() {
                self.wait(outbox.room());
            }
        }
    }

    fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.responder.outbox.flush();
        self.runtime.block_on(future)
    }

    fn receive(self: &Arc<Self>, message: &Bytes) {
        let (server, is_counted) = (&self.handler.server, is_large(message.len()));
        if let Some(rate) = server.dispatcher.rate.as_ref().filter(|_| is_counted)
            && let Err(error) = self.wait(rate.count_call(&self.caller))
        {
            // Only a request can be answered. Anything else is dropped.
            let id = MessageHead::of(&**message).and_then(MessageHead::request_id);
            return id.into_iter().for_each(|id| self.refuse(&error, id));
        }
        let Some(FastRequest { id, modern, method }) = FastRequest::read(message, server) else {
            return self.hand_to_rmcp(message);
        };
        let Some(permits) = self.admit(&id, message, matches!(method, FastMethod::List)) else { return };
        let FastMethod::Call(entry, arguments) = method else {
            return self.responder.outbox.add(&fast_path::list(server, &self.caller, &id, modern.is_some()));
        };
        let asking = match &modern {
            Some(capabilities) => Asking::of(true, Some(capabilities)),
            None => Asking::of(false, self.peer.peer_info().as_ref().map(|client| &client.capabilities)),
        };
        let mut call =
            Box::pin(self.clone().call(entry, arguments, (asking, is_counted), id.clone(), modern.is_some()));
        if let Some(response) = call.as_mut().now_or_never() {
            return self.responder.outbox.add(&[response]);
        }
        let (responder, cancel) = (self.responder.clone(), CancellationToken::new());
        responder
            .unanswered()
            .insert(id.clone(), Unanswered { _permits: permits, _running: Some(cancel.clone().drop_guard()) });
        self.runtime.spawn(async move {
            if let Some(response) = cancel.run_until_cancelled(call).await {
                responder.respond(&id, &response);
            }
        });
    }

    async fn call(
        self: Arc<Self>,
        entry: Arc<Entry>,
        arguments: Bytes,
        (asking, is_counted): (Asking, bool),
        id: RequestId,
        is_modern: bool,
    ) -> Vec<u8> {
        let reports = Reports::wanted(None, self.handler.log_level().filter(|_| !is_modern));
        let exchange = &mut Exchange::new(self.origin(is_counted), asking, Some(&self.peer), reports);
        fast_path::call(&self.handler.server, &entry, arguments, exchange, &id, is_modern).await
    }

    fn hand_to_rmcp(&self, original: &Bytes) {
        let server = &self.handler.server;
        let trimmed = match TrimmedMessage::read(original, server) {
            Ok(trimmed) => trimmed,
            Err(refusal) => return self.responder.refuse(&refusal),
        };
        let text = trimmed.text.clone();
        let mut message = match serde_json::from_slice(&text) {
            Ok(message) => message,
            // A notification never gets a response, even if it is invalid.
            Err(_) if MessageHead::of(&*text).is_some_and(|head| head.is_notification()) => return,
            Err(cause) => return self.responder.refuse(&envelope::refusal(&text, &cause)),
        };
        match &mut message {
            ClientJsonRpcMessage::Request(request) => {
                let Some(permits) = self.admit(&request.id, original, trimmed.is_other_request) else { return };
                let delivery = match Delivery::new(server, self.origin(is_large(original.len())), trimmed) {
                    Ok(delivery) => delivery,
                    Err(error) => return self.refuse(&error, request.id.clone()),
                };
                // A subscription keeps its permits. If subscriptions had them all, no cancellation could be read.
                if delivery.watched.is_some() && self.responder.is_half_full() {
                    let error = Error::unavailable("too many requests are open on this connection; cancel some");
                    return self.refuse(&error.with_reason("too_many_subscriptions"), request.id.clone());
                }
                self.responder
                    .unanswered()
                    .insert(request.id.clone(), Unanswered { _permits: permits, _running: None });
                request.request.extensions_mut().insert(delivery);
            }
            ClientJsonRpcMessage::Notification(notification) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.responder.unanswered().remove(id);
                }
            }
            _ => {}
        }
        let _rmcp_may_have_ended = self.wait(self.to_rmcp.send(message));
    }

    /// Acquires permits for a request, and blocks the reader while too many requests are unanswered. Rejects an id that
    /// is still in use.
    fn admit(&self, id: &RequestId, message: &[u8], is_other_request: bool) -> Option<OwnedSemaphorePermit> {
        let dispatcher = &self.handler.server.dispatcher;
        if let Some(rate) = dispatcher.rate.as_ref().filter(|_| is_other_request && !is_large(message.len()))
            && let Err(error) = self.wait(rate.count_other_request(&self.caller))
        {
            self.refuse(&error, id.clone());
            return None;
        }
        if self.responder.unanswered().contains_key(id) {
            let error = ErrorData::invalid_request(
                format!("a request with the id `{id}` is still running; use a new id"),
                None,
            );
            self.responder.refuse(&JsonRpcMessage::error(error, Some(id.clone())));
            return None;
        }
        // All permits together stand for `--max-buffered` bytes.
        let bytes_per_permit = (dispatcher.settings.max_buffered / self.responder.permits as usize).max(1);
        let permits =
            u32::try_from(message.len() / bytes_per_permit + 1).unwrap_or(u32::MAX).min(self.responder.permits / 2);
        let free = || self.responder.free_permits.clone();
        free().try_acquire_many_owned(permits).ok().or_else(|| self.wait(free().acquire_many_owned(permits)).ok())
    }

    fn refuse(&self, error: &Error, id: RequestId) {
        self.responder.refuse(&JsonRpcMessage::error(rpc_error(error), Some(id)));
    }

    fn origin(&self, is_counted: bool) -> Origin {
        Origin { waits_for_slot: true, is_counted, ..Origin::local(Surface::Mcp, self.caller.clone()) }
    }
}
