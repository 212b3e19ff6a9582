//! Warns about things that make a capability hard to use.

use super::CapabilityReport;
use crate::model::Surface;
use crate::registry::Entry;

/// The built-in subcommands of the first release. An app may have had the name of a later one before Onefold did.
const BUILT_IN: [&str; 9] =
    ["serve", "mcp", "capabilities", "openapi", "docs", "contract", "bench", "completions", "check"];

pub fn run(entry: &Entry, checked: &mut CapabilityReport) {
    let warnings = &mut checked.warnings;
    if entry.description().is_empty() {
        warnings.push("has no description; write a doc comment on the function".into());
    }
    let undescribed = entry.shape().fields.iter().filter(|field| field.description.is_empty());
    let undescribed: Vec<_> = undescribed.map(|field| field.name.as_str()).collect();
    if !undescribed.is_empty() {
        warnings.push(format!("no description for `{}`; write a doc comment on each", undescribed.join("`, `")));
    }
    if ![Surface::Mcp, Surface::Http, Surface::Cli].into_iter().any(|surface| entry.is_on(surface)) {
        warnings.push("is on no surface; add `mcp`, `http = \"..\"` or `cli`".into());
    }
    warnings.extend(entry.shape().decoder.mismatches().iter().map(|mismatch| format!("input {mismatch}")));
    if let Some(line) = entry.command.as_ref().filter(|_| entry.has_default_command())
        && let name = &line.words[0]
        && BUILT_IN.contains(&name.as_str())
    {
        warnings.push(format!(
            "its subcommand hides the built-in `{name}`, which is now `self {name}`; \
             choose other words, or write `cli = \"{line}\"` to keep these"
        ));
    }
}
