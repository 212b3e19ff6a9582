//! Calls targets on the fixture, and checks the outcome of every call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use crate::dispatch::AppDefinition;
use crate::handler::{Shim, States};
use crate::model::{Case, Error, Kind, Surface};
use crate::registry::Entry;
use crate::targets::{Coverage, Row};
use crate::testing::Harness;

/// One case of one capability on one transport.
#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub entry: Arc<Entry>,
    pub transport: Surface,
    pub case: Case,
}

/// The time that one call took.
#[derive(Clone, Copy)]
pub struct Run {
    pub wall: Duration,
    /// The CPU time of all threads in the process.
    pub cpu: Duration,
}

/// Runs targets. The client and the server share one worker thread, because waking another core takes longer than a
/// call, and that time varies more.
pub struct Runner {
    harness: Arc<Mutex<Harness>>,
    runtime: Runtime,
}

impl Target {
    /// Returns the targets of all covered rows.
    pub fn all(rows: &[Row]) -> Vec<Self> {
        let covered = rows.iter().filter(|row| row.state == Coverage::Covered);
        let of = |row: &Row, case: &Case| Self {
            name: format!("{}/{}/{}", row.entry.id, row.transport, case.name),
            entry: row.entry.clone(),
            transport: row.transport,
            case: case.clone(),
        };
        covered.flat_map(|row| row.cases.iter().map(move |case| of(row, case))).collect()
    }
}

impl Runner {
    /// A runner blocks, so do not create, use or drop it in async code.
    pub fn new(definition: &AppDefinition) -> Result<Self, Error> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let mut definition = definition.clone();
        // With the cache on, a target would measure the cache instead of its handler.
        definition.settings.cache_size = 0;
        let harness = runtime.block_on(async { Harness::new(&definition, States::default()) })?;
        Ok(Self { harness: Arc::new(Mutex::new(harness)), runtime })
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// Rebuilds the fixture, to undo the changes of an earlier target's command.
    pub fn reset(&self) -> Result<(), Error> {
        self.block_on(async { self.harness.lock().await.refresh().await })
    }

    /// Calls a target at least `count` times, and until `time` has passed.
    pub fn run(&self, target: &Target, count: u64, time: Duration) -> Result<Vec<Run>, Error> {
        let (harness, target) = (self.harness.clone(), target.clone());
        let calls = self.runtime.spawn(async move {
            let (mut harness, mut runs, started) = (harness.lock().await, Vec::new(), Instant::now());
            while (runs.len() as u64) < count || started.elapsed() < time {
                runs.push(once(&mut harness, &target).await?);
            }
            Ok(runs)
        });
        self.finish(calls)
    }

    /// Runs `work` on the thread that runs the target's handler. On a shared machine, one core can be twice as fast as
    /// another.
    pub fn on_handler_thread<T: Send + 'static>(
        &self,
        target: &Target,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.finish(match target.entry.descriptor.shim {
            Shim::Blocking(_) => self.runtime.spawn_blocking(work),
            Shim::Async(_) | Shim::Inline(_) => self.runtime.spawn(async { work() }),
        })
    }

    fn finish<T>(&self, task: JoinHandle<Result<T, Error>>) -> Result<T, Error> {
        self.block_on(task).map_err(|cause| Error::internal(cause.to_string()))?
    }
}

async fn once(harness: &mut Harness, target: &Target) -> Result<Run, Error> {
    if target.entry.kind == Kind::Command {
        harness.refresh().await?;
    }
    let (cpu, wall) = (ProcessTime::try_now()?, Instant::now());
    let sent = harness.send(target.transport, &target.entry, &target.case, None).await;
    let run = Run { wall: wall.elapsed(), cpu: cpu.try_elapsed()? };
    let outcome = match sent.map_err(|error| Error::internal(error.0))? {
        Ok(json) => Ok(serde_json::from_slice::<Value>(&json)?),
        Err(error) => Err(error),
    };
    target.case.judge(outcome.as_ref()).map_err(Error::internal)?;
    Ok(run)
}
