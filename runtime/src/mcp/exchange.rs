//! One call and all that passes on its way: progress, log messages, questions and their answers.

use std::sync::Arc;

use rmcp::model::{ClientCapabilities, ClientResult, InputRequest, InputRequiredResult, InputResponses, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer};

use super::form;
use super::outcome::rpc_error;
use super::reports::Reports;
use super::seal::Binding;
use super::server::Server;
use crate::dispatch::{Request, reported};
use crate::handler::{Origin, Reply};
use crate::model::{ANSWERS_META, Answer, Error, Question};
use crate::registry::Entry;
use crate::schema::Input;

/// Stops a handler that always has another question, when a program answers them.
const MOST_ROUNDS: usize = 64;

pub struct Exchange<'a> {
    pub origin: Origin,
    pub asking: Asking,
    /// The way back to the client before the result, if there is one.
    pub peer: Option<&'a Peer<RoleServer>>,
    pub reports: Option<Arc<Reports>>,
    pub request_state: Option<String>,
    pub input_responses: Option<InputResponses>,
}

/// How a question can reach the user.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Impossible,
    /// Since 2026-07-28: the result asks, and the client calls again.
    ByResult,
    /// Before that: the server sends a request of its own, and waits.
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

pub enum Ending {
    Replied(Reply),
    Failed(Error),
    Asks(Box<InputRequiredResult>),
}

impl<'a> Exchange<'a> {
    pub fn new(origin: Origin, asking: Asking, peer: Option<&'a Peer<RoleServer>>, reports: Option<Reports>) -> Self {
        Self { origin, asking, peer, reports: reports.map(Arc::new), request_state: None, input_responses: None }
    }

    /// Fails only for a fault in the request itself. A call that fails is an [`Ending`].
    pub async fn run(&mut self, server: &Server, entry: &Arc<Entry>, input: Input) -> Result<Ending, ErrorData> {
        self.take_answers(server, entry, &input).map_err(|error| rpc_error(&error))?;
        let mut rounds = 0;
        loop {
            let error = match self.dispatch(server, entry, input.clone()).await {
                Ok(reply) => return Ok(Ending::Replied(reply)),
                Err(error) => error,
            };
            let questions = Question::pending(&error);
            rounds += 1;
            let asked = match (self.asking, self.peer) {
                _ if questions.is_empty() || rounds > MOST_ROUNDS => Err(error),
                (Asking::ByResult, _) => self.asking_result(server, entry, &input, &questions).map(Some),
                (Asking::ByRequest, Some(peer)) => Box::pin(self.ask(server, peer, &questions)).await.map(|()| None),
                _ => Err(unaskable(&error)),
            };
            match asked {
                Ok(None) => {}
                Ok(Some(result)) => return Ok(Ending::Asks(Box::new(result))),
                Err(error) => return Ok(Ending::Failed(error)),
            }
        }
    }

    async fn dispatch(&mut self, server: &Server, entry: &Arc<Entry>, input: Input) -> Result<Reply, Error> {
        let headers = match self.asking {
            Asking::ByRequest => self.origin.headers.clone(),
            _ => std::mem::take(&mut self.origin.headers),
        };
        let observer = self.reports.clone().map(|reports| reports as _);
        let request = Request::new(input, Origin { headers, observer, ..self.origin.clone() });
        match (&self.reports, self.peer) {
            (Some(reports), Some(peer)) => Box::pin(reports.during(server.dispatcher.call(entry, request), peer)).await,
            _ => server.dispatcher.call(entry, request).await,
        }
    }

    /// What was answered in an earlier round stands, since later questions may follow from it.
    fn take_answers(&mut self, server: &Server, entry: &Entry, input: &Input) -> Result<(), Error> {
        for (key, response) in self.input_responses.take().into_iter().flatten() {
            let response = serde_json::from_value(response).map_err(|cause| {
                Error::invalid_input(format!("`inputResponses.{key}` is not the result of an elicitation: {cause}"))
            })?;
            self.origin.answers.insert(key, form::answer(response));
        }
        if let Some(state) = &self.request_state {
            let earlier = server.seal.open(state, &Binding { caller: &self.origin.caller, entry, input })?;
            self.origin.answers.extend(earlier);
        }
        Ok(())
    }

    fn asking_result(
        &self,
        server: &Server,
        entry: &Entry,
        input: &Input,
        questions: &[Question],
    ) -> Result<InputRequiredResult, Error> {
        let request = |question: &Question| Ok((question.key.clone(), InputRequest::Elicitation(self.form(question)?)));
        let requests = questions.iter().map(request).collect::<Result<_, Error>>()?;
        let state = server.seal.close(&self.origin.answers, &Binding { caller: &self.origin.caller, entry, input });
        Ok(InputRequiredResult::new(Some(requests), Some(state)))
    }

    async fn ask(&mut self, server: &Server, peer: &Peer<RoleServer>, questions: &[Question]) -> Result<(), Error> {
        for (at, question) in questions.iter().enumerate() {
            let request = ServerRequest::ElicitRequest(self.form(question)?);
            let options = PeerRequestOptions::with_timeout(server.dispatcher.settings.question_timeout);
            let asked = async { peer.send_request_with_option(request, options).await?.await_response().await };
            let answer: Answer<_> = match server.closing.run_until_cancelled(asked).await {
                Some(Ok(ClientResult::ElicitResult(response))) => form::answer(response),
                _ => return Err(Question::required(&questions[at..]).with_reason("unanswered")),
            };
            self.origin.answers.insert(question.key.clone(), answer);
        }
        Ok(())
    }

    fn form(&self, question: &Question) -> Result<rmcp::model::ElicitRequest, Error> {
        form::request(question).map_err(|error| reported(error, self.origin.request_id.as_str(), "elicitation"))
    }
}

fn unaskable(error: &Error) -> Error {
    let advice = format!("this client cannot be asked, so give the answers by key in `_meta[\"{ANSWERS_META}\"]`");
    Error::input_required(format!("{error}; {advice}")).with_data(error.data())
}
