//! The sending side of a connection, which the fast path and rmcp share.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;
use futures_util::FutureExt;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::sync::DropGuard;

use super::outbox::Outbox;
use crate::mcp::wire::verbatim;

/// The outgoing lines, and the requests that still need a response.
pub struct Responder {
    pub outbox: Outbox,
    pub unanswered: Mutex<HashMap<RequestId, Unanswered>>,
    /// One permit for each unanswered request.
    pub requests: Arc<Semaphore>,
    /// Subscriptions have their own permits. If they took all of the others, no cancellation could be read.
    pub subscriptions: Arc<Semaphore>,
}

pub struct Unanswered {
    pub _permit: OwnedSemaphorePermit,
    /// Keeps a large message counted while rmcp has its own copy. A call on the fast path holds the message itself.
    pub _message: Bytes,
    /// Cancels a fast path call when it is dropped. rmcp cancels the calls that it runs itself.
    pub _running: Option<DropGuard>,
}

impl Responder {
    pub fn unanswered(&self) -> MutexGuard<'_, HashMap<RequestId, Unanswered>> {
        self.unanswered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A request that was cancelled gets no response.
    pub fn respond(&self, id: &RequestId, response: &[u8]) {
        let request = self.unanswered().remove(id);
        if request.is_some() {
            self.outbox.send(response);
        }
    }

    pub fn refuse(&self, refusal: &ServerJsonRpcMessage) {
        self.outbox.add(&[serde_json::json!(refusal).to_string()]);
    }
}

/// rmcp's end of the connection.
pub struct RmcpTransport {
    pub responder: Arc<Responder>,
    pub messages: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for RmcpTransport {
    type Error = Infallible;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let line = serde_json::to_vec(&message).unwrap_or_default();
        match &message {
            JsonRpcMessage::Response(response) => {
                self.responder.respond(&response.id, &verbatim::unwrap(&line).unwrap_or(line))
            }
            JsonRpcMessage::Error(rmcp::model::JsonRpcError { id: Some(id), .. }) => self.responder.respond(id, &line),
            JsonRpcMessage::Notification(_) if verbatim::acknowledges_placeholder(&line) => {}
            _ => self.responder.outbox.send(&line),
        }
        let responder = self.responder.clone();
        async move { responder.outbox.room().map(Ok).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
