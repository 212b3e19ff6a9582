//! Runs one call, and handles its progress, log messages, questions and answers.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::FutureExt;
use rmcp::model::{ClientCapabilities, ClientResult, InputRequiredResult, ProtocolVersion, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer};

use super::download::{self, RoutesUrl};
use super::ignored::{naming_the_flag, without_ignored};
use super::{Reports, form};
use crate::dispatch::{CallRequest, Gathered, MAX_INLINE_WALK, reported};
use crate::handler::{Origin, Reply};
use crate::mcp::output::{ToolResult, items, needs_elicitation, rpc_error};
use crate::mcp::server::{McpServer, SignedCall, ToolTarget, reserve};
use crate::model::{ANSWERS_META, Error, Question, read_answers};
use crate::registry::Entry;
use crate::schema::RawInput;

/// Limits the rounds of questions. Otherwise a handler that keeps asking a program that keeps answering would never
/// end.
const MAX_ROUNDS: usize = 64;

pub struct Exchange<'a> {
    pub origin: Origin,
    pub version: ProtocolVersion,
    pub asking: Asking,
    /// Sends messages to the client before the result. It is `None` if the transport cannot do that.
    pub peer: Option<&'a Peer<RoleServer>>,
    pub reports: Option<Arc<Reports>>,
    pub request_state: Option<String>,
    pub input_responses: Option<Bytes>,
    /// How many items of a stream the client wants.
    pub max_items: Option<NonZeroUsize>,
    pub routes: Option<&'a RoutesUrl>,
    /// Whether the client has declared the tasks extension.
    pub takes_tasks: bool,
    /// The id of the job that the call has waited for last.
    pub awaited_job: Mutex<Option<String>>,
}

/// How a question can reach the user.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Impossible,
    /// Since protocol 2026-07-28: the result contains the questions, and the client calls again with the answers.
    ByResult,
    /// In older protocols: the server sends its own request to the client, and waits for the answer.
    ByRequest,
}

impl Asking {
    pub fn of(is_modern: bool, capabilities: Option<&ClientCapabilities>) -> Self {
        match capabilities.and_then(|all| all.elicitation.as_ref()).is_some_and(|it| it.supports_form()) {
            true if is_modern => Self::ByResult,
            true => Self::ByRequest,
            false => Self::Impossible,
        }
    }
}

pub enum CallEnd {
    Replied(Reply),
    Failed(Error),
    Asks(Box<InputRequiredResult>),
}

impl<'a> Exchange<'a> {
    pub fn new(
        origin: Origin,
        version: ProtocolVersion,
        asking: Asking,
        peer: Option<&'a Peer<RoleServer>>,
        reports: Option<Reports>,
    ) -> Self {
        Self {
            origin,
            version,
            asking,
            peer,
            reports: reports.map(Arc::new),
            request_state: None,
            input_responses: None,
            max_items: None,
            routes: None,
            takes_tasks: false,
            awaited_job: Mutex::default(),
        }
    }

    pub fn is_modern(&self) -> bool {
        !self.version.has_initialize()
    }

    /// Calls the named tool, which may be a built-in search tool.
    pub async fn call_tool(
        &mut self,
        server: &Arc<McpServer>,
        name: &str,
        arguments: Bytes,
    ) -> Result<ToolResult, ErrorData> {
        let caller = &self.origin.caller;
        let is_search_tool = server.search.as_ref().is_some_and(|search| search.tool(name).is_some());
        let ignored = if is_search_tool { &server.settings().ignore_argument[..] } else { &[] };
        let is_field = |field: &str| {
            server.published(name).is_some_and(|it| it.tool.input_schema["properties"].get(field).is_some())
        };
        let arguments = without_ignored(arguments, ignored, is_field);
        let is_heavy = server.search.is_some() && arguments.len() > MAX_INLINE_WALK;
        let resolve = {
            let (server, name, caller) = (server.clone(), name.to_owned(), caller.clone());
            move || server.resolve(&name, arguments, &caller).transpose()
        };
        match server.dispatcher.offload.run_if(is_heavy, caller, resolve).await.transpose() {
            None => Err(rpc_error(&server.catalog.unknown_tool(name, caller))),
            Some(Err(error)) => Ok(ToolResult::failed(&error)),
            Some(Ok(ToolTarget::Answered(result))) => Ok(ToolResult::object(&result)),
            Some(Ok(ToolTarget::Capability(entry, arguments))) => self.run_tool(server, &entry, arguments).await,
        }
    }

