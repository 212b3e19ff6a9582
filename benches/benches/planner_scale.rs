//! How the planner's time and memory grow from 1,000 issues to 10,000, as one chain and as a wide graph.
//!
//! Every measurement has a process of its own, so that its peak memory is its own. Linux only.

use std::future::ready;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use onefold::serde_json::{self, Value, json};
use onefold::testing::Client;
use onefold::{Fixture, Surface};
use onefold_planner::PlanStore;

const SIZES: [usize; 2] = [1_000, 10_000];
const ROUNDS: usize = 5;
const MOST: f64 = 12.0;

type Figures = Vec<(String, f64)>;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args[..] {
        [word, shape, size] if word == "measure" => println!("{}", json!(measure(shape, size.parse().unwrap()))),
        _ if args.iter().any(|arg| arg == "--bench") => return compare(),
        _ => {}
    }
    ExitCode::SUCCESS
}

fn compare() -> ExitCode {
    let mut within = true;
    for shape in ["chain", "wide"] {
        let rounds: Vec<_> = (0..ROUNDS).map(|_| SIZES.map(|size| in_a_child(shape, size))).collect();
        println!("{shape:<28} {:>9} {:>9}  ratio", SIZES[0], SIZES[1]);
        for (row, (name, _)) in rounds[0][0].iter().enumerate() {
            let [small, large] =
                [0, 1].map(|size| rounds.iter().map(|round| round[size][row].1).fold(f64::MAX, f64::min));
            println!("  {name:<26} {small:>9.1} {large:>9.1}  {:>5.1}", large / small);
            within &= large / small <= MOST || !["all calls, ms", "peak memory, MiB"].contains(&name.as_str());
        }
    }
    if within { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn in_a_child(shape: &str, size: usize) -> Figures {
    let output =
        Command::new(std::env::current_exe().unwrap()).args(["measure", shape, &size.to_string()]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn measure(shape: &str, size: usize) -> Figures {
    let root = tempfile::tempdir().unwrap();
    let writer = open(root.path());
    writer.call(Surface::Direct, "plan.create", json!({ "goal": "Scale", "id": "M1" })).unwrap();
    let idle = memory("VmRSS:");

    let mut figures = Figures::new();
    let mut time = |name: &str, client: &Client, id: &str, input: Value| {
        let start = Instant::now();
        let output = client.call(Surface::Direct, id, input).unwrap();
        figures.push((format!("{name}, ms"), start.elapsed().as_secs_f64() * 1e3));
        output
    };
    let items: Vec<_> = (0..size).map(|index| item(shape, index)).collect();
    time("add in one batch", &writer, "plan.add", json!({ "milestone": "M1", "items": items }));
    drop((writer, items));

    // The store reads a file again until it is two seconds old.
    std::thread::sleep(Duration::from_millis(2100));
    let client = open(root.path());
    assert_eq!(time("status, cold", &client, "plan.status", json!({}))["counts"]["total"], size);
    time("status, warm", &client, "plan.status", json!({}));
    assert_eq!(time("validate", &client, "plan.validate", json!({}))["valid"], true);
    time("waves", &client, "plan.waves", json!({}));
    time("render", &client, "plan.render", json!({ "format": "mermaid" }));
    time("transition", &client, "plan.transition", json!({ "issue": "I0001", "transition": "start" }));
    time("status, one change", &client, "plan.status", json!({}));

    figures.push(("all calls, ms".into(), figures.iter().map(|(_, time)| time).sum()));
    figures.push(("peak memory, MiB".into(), memory("VmHWM:") - idle));
    figures
}

/// In a chain each issue needs the one before. In the wide graph all need the first.
fn item(shape: &str, index: usize) -> Value {
    let needs = index.checked_sub(1).map(|before| format!("k{}", if shape == "chain" { before } else { 0 }));
    json!({
        "key": format!("k{index}"), "title": format!("Step {index}"), "depends_on": Vec::from_iter(needs),
        "scope": [format!("src/{}", index / 10)], "acceptance_criteria": ["It works"], "validation": ["make"],
        "evidence_required": ["tests"],
    })
}

fn open(root: &Path) -> Client {
    let root = root.to_owned();
    let client =
        onefold_planner::app().fixture(move || ready(Ok(Fixture::new().state(PlanStore::files(&root))))).client();
    // A call that reads no plan, so that starting the app is not timed.
    client.call(Surface::Direct, "plan.record", ()).unwrap_err();
    client
}

/// In MiB.
fn memory(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
