//! Measures the two sides of a row in turns.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::load::Load;
use crate::process::{Cores, Server};
use crate::programs::Programs;
use crate::rows::Work;
use crate::wire::{Exchange, Transport};
use crate::{builds, jobs, transfer};

/// One side in one round.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sample {
    /// In seconds: a server's CPU time a call, or the whole time of a command or a build.
    pub cost: f64,
    pub per_second: Option<f64>,
    pub p99: Option<f64>,
    pub memory: Option<f64>,
    pub first_byte: Option<f64>,
}

pub fn rounds(programs: &Programs, work: Work, count: usize, time: Duration) -> Result<Vec<[Sample; 2]>> {
    let side = |side: usize| match work {
        Work::Builds(build, crates) => {
            Ok(Sample { cost: builds::time(programs, build, crates[side])?.as_secs_f64(), ..Sample::default() })
        }
        Work::Jobs(scenario, store, sides) => jobs::measure(programs, scenario, store, sides[side]),
        Work::Transfers(kind, sides) => transfer::measure(programs, kind, sides[side]),
        Work::Calls(exchange, sides) if exchange.0 == Transport::Command => {
            commands(programs.command(sides[side])?, exchange, time)
        }
        Work::Calls(exchange, sides) => calls(programs.command(sides[side])?, exchange, 1, time),
        Work::CallsOnTwoThreads(exchange, sides) => calls(programs.command(sides[side])?, exchange, 2, time),
    };
    let round = |number: usize| {
        let mut samples = [Sample::default(); 2];
        for at in [number % 2, 1 - number % 2] {
            samples[at] = side(at)?;
        }
        Ok(samples)
    };
    (0..count).map(round).collect()
}

/// Each round has a new process, so that no figure hangs on one layout of memory.
fn calls(command: Command, exchange: Exchange, threads: usize, time: Duration) -> Result<Sample> {
    // Tokio starts a thread for each core that it may use.
    let cores = Cores::claim(threads)?;
    let mut server = Server::start(command, exchange.0, &cores)?;
    let mut load = Load::on(&server, exchange)?;
    load.run(&mut server, &|sent| sent < 1)?;
    let mut run = |server: &mut Server, time| {
        let started = Instant::now();
        load.run(server, &|sent| sent < 1 || started.elapsed() < time).map(|latencies| (latencies, started.elapsed()))
    };
    run(&mut server, time / 4)?;
    let before = server.cpu()?;
    let (mut latencies, took) = run(&mut server, time)?;
    let (cpu, count) = (server.cpu()?.saturating_sub(before), latencies.len());
    latencies.sort();
    Ok(Sample {
        cost: cpu.as_secs_f64() / count as f64,
        per_second: Some(count as f64 / took.as_secs_f64()),
        p99: Some(latencies[count * 99 / 100].as_secs_f64()),
        memory: Some(server.peak_memory()?),
        first_byte: None,
    })
}

fn commands(mut command: Command, exchange: Exchange, time: Duration) -> Result<Sample> {
    command.args(exchange.arguments());
    Cores::claim(1)?.as_server(|| {
        let (mut times, started) = (Vec::new(), Instant::now());
        while times.is_empty() || started.elapsed() < time {
            let (begun, output) = (Instant::now(), command.output()?);
            times.push(begun.elapsed());
            exchange.check(&[output.stdout, output.stderr].concat())?;
        }
        times.sort();
        Ok(Sample { cost: times[times.len() / 2].as_secs_f64(), ..Sample::default() })
    })
}