    pub async fn run_tool(
        &mut self,
        server: &McpServer,
        entry: &Arc<Entry>,
        arguments: Bytes,
    ) -> Result<ToolResult, ErrorData> {
        if entry.job.is_some_and(|job| job.requires_tasks) && !self.takes_tasks {
            return Err(ErrorData::missing_required_client_capability(
                ClientCapabilities::builder().enable_tasks().build(),
            ));
        }
        let is_field = |name: &str| entry.shape().fields.get(name).is_some();
        let arguments = without_ignored(arguments, &server.settings().ignore_argument, is_field);
        let result = match self.run(server, entry, RawInput::Lenient(arguments.clone())).await? {
            CallEnd::Replied(reply) if entry.downloads() => {
                let result = Box::pin(download::tool_result(server, entry, reply, arguments, self.routes)).await;
                result.unwrap_or_else(|error| {
                    ToolResult::failed(&reported(error, self.origin.request_id.as_str(), entry.id()))
                })
            }
            #[cfg(feature = "jobs")]
            CallEnd::Replied(reply) if entry.job.is_some() && self.takes_tasks => {
                super::job::task(&reply, server, &self.origin)
            }
            CallEnd::Replied(reply) => {
                ToolResult::of(entry, reply, server.settings().max_output, &self.origin.request_id)
            }
            CallEnd::Failed(error) => ToolResult::failed(&naming_the_flag(error, entry)),
            CallEnd::Asks(questions) => ToolResult::other(*questions),
        };
        Ok(result.for_version(&self.version))
    }

    /// Returns `Err` only if the request itself is invalid. A failed call returns [`CallEnd::Failed`].
    pub async fn run(&mut self, server: &McpServer, entry: &Arc<Entry>, input: RawInput) -> Result<CallEnd, ErrorData> {
        let mut unreadable = Vec::new();
        if self.input_responses.is_some() || self.request_state.is_some() {
            unreadable = Box::pin(self.take_answers(server, entry, &input)).await.map_err(|error| rpc_error(&error))?;
        }
        let mut rounds = 0;
        loop {
            let error = match self.dispatch(server, entry, input.clone()).await {
                Ok(reply) => return Ok(CallEnd::Replied(reply)),
                Err(error) => error,
            };
            let questions = Question::pending(&error);
            if let Some((_, error)) = unreadable.iter().find(|(key, _)| questions.iter().any(|it| it.key == *key)) {
                return Err(rpc_error(error));
            }
            rounds += 1;
            let asked = match (self.asking, self.peer) {
                _ if questions.is_empty() || rounds > MAX_ROUNDS => Err(error),
                (Asking::ByResult, _) => {
                    Box::pin(self.asking_result(server, entry, &input, &questions)).await.map(Some)
                }
                (Asking::ByRequest, Some(peer)) => {
                    Box::pin(self.ask(server, peer, &questions, input.size())).await.map(|()| None)
                }
                _ if self.is_modern() => return Err(needs_elicitation(&cannot_ask_error(&error))),
                _ => Err(cannot_ask_error(&error)),
            };
            match asked {
                Ok(None) => {}
                Ok(Some(result)) => return Ok(CallEnd::Asks(Box::new(result))),
                Err(error) => return Ok(CallEnd::Failed(error)),
            }
        }
    }

    async fn dispatch(&mut self, server: &McpServer, entry: &Arc<Entry>, input: RawInput) -> Result<Reply, Error> {
        let headers = match self.asking {
            Asking::ByRequest => self.origin.headers.clone(),
            _ => std::mem::take(&mut self.origin.headers),
        };
        let observer = self.reports.clone().map(|reports| reports as _);
        let request = CallRequest::new(input, Origin { headers, observer, ..self.origin.clone() });
        let waits = entry.streams() || (entry.job.is_some() && !self.takes_tasks);
        match (self.reports.as_ref().zip(self.peer), waits) {
            (None, false) => server.dispatcher.call(entry, request).await,
            (None, true) => Box::pin(self.wait_for_the_end(server, entry, request)).await,
            (Some((reports, peer)), _) => {
                let call = if waits {
                    self.wait_for_the_end(server, entry, request).boxed()
                } else {
                    server.dispatcher.call(entry, request).boxed()
                };
                Box::pin(reports.during(call, peer)).await
            }
        }
    }

