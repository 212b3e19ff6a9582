//! Converts a reply to the bytes that are written to stdout.

use super::files::{self, Folder};
use super::parsed::ParsedCommand;
use crate::binding::{CsvTable, OutputKind};
use crate::handler::Reply;
use crate::model::{Error, File, Job};
use crate::schema::Exact;
use crate::text::{ItemPrinter, Layout, Screen, as_json, as_text, paragraph};

/// Saves the reply's files if `--output` is set, and returns what is left to print.
pub fn render(reply: &Reply, returns: OutputKind, parsed: &ParsedCommand, screen: Screen) -> Result<Vec<u8>, Error> {
    let mut folder = parsed.output.as_deref().map(Folder::new);
    let mut text =
        || as_text(reply, returns, screen, &mut |file: &File| folder.as_mut().map(|it| it.save(file)).transpose());
    let text = match (returns, &parsed.output) {
        _ if parsed.detaches => paragraph(&reply.parse::<Job>()?.id),
        (OutputKind::File, None) if !parsed.as_json => return Ok(reply.file()?.into_bytes()),
        (OutputKind::File, Some(path)) => files::save(path, &reply.file()?).and_then(|()| text())?,
        (_, None) if parsed.as_json => String::new(),
        _ => text()?,
    };
    Ok(if parsed.as_json { as_json(reply, screen) } else { text }.into_bytes())
}

pub fn item_printer(output: &Exact, parsed: &ParsedCommand, screen: Screen) -> ItemPrinter {
    let layout = match parsed {
        ParsedCommand { as_json: true, .. } => Layout::JsonLines,
        ParsedCommand { as_csv: true, .. } => Layout::Csv(CsvTable::new(output, !screen.is_terminal())),
        _ => Layout::readable(),
    };
    ItemPrinter::new(layout, screen)
}
