//! `bench`: lists or times the benchmark targets.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::app::resolved::{ResolvedApp, usage_error};
use crate::bench::{Baseline, BaselineVerdict, Runner, Target, report};
use crate::cli;
use crate::dispatch::AppDefinition;
use crate::model::Error;
use crate::targets::results::{Results, Timing};
use crate::targets::{self, Coverage, Row};

/// How many times a target that seems slower is measured again before it counts as a regression.
const RETRIES: usize = 3;

/// Time every case on every transport, against the fixture
#[derive(Args)]
struct BenchOptions {
    /// Select only the targets whose name, `<id>/<transport>/<case>`, contains this text
    #[arg(id = "bench-filter", value_name = "FILTER")]
    filter: Option<String>,
    /// Show what is covered, without timing anything
    #[arg(long, conflicts_with_all = ["time", "baseline"])]
    list: bool,
    /// Exit 1 if a required target is missing
    #[arg(long, requires = "list")]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a Markdown table, for example for a CI summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// How long to measure each target
    #[arg(long, default_value = "500ms", value_parser = humantime::parse_duration)]
    time: Duration,
    /// Compare with an earlier `bench --json`, and exit 1 on a regression
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much slower than its baseline a target may be
    #[arg(long, value_name = "PERCENT", default_value_t = 40, requires = "baseline")]
    tolerance: u32,
    /// Also fail on regressions of targets that spend most of their time waiting
    #[arg(long, requires = "baseline")]
    gate_waiting: bool,
}

pub fn command(_: &ResolvedApp) -> Command {
    BenchOptions::augment_args(Command::new("bench"))
}

pub async fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let options = BenchOptions::from_arg_matches(matches).map_err(usage_error)?;
    let rows = targets::matrix(app.registry(), &app.definition.hooks.fixture().await?);
    let passed = if options.list {
        list(rows, &options)?
    } else {
        let definition = app.definition.clone();
        let timed = tokio::task::spawn_blocking(move || time(&definition, &rows, &options)).await;
        timed.map_err(|cause| Error::internal(cause.to_string()))??
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl BenchOptions {
    fn selects(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| name.contains(filter))
    }

    fn nothing_selected(&self) -> Error {
        Error::not_found(match &self.filter {
            Some(filter) => format!("no target's name holds `{filter}`; `bench --list` shows what there is"),
            None => "there is nothing to time; give a capability cases, and the app a fixture for its state".into(),
        })
    }
}

fn list(mut rows: Vec<Row>, options: &BenchOptions) -> Result<bool, Error> {
    rows.retain_mut(|row| {
        let prefix = format!("{}/{}/", row.entry.id, row.transport);
        row.cases.retain(|case| options.selects(&format!("{prefix}{}", case.name)));
        options.selects(&prefix) || !row.cases.is_empty()
    });
    match options.json {
        _ if rows.is_empty() => return Err(options.nothing_selected()),
        true => cli::print(format!("{:#}\n", report::coverage_json(&rows)))?,
        false => cli::print(report::coverage(&rows).render(options.markdown))?,
    }
    rows.retain(|row| options.check && row.state == Coverage::Missing);
    for Row { entry, transport, .. } in &rows {
        let fix = "give it a case that the fixture can run there, or `benchmark = waived(\"reason\")`";
        eprintln!("error: `{}` has no target on {transport}; {fix}", entry.id);
    }
    Ok(rows.is_empty())
}

fn time(definition: &AppDefinition, rows: &[Row], options: &BenchOptions) -> Result<bool, Error> {
    // Windows counts CPU time in ticks of 15 ms, so every fast target would seem to be waiting.
    let gates_waiting = options.gate_waiting || cfg!(windows);
    let read = |path: &PathBuf| Baseline::read(path, f64::from(options.tolerance) / 100.0, gates_waiting);
    let baseline = options.baseline.as_ref().map(read).transpose()?;
    let mut targets = Target::all(rows);
    targets.retain(|target| options.selects(&target.name));
    if targets.is_empty() {
        return Err(options.nothing_selected());
    }
    let (timings, mut failures) = measure(&Runner::new(definition)?, &targets, baseline.as_ref(), options.time);
    let results = Results::new(&definition.registry.info.name, timings);
    match options.json {
        true => cli::print(serde_json::to_string_pretty(&results)? + "\n")?,
        false => cli::print(report::timings(&results, baseline.as_ref()).render(options.markdown))?,
    }
    if cfg!(debug_assertions) {
        eprintln!("note: these are the times of a debug build; build with `--release` for those that callers see");
    }
    if let Some(baseline) = &baseline {
        let is_gone = |name: &&String| options.selects(name) && targets.iter().all(|target| target.name != **name);
        for name in baseline.results.targets.iter().map(|timing| &timing.name).filter(is_gone) {
            eprintln!("note: {name} is in the baseline, and is no longer a target");
        }
        for timing in &results.targets {
            if let BaselineVerdict::Regressed(ratio) = baseline.judge(timing) {
                let (change, tolerance) = (report::change(ratio), options.tolerance);
                failures.push(format!("{} regressed by {change}, and `--tolerance` allows {tolerance}%", timing.name));
            }
        }
    }
    failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    Ok(failures.is_empty())
}

/// Returns the timings, and the errors of the targets that could not be timed.
fn measure(
    runner: &Runner,
    targets: &[Target],
    baseline: Option<&Baseline>,
    time: Duration,
) -> (Vec<Timing>, Vec<String>) {
    let mut timed = Vec::new();
    for (at, target) in targets.iter().enumerate() {
        progress(&format!("[{}/{}] {}", at + 1, targets.len(), target.name));
        timed.push(runner.measure(target, time));
    }
    // Retry in separate passes, so that one busy period on the machine does not affect all of a target's retries.
    for _ in 0..RETRIES {
        for (target, timing) in targets.iter().zip(&mut timed) {
            if timing.as_ref().is_ok_and(|timing| baseline.is_some_and(|baseline| baseline.has_regressed(timing))) {
                progress(&format!("[again] {}", target.name));
                *timing = runner.measure(target, time * 2);
            }
        }
    }
    progress("");
    let failures = targets
        .iter()
        .zip(&timed)
        .filter_map(|(target, timing)| Some(format!("{}: {}", target.name, timing.as_ref().err()?)));
    let failures = failures.collect();
    (timed.into_iter().flatten().collect(), failures)
}

/// Prints a progress line. On a terminal, it replaces the previous line. In a log, every line is kept.
fn progress(line: &str) {
    match std::io::stderr().is_terminal() {
        true => eprint!("\r\x1b[K{line}"),
        false if line.is_empty() => {}
        false => eprintln!("{line}"),
    }
}
