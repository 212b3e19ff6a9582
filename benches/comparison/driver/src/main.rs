//! Compares Onefold with axum, other MCP libraries and apalis, and its large apps with its small ones. It needs Linux.

mod budget;
mod builds;
mod jobs;
mod load;
mod measure;
mod process;
mod programs;
mod report;
mod rows;
mod transfer;
mod wire;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::jobs::Scenario;
use crate::measure::Sample;
use crate::programs::{Program, Programs};
use crate::rows::{Row, Work};

/// Compare Onefold with its peers, and print the ratios as a Markdown table
#[derive(Parser)]
#[command(bin_name = "benches/compare")]
struct Options {
    /// Only the rows whose names begin with one of these, such as `http` or `mcp/async`
    rows: Vec<String>,
    /// How often the two sides take turns [default: 15, or 3 for builds and jobs]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// How long each turn is
    #[arg(long, default_value_t = 400)]
    millis: u64,
    /// Measure nothing, and report the latest figures of each row
    #[arg(long, conflicts_with_all = ["rounds", "millis"])]
    latest: bool,
    /// Also draw the rows that have a peer
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Build in debug, and check answers and allocations in place of times
    #[arg(long, exclusive = true)]
    check: bool,
}

fn main() -> Result<()> {
    let (options, programs, mut rows) = (Options::parse(), Programs::new()?, rows::all());
    if options.check {
        return check(&programs, &rows);
    }
    for wanted in &options.rows {
        let names: Vec<_> = rows.iter().map(|row| row.name).collect();
        ensure!(
            names.iter().any(|name| name.starts_with(wanted)),
            "no row begins with `{wanted}`; there are {}",
            names.join(", ")
        );
    }
    rows.retain(|row| options.rows.is_empty() || options.rows.iter().any(|wanted| row.name.starts_with(wanted)));
    std::fs::create_dir_all(programs.scratch())?;
    let samples =
        rows.iter().map(|row| samples(&programs, row, &options).context(row.name)).collect::<Result<Vec<_>>>()?;
    let measured: Vec<_> = rows.iter().zip(samples.iter().map(Vec::as_slice)).collect();
    let (transfers, calls): (Vec<_>, Vec<_>) =
        measured.iter().partition(|(row, _)| matches!(row.work, Work::Transfers(..)));
    let (jobs, calls): (Vec<_>, Vec<_>) =
        calls.into_iter().partition(|(row, _): &(&Row, _)| matches!(row.work, Work::Jobs(..)));
    print!("{}{}{}", report::table(&calls), report::transfer_table(&transfers), report::job_table(&jobs));
    if let Some(path) = &options.chart {
        std::fs::write(path, report::chart(&measured)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn samples(programs: &Programs, row: &Row, options: &Options) -> Result<Vec<[Sample; 2]>> {
    let saved = programs.scratch().join(row.name.replace('/', "-") + ".json");
    if options.latest {
        return Ok(serde_json::from_slice(&std::fs::read(saved).context("it has not been measured yet")?)?);
    }
    eprintln!("measuring {}", row.name);
    let count = options.rounds.unwrap_or(if matches!(row.work, Work::Builds(..) | Work::Jobs(..)) { 3 } else { 15 });
    let samples = measure::rounds(programs, row.work, count.into(), Duration::from_millis(options.millis))?;
    std::fs::write(saved, serde_json::to_vec(&samples)?)?;
    Ok(samples)
}

fn check(programs: &Programs, rows: &[Row]) -> Result<()> {
    for row in rows.iter().filter(|row| {
        matches!(
            row.work,
            Work::Calls(_, [Program::Onefold, Program::Axum | Program::Rmcp(_)])
                | Work::Transfers(..)
                | Work::Jobs(Scenario::Flow, ..)
        )
    }) {
        measure::rounds(programs, row.work, 1, Duration::from_millis(50)).context(row.name)?;
        println!("{}: both sides answer rightly", row.name);
    }
    budget::check(programs)
}
