//! Drives the command line in process, from its arguments to its rendered output.

use std::sync::Arc;

use super::probe::Probe;
use super::{CallResult, DriverError};
use crate::cli::{self, ParsedCommand};
use crate::dispatch::{CallRequest, Dispatcher, Gathered, MAX_GATHERED_BYTES};
use crate::handler::{ItemLines, Origin};
use crate::model::{Caller, Case, Surface};
use crate::registry::Entry;
use crate::targets;
use crate::text::Screen;

pub async fn send(
    dispatcher: &Arc<Dispatcher>,
    caller: Caller,
    entry: &Arc<Entry>,
    case: &Case,
    probe: Option<&Arc<Probe>>,
) -> Result<CallResult, DriverError> {
    let line = entry.command.as_ref().ok_or_else(|| DriverError("it has no command".into()))?;
    let shape = entry.shape();
    let arguments =
        line.write_with(&shape.fields, &targets::input_of(case)?, &case.answers).into_iter().skip(line.words.len());
    let json = format!("--{}", line.own_flag("json", &shape.fields));
    let matches =
        cli::command(entry, line).no_binary_name(true).try_get_matches_from([json].into_iter().chain(arguments))?;
    let run = async {
        let parsed = ParsedCommand::read(line, &shape.fields, &matches, dispatcher.settings.max_depth)?;
        let origin = Origin { answers: parsed.answers.clone(), ..Origin::local(Surface::Cli, caller) };
        let request = Probe::attach(probe, CallRequest::new(parsed.input.clone(), origin));
        if entry.streams() {
            let mut printer = cli::item_printer(&shape.output, &parsed, Screen::default());
            let mut items = Gathered::new(MAX_GATHERED_BYTES, case.take);
            items.read(dispatcher.stream(entry, request), |lines| printer.format(&lines).map(ItemLines)).await?;
            return items.into_whole();
        }
        let reply = dispatcher.call_whole(entry, request, MAX_GATHERED_BYTES, None).await?;
        let mut printed = cli::render(&reply, shape.returns, &parsed, Screen::default())?;
        printed.pop_if(|last| *last == b'\n');
        Ok(printed.into())
    };
    Ok(run.await)
}
