//! What the benchmark matrix says about a capability on a surface, and why.

use super::{Reference, text};
use crate::model::Surface;
use crate::registry::Entry;
use crate::targets::{Row, is_built};

/// Each state, and its meaning.
pub(super) const LEGEND: [(&str, &str); 6] = [
    ("covered", "At least one case is timed on this surface."),
    ("missing", "No case can run on this surface, so `bench coverage --check` fails."),
    ("waived", "The attribute says that it needs no benchmark."),
    ("inapplicable", "It needs a benchmark only with other state than the fixture has."),
    ("absent", "The app does not offer it on this surface."),
    ("unknown", "The server could not build the fixture that the cases run on."),
];

pub(super) struct Cell<'a> {
    pub surface: Surface,
    /// One of those in [`LEGEND`].
    pub state: &'static str,
    /// A phrase in Markdown that says why it is not covered. It is empty if it is.
    pub reason: String,
    pub cases: Vec<&'a str>,
}

/// A cell for each surface.
pub(super) fn of<'a>(reference: &'a Reference, entry: &Entry) -> Vec<Cell<'a>> {
    let rows = reference.coverage(entry);
    let cell = |surface| match rows.iter().find(|row| row.transport == surface) {
        Some(row) => of_row(row),
        None => {
            let (state, reason) = match surface {
                Surface::Mcp if !entry.is_on(surface) => {
                    ("absent", "the attribute has no `mcp`, `resource` or `prompt` option".into())
                }
                _ if !entry.is_on(surface) => ("absent", format!("the attribute has no `{surface}` option")),
                _ if !is_built(surface) => ("absent", format!("the app is built without the feature `{surface}`")),
                _ => ("unknown", "the server's log says why it has no fixture".into()),
            };
            Cell { surface, state, reason, cases: Vec::new() }
        }
    };
    Surface::ALL.into_iter().map(cell).collect()
}

fn of_row(row: &Row) -> Cell<'_> {
    Cell {
        surface: row.transport,
        state: row.state.as_str(),
        reason: text::plain(&row.reason),
        cases: row.cases.iter().map(|case| &*case.name).collect(),
    }
}
