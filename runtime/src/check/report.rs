//! The results of `check`, and how they are printed.

use std::fmt;

use crate::text::{cut, safe_line};

/// The results of `check`, with one report for each capability.
pub struct CheckReport(pub(super) Vec<CapabilityReport>);

#[derive(Default)]
pub struct CapabilityReport {
    pub id: String,
    pub runs: usize,
    /// The size of the tool's entry in `tools/list`, which uses up a model's context in every conversation.
    pub tool_bytes: Option<usize>,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

impl CheckReport {
    /// Whether the check passed. A strict check also fails on warnings, such as the one for cases that did not run.
    pub fn passed(&self, is_strict: bool) -> bool {
        self.0.iter().all(|checked| checked.failures.is_empty() && (!is_strict || checked.warnings.is_empty()))
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|checked| checked.id.len()).max().unwrap_or(0);
        for CapabilityReport { id, runs, tool_bytes, failures, warnings } in &self.0 {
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
        let total = |count: fn(&CapabilityReport) -> usize| self.0.iter().map(count).sum::<usize>();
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

/// Escapes and truncates a message. It may quote an output, which can be long and contain any character.
fn printable(line: &str) -> String {
    cut(&safe_line(line), 600).into()
}
