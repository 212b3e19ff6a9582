//! Runs one capability from the command line.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;

use clap::ArgMatches;
use tokio_util::sync::CancellationToken;

use super::flags::JSON;
use super::interrupt::Interrupt;
use super::items::ItemPrinter;
use super::parsed::ParsedCommand;
use super::prompt::Prompt;
use super::screen::{Screen, print, report};
use super::status::Status;
use super::transfer::Transfer;
use super::{failure, files, output};
use crate::binding::{CommandLine, Delivery};
use crate::dispatch::{CallRequest, Dispatcher};
use crate::handler::{Origin, Reply, Transfers};
use crate::model::{Answer, Caller, Code, Error, Kind, Question, Surface};
use crate::registry::Entry;

/// Runs the subcommand. `start` builds the state, and is awaited only after the arguments have been read.
pub async fn run(
    entry: &Arc<Entry>,
    line: &CommandLine,
    matches: &ArgMatches,
    max_depth: usize,
    start: impl Future<Output = Result<Arc<Dispatcher>, Error>>,
) -> ExitCode {
    let (shape, screen, cancel) = (entry.shape(), Screen::stdout(), CancellationToken::new());
    let ran = async {
        let mut parsed = ParsedCommand::read(line, &shape.fields, matches, max_depth)?;
        files::check(shape.returns, &parsed, screen)?;
        let session = Session { dispatcher: start.await?, entry, interrupt: Interrupt::listen()?, cancel: &cancel };
        #[cfg(feature = "jobs")]
        if entry.job.is_some() || entry.is_built_in() || parsed.idempotency_key.is_some() {
            Box::pin(crate::jobs::tidy(&session.dispatcher)).await;
        }
        let Some(reply) = session.call_with_prompts(&mut parsed).await? else { return Ok(()) };
        print(output::render(&reply, shape.returns, &parsed, screen)?)
    };
    let failed = ran.await.err().map(|error| failure::how_to_answer(error, entry, line));
    // After Ctrl-C, the exit code is "cancelled" even if the call succeeded, so that a script does not continue.
    let code = if cancel.is_cancelled() { Some(Code::Cancelled) } else { failed.as_ref().map(Error::code) };
    match failed {
        Some(error) if matches.get_flag(JSON) => report(&error, true),
        Some(error) => report(&failure::reword(error, entry, line), false),
        None => {}
    }
    code.map_or(ExitCode::SUCCESS, |code| code.exit_code().into())
}

struct Session<'a> {
    dispatcher: Arc<Dispatcher>,
    entry: &'a Arc<Entry>,
    interrupt: Interrupt,
    cancel: &'a CancellationToken,
}

impl Session<'_> {
    /// Repeats the call while it asks new questions and there is a terminal to answer them on. Returns `None`
    /// if the result has been printed while it came.
    async fn call_with_prompts(&self, parsed: &mut ParsedCommand) -> Result<Option<Reply>, Error> {
        let mut has_printed = false;
        loop {
            let result = self.call(parsed, &mut has_printed).await;
            let mut questions = result.as_ref().err().map(Question::pending).unwrap_or_default();
            questions.retain(|question| !parsed.answers.contains_key(&question.key));
            if questions.is_empty()
                || has_printed
                || self.cancel.is_cancelled()
                || !io::stdin().is_terminal()
                || !io::stderr().is_terminal()
            {
                return result;
            }
            for question in questions {
                parsed
                    .answers
                    .insert(question.key.clone(), ask(question).await?.map(|answer| answer.to_string().into()));
            }
        }
    }

    async fn call(&self, parsed: &ParsedCommand, has_printed: &mut bool) -> Result<Option<Reply>, Error> {
        let status = Arc::new(Status::new(parsed.as_json));
        let origin = Origin {
            answers: parsed.answers.clone(),
            observer: Some(status.clone()),
            idempotency_key: parsed.idempotency_key.clone(),
            ..Origin::local(Surface::Cli, Caller::LOCAL)
        };
        let (entry, transfer) = (self.entry, Transfer { status: &status, cancel: self.cancel });
        let uploads = transfer.uploads(&parsed.uploads, entry.max_body)?;
        let request = CallRequest {
            cancel: Some(self.cancel.clone()),
            transfers: entry.shape().has_transfers.then(|| Box::new(Transfers { uploads, ..Transfers::default() })),
            ..CallRequest::new(parsed.input.clone(), origin)
        };
        let is_command = entry.kind == Kind::Command;
        let deliver = async {
            match entry.descriptor.output.delivery {
                #[cfg(feature = "jobs")]
                Delivery::Whole if entry.job.is_some() && !parsed.detaches => {
                    Box::pin(super::job::wait(&self.dispatcher, entry, request)).await.map(Some)
                }
                Delivery::Whole => self.dispatcher.call(entry, request).await.map(Some),
                Delivery::Download => transfer.download(self.dispatcher.call(entry, request).await?, parsed).await,
                Delivery::Items => {
                    let printer = ItemPrinter::new(&entry.shape().output, parsed, Screen::stdout());
                    transfer.items(self.dispatcher.stream(entry, request), printer, has_printed).await.map(|()| None)
                }
            }
        };
        let call = async {
            let result = deliver.await;
            if is_command {
                // A command keeps running after its timeout. Wait for it, or the process would exit halfway through.
                self.dispatcher.drained().await;
            }
            result
        };
        let shared_status = status.clone();
        let on_interrupt = move || shared_status.interrupted(is_command);
        let result = self.interrupt.during(self.cancel, on_interrupt, call).await;
        status.close();
        result
    }
}

/// Asks on the blocking pool, so that an async worker stays free to handle Ctrl-C.
async fn ask(question: Question) -> Result<Answer<serde_json::Value>, Error> {
    let ask =
        move || Prompt { keyboard: io::stdin().lock(), display: io::stderr(), screen: Screen::stderr() }.ask(&question);
    Ok(tokio::task::spawn_blocking(ask).await.map_err(io::Error::from)??)
}
