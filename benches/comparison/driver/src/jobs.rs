//! Measures jobs, by the line that each prints when it starts.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ureq::Agent;

use crate::measure::Sample;
use crate::process::{Cores, Server};
use crate::programs::{Program, Programs, run};
use crate::wire::Transport;

/// Names a PostgreSQL server, as `postgres://USER@HOST:PORT`. The comparison creates databases on it.
pub const POSTGRES_VARIABLE: &str = "COMPARE_POSTGRES";

/// A debug build only checks that every job runs.
const SCALE: usize = if cfg!(debug_assertions) { 100 } else { 1 };
const JOBS: usize = 2000 / SCALE;
const FINISHED_JOBS: usize = 100_000 / SCALE;
const CONNECTIONS: usize = 10;
const WORKERS: usize = 4;

#[derive(Clone, Copy)]
pub enum Scenario {
    /// One process stores the jobs while it runs them.
    Flow,
    /// The jobs are in the queue before the worker starts.
    Backlog,
    /// One job at a time, which another process stores.
    Idle,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy)]
pub struct Side {
    pub program: Program,
    pub has_finished_jobs: bool,
}

/// The cost is the time per job on the clock, so that it includes the database's work.
pub fn measure(programs: &Programs, scenario: Scenario, store: Store, side: Side) -> Result<Sample> {
    let name = if side.has_finished_jobs { "compare_used" } else { "compare_new" };
    let is_new =
        !side.has_finished_jobs || programs.is_first_use(if store == Store::Sqlite { "sqlite" } else { "postgres" });
    let url = prepare(programs, store, name, is_new)?;
    let start = |workers| Process::start(programs.command(side.program)?, &url, workers);
    if side.has_finished_jobs && is_new {
        start(WORKERS)?.run_jobs(FINISHED_JOBS)?;
    }
    let (cost, memory) = match scenario {
        Scenario::Flow => {
            let process = start(WORKERS)?;
            process.run_jobs(CONNECTIONS)?;
            (process.run_jobs(JOBS)? / JOBS as u32, process.server.peak_memory()?)
        }
        Scenario::Backlog => {
            start(0)?.submit(JOBS)?;
            let worker = start(WORKERS)?;
            let first = worker.await_starts(1)?;
            ((worker.await_starts(JOBS - 1)? - first) / (JOBS as u32 - 1), worker.server.peak_memory()?)
        }
        Scenario::Idle => {
            let (front, worker) = (start(0)?, start(WORKERS)?);
            let time_one = |number: u64| {
                // The pauses vary, so that the jobs do not keep step with a worker's polling.
                std::thread::sleep(Duration::from_millis(100 + number * 7));
                let sent = Instant::now();
                front.submit(1).and_then(|()| worker.await_starts(1)).map(|started| started - sent)
            };
            let mut waits = (0..11).map(time_one).collect::<Result<Vec<_>>>()?;
            waits.sort();
            (waits[waits.len() / 2], worker.server.peak_memory()?)
        }
    };
    let per_second = (!matches!(scenario, Scenario::Idle)).then(|| cost.as_secs_f64().recip());
    Ok(Sample { cost: cost.as_secs_f64(), per_second, memory: Some(memory), ..Sample::default() })
}

/// Returns the store's URL. It empties the store if that is to be new.
fn prepare(programs: &Programs, store: Store, name: &str, is_new: bool) -> Result<String> {
    if store == Store::Sqlite {
        let folder = programs.scratch().join(name);
        if is_new && folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::create_dir_all(&folder)?;
        return Ok(format!("sqlite://{}/jobs.db", folder.display()));
    }
    let server = std::env::var(POSTGRES_VARIABLE).with_context(|| format!("set {POSTGRES_VARIABLE}"))?;
    if is_new {
        let mut psql = Command::new("psql");
        psql.args(["-q", &format!("{server}/postgres"), "-c", "SET client_min_messages = warning"]);
        run(psql.args([
            "-c",
            &format!("DROP DATABASE IF EXISTS {name} (FORCE)"),
            "-c",
            &format!("CREATE DATABASE {name}"),
        ]))?;
    }
    Ok(format!("{server}/{name}"))
}

struct Process {
    server: Server,
    /// When each job has started.
    starts: Receiver<Instant>,
}

impl Process {
    fn start(mut command: Command, url: &str, workers: usize) -> Result<Self> {
        command.env("ONEFOLD_JOBS_URL", url).env("ONEFOLD_WORKERS", workers.to_string());
        let mut server = Server::start(command, Transport::Http, &Cores::shared()?)?;
        let (lines, (started, starts)) = (server.child.stdout.take().context("stdout is piped")?, channel());
        std::thread::spawn(move || BufReader::new(lines).lines().try_for_each(|_| started.send(Instant::now())));
        Ok(Self { server, starts })
    }

    fn run_jobs(&self, count: usize) -> Result<Duration> {
        let begun = Instant::now();
        self.submit(count)?;
        Ok(self.await_starts(count)? - begun)
    }

    fn submit(&self, count: usize) -> Result<()> {
        let url = format!("http://{}/look_up", self.server.address);
        let send = |count: usize| {
            let agent =
                Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(60))).build().new_agent();
            (0..count).try_for_each(|_| {
                let mut response =
                    agent.post(&url).content_type("application/json").send(r#"{"name":"ada","labels":["a","b"]}"#)?;
                let body = response.body_mut().read_to_string()?;
                ensure!(response.status() == 202, "a job was not accepted: {body}");
                Ok(())
            })
        };
        let connections = CONNECTIONS.min(count);
        std::thread::scope(|scope| {
            let senders: Vec<_> = (0..connections).map(|_| scope.spawn(|| send(count / connections))).collect();
            senders.into_iter().try_for_each(|sender| sender.join().expect("a sender does not panic"))
        })
    }

    /// Returns when the last one has started.
    fn await_starts(&self, count: usize) -> Result<Instant> {
        (0..count)
            .try_fold(Instant::now(), |_, _| self.starts.recv_timeout(Duration::from_secs(60)))
            .context("a job did not start")
    }
}
