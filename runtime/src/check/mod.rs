//! Verifies an app: runs every case on every surface, compares the answers, and lints the schemas.

mod cases;
#[cfg(feature = "mcp")]
mod clients;
mod lints;
mod report;

use self::report::CapabilityReport;
pub use self::report::CheckReport;
use crate::dispatch::AppDefinition;
use crate::model::Error;
use crate::targets;
use crate::testing::Harness;

pub async fn run(definition: &AppDefinition) -> Result<CheckReport, Error> {
    let fixture = definition.hooks.fixture().await?;
    let matrix = targets::matrix(&definition.registry, &fixture);
    let mut harness = Harness::new(definition, fixture.clone())?;
    let mut report = Vec::new();
    for rows in matrix.chunk_by(|a, b| a.entry.id == b.entry.id) {
        let entry = &rows[0].entry;
        let mut checked = CapabilityReport { id: entry.id.clone(), ..CapabilityReport::default() };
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
        lints::run(entry, &mut checked);
        #[cfg(feature = "mcp")]
        clients::run(entry, &definition.settings, &mut checked);
        report.push(checked);
    }
    Ok(CheckReport(report))
}