    /// A tool has one result, so it waits for a job or gathers a stream.
    async fn wait_for_the_end(
        &self,
        server: &McpServer,
        entry: &Arc<Entry>,
        request: CallRequest,
    ) -> Result<Reply, Error> {
        #[cfg(feature = "jobs")]
        if entry.job.is_some() {
            return super::job::wait(server, entry, request, &self.awaited_job).await;
        }
        let none_yet =
            Gathered::new(items::room(entry, server.settings().max_output), self.max_items.map(NonZeroUsize::get));
        items::reply(entry, server.dispatcher.gather(entry, request, none_yet).await?)
    }

    /// An answer from an earlier round wins over a new one, because later questions may depend on it.
    ///
    /// Returns the responses that are not answers. They are ignored unless the handler asks for them.
    async fn take_answers(
        &mut self,
        server: &McpServer,
        entry: &Arc<Entry>,
        input: &RawInput,
    ) -> Result<Vec<(String, Error)>, Error> {
        let mut unreadable = Vec::new();
        if let Some(responses) = self.input_responses.take() {
            self.origin.answers.extend(read_answers(&responses, "`inputResponses`", |key, response| {
                Ok(form::read_answer(key, response).map_err(|error| unreadable.push((key.into(), error))).ok())
            })?);
        }
        if let Some(state) = &self.request_state {
            let earlier = server.signer.verify(state, &self.signed_call(server, entry, input).await?)?;
            self.origin.answers.extend(earlier);
        }
        Ok(unreadable)
    }

    async fn signed_call(&self, server: &McpServer, entry: &Arc<Entry>, input: &RawInput) -> Result<SignedCall, Error> {
        let (is_heavy, max_depth) = (input.size() > MAX_INLINE_WALK, server.settings().max_depth);
        let (caller, entry, input) = (self.origin.caller.clone(), entry.clone(), input.clone());
        let hash = move || Ok(SignedCall::of(&caller, &entry, &input, max_depth));
        server.dispatcher.offload.run_if(is_heavy, &self.origin.caller, hash).await
    }

    async fn asking_result(
        &self,
        server: &McpServer,
        entry: &Arc<Entry>,
        input: &RawInput,
        questions: &[Question],
    ) -> Result<InputRequiredResult, Error> {
        let requests = form::requests(questions).map_err(|error| self.unfit_form(error))?;
        let state = server.signer.sign(&self.origin.answers, &self.signed_call(server, entry, input).await?);
        Ok(InputRequiredResult::new(Some(requests), Some(state)))
    }

    async fn ask(
        &mut self,
        server: &McpServer,
        peer: &Peer<RoleServer>,
        questions: &[Question],
        input_bytes: usize,
    ) -> Result<(), Error> {
        // While the call waits it has no slot, and in a session it may have no connection either.
        let header_bytes: usize =
            self.origin.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        let _waiting = reserve(server, &self.origin.caller, header_bytes + input_bytes)?;
        for (at, question) in questions.iter().enumerate() {
            let request = ServerRequest::ElicitRequest(
                form::request(question, &self.version).map_err(|error| self.unfit_form(error))?,
            );
            let options = PeerRequestOptions::with_timeout(server.dispatcher.settings.question_timeout);
            let asked = async { peer.send_request_with_option(request, options).await?.await_response().await };
            let answer = match server.closing.run_until_cancelled(asked).await {
                Some(Ok(ClientResult::ElicitResult(response))) => form::answer(response),
                _ => return Err(Question::required(&questions[at..]).with_reason("unanswered")),
            };
            self.origin.answers.insert(question.key.clone(), answer);
        }
        Ok(())
    }

    fn unfit_form(&self, error: Error) -> Error {
        reported(error, self.origin.request_id.as_str(), "elicitation")
    }
}

fn cannot_ask_error(error: &Error) -> Error {
    let advice = format!("this client cannot be asked, so give the answers by key in `_meta[\"{ANSWERS_META}\"]`");
    Error::input_required(format!("{error}; {advice}")).with_data(error.data())
}
