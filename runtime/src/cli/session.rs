//! Runs one capability for the person, or the script, that started the process.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;

use clap::ArgMatches;
use tokio_util::sync::CancellationToken;

use super::flags::JSON;
use super::interrupt::Interrupt;
use super::parsed::ParsedCommand;
use super::prompt::Prompt;
use super::screen::{Screen, print, report};
use super::status::Status;
use super::{failure, files, output};
use crate::binding::CommandLine;
use crate::dispatch::{CallRequest, Dispatcher};
use crate::handler::{Origin, Reply};
use crate::model::{Answer, Caller, Code, Error, Kind, Question, Surface};
use crate::registry::Entry;

/// `start` builds the state, and is awaited only once the arguments have been read.
pub async fn run(
    entry: &Arc<Entry>,
    line: &CommandLine,
    matches: &ArgMatches,
    max_depth: usize,
    start: impl Future<Output = Result<Arc<Dispatcher>, Error>>,
) -> ExitCode {
    let (shape, screen, cancel) = (entry.shape(), Screen::stdout(), CancellationToken::new());
    let ran = async {
        let mut given = ParsedCommand::read(line, &shape.fields, matches, max_depth)?;
        files::check(shape.returns, &given, screen)?;
        let session = Session { dispatcher: start.await?, entry, interrupt: Interrupt::listen()?, cancel: &cancel };
        let reply = session.converse(&mut given).await?;
        print(output::render(&reply, shape.returns, &given, screen)?)
    };
    let failed = ran.await.err().map(|error| failure::how_to_answer(error, entry, line));
    // Even a command that went on to succeed was interrupted, and whatever was to follow it should not run.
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
    /// Calls again for as long as there are new questions and someone to answer them.
    async fn converse(&self, given: &mut ParsedCommand) -> Result<Reply, Error> {
        loop {
            let result = self.call(given).await;
            let mut questions = result.as_ref().err().map(Question::pending).unwrap_or_default();
            questions.retain(|question| !given.answers.contains_key(&question.key));
            if questions.is_empty()
                || self.cancel.is_cancelled()
                || !io::stdin().is_terminal()
                || !io::stderr().is_terminal()
            {
                return result;
            }
            for question in questions {
                given.answers.insert(question.key.clone(), ask(question).await?);
            }
        }
    }

    async fn call(&self, given: &ParsedCommand) -> Result<Reply, Error> {
        let status = Arc::new(Status::new(given.as_json));
        let origin = Origin {
            answers: given.answers.clone(),
            observer: Some(status.clone()),
            ..Origin::local(Surface::Cli, Caller::LOCAL)
        };
        let request =
            CallRequest { cancel: Some(self.cancel.clone()), ..CallRequest::new(given.input.clone(), origin) };
        let is_command = self.entry.kind == Kind::Command;
        let call = async {
            let result = self.dispatcher.call(self.entry, request).await;
            if is_command {
                // One that is past its deadline still runs, and the end of the process would cut it in half.
                self.dispatcher.drained().await;
            }
            result
        };
        let told = status.clone();
        let notice = move || told.interrupted(is_command);
        let result = self.interrupt.during(self.cancel, notice, call).await;
        status.close();
        result
    }
}

/// Off the async workers, one of which has to hear Ctrl-C.
async fn ask(question: Question) -> Result<Answer<serde_json::Value>, Error> {
    let ask =
        move || Prompt { keyboard: io::stdin().lock(), display: io::stderr(), screen: Screen::stderr() }.ask(&question);
    Ok(tokio::task::spawn_blocking(ask).await.map_err(io::Error::from)??)
}
