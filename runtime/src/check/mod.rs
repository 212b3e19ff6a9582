//! Verifies an app: runs every case on every surface, compares the answers, and lints the schemas.

mod cases;
mod lints;

use std::fmt;

use crate::cli::{cut, safe_line};
use crate::dispatch::Blueprint;
use crate::model::Error;
use crate::targets;
use crate::testing::Harness;

/// What `check` found, capability by capability.
pub struct Report(Vec<Checked>);

#[derive(Default)]
struct Checked {
    id: String,
    runs: usize,
    /// The size of its entry in `tools/list`, which a model pays for in every conversation.
    tool_bytes: Option<usize>,
    failures: Vec<String>,
    warnings: Vec<String>,
}

pub async fn run(blueprint: &Blueprint) -> Result<Report, Error> {
    let fixture = blueprint.hooks.fixture().await?;
    let matrix = targets::matrix(&blueprint.registry, &fixture);
    let mut harness = Harness::new(blueprint, fixture.clone());
    let mut report = Vec::new();
    for rows in matrix.chunk_by(|a, b| a.entry.id == b.entry.id) {
        let entry = &rows[0].entry;
        let mut checked = Checked { id: entry.id.clone(), ..Checked::default() };
        if let Some(state) = entry.needs().find(|&state| !fixture.provides(state)) {
            checked
                .warnings
                .push(format!("not run, since the fixture has no `{state}`; provide it in `.fixture(..)` too"));
        } else if rows[0].cases.is_empty() {
            checked
                .warnings
                .push("not run, since it has no case; add `cases = function`, or `impl Cases` for its input".into());
        }
        cases::run(rows, &mut harness, &mut checked).await?;
        lints::run(entry, &blueprint.settings, &mut checked);
        report.push(checked);
    }
    Ok(Report(report))
}

impl Report {
    pub fn passed(&self) -> bool {
        self.0.iter().all(|checked| checked.failures.is_empty())
    }

    pub fn has_warnings(&self) -> bool {
        self.0.iter().any(|checked| !checked.warnings.is_empty())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|checked| checked.id.len()).max().unwrap_or(0);
        for Checked { id, runs, tool_bytes, failures, warnings } in &self.0 {
            let verdict = match (failures.len(), runs) {
                (0, 0) => "skip",
                (0, _) => "ok",
                _ => "FAIL",
            };
            let size = tool_bytes.map(|bytes| format!("  tool {bytes:>5} bytes")).unwrap_or_default();
            writeln!(f, "{verdict:<4}  {id:<width$}  {runs:>3} runs{size}")?;
            for (label, lines) in [("failure", failures), ("warning", warnings)] {
                lines.iter().try_for_each(|line| writeln!(f, "        {label}: {}", printable(line)))?;
            }
        }
        let total = |count: fn(&Checked) -> usize| self.0.iter().map(count).sum::<usize>();
        write!(
            f,
            "\ncapabilities: {}, runs: {}, bytes of tools: {}, failures: {}, warnings: {}",
            self.0.len(),
            total(|checked| checked.runs),
            total(|checked| checked.tool_bytes.unwrap_or(0)),
            total(|checked| checked.failures.len()),
            total(|checked| checked.warnings.len()),
        )
    }
}

/// A finding quotes outputs, which may be long and may hold anything.
fn printable(line: &str) -> String {
    cut(&safe_line(line), 600).into()
}
