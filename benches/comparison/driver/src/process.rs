//! The programs under test: starting them on a core of their own, and reading what they have used.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::wire::Transport;

/// Keeps the load on one core and what it starts on another, until it is dropped.
pub struct Cores {
    all: CpuSet,
    load: CpuSet,
    server: CpuSet,
}

impl Cores {
    /// The load shares a core with the server if there are too few.
    pub fn claim(for_server: usize) -> Result<Self> {
        let (all, mut load, mut server) = (sched_getaffinity(None)?, CpuSet::new(), CpuSet::new());
        let available = (0..CpuSet::MAX_CPU).filter(|&core| all.is_set(core));
        available.clone().take(1).for_each(|core| load.set(core));
        available.rev().take(for_server).for_each(|core| server.set(core));
        sched_setaffinity(None, &load)?;
        Ok(Self { all, load, server })
    }

    /// For work that needs all cores, such as a database server's.
    pub fn shared() -> Result<Self> {
        let all = sched_getaffinity(None)?;
        Ok(Self { all, load: all, server: all })
    }

    /// A child inherits its parent's core.
    pub fn as_server<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        sched_setaffinity(None, &self.server)?;
        let done = work();
        sched_setaffinity(None, &self.load)?;
        done
    }
}

impl Drop for Cores {
    fn drop(&mut self) {
        let _it_was_allowed_before = sched_setaffinity(None, &self.all);
    }
}

/// A server, killed when dropped.
pub struct Server {
    pub child: Child,
    /// Empty on stdio.
    pub address: String,
    log: BufReader<ChildStderr>,
}

impl Server {
    pub fn start(mut command: Command, transport: Transport, cores: &Cores) -> Result<Self> {
        command.args(if transport == Transport::Stdio { &["mcp"][..] } else { &["serve", "--bind", "127.0.0.1:0"] });
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = cores.as_server(|| command.spawn().with_context(|| format!("cannot start {command:?}")))?;
        let log = BufReader::new(child.stderr.take().context("stderr is piped")?);
        let mut server = Self { child, address: String::new(), log };
        if transport != Transport::Stdio {
            let mut line = String::new();
            server.log.read_line(&mut line)?;
            let Some(address) = line.trim().strip_prefix("listening on http://") else {
                bail!("{command:?} did not start: {line}{}", server.stop()?);
            };
            server.address = address.into();
        }
        Ok(server)
    }

    /// User and system time so far, on all its threads.
    pub fn cpu(&self) -> Result<Duration> {
        let mut nanos = 0;
        for thread in std::fs::read_dir(self.proc("task"))? {
            let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            nanos += figures.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanos))
    }

    /// The most that was resident at once, in bytes.
    pub fn peak_memory(&self) -> Result<f64> {
        let status = std::fs::read_to_string(self.proc("status"))?;
        let figure = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(figure.context("the server has ended")?.trim().parse::<f64>()? * 1024.0)
    }

    /// Asks it to end, and gives what it wrote to stderr.
    pub fn stop(mut self) -> Result<String> {
        drop(self.child.stdin.take());
        if !self.address.is_empty() {
            kill_process(Pid::from_child(&self.child), Signal::TERM)?;
        }
        let mut log = String::new();
        self.log.read_to_string(&mut log)?;
        Ok(log)
    }

    fn proc(&self, file: &str) -> PathBuf {
        format!("/proc/{}/{file}", self.child.id()).into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _it_may_have_ended = (self.child.kill(), self.child.wait());
    }
}
