//! Hands quick plain functions to the blocking pool in batches.
//!
//! Waking a pool thread, and then the async thread again, costs more than a quick function does. So the calls that an
//! async thread has ready at one time share a trip. A batch that takes too long is broken up, so a function that blocks
//! after all delays the others only by [`PATIENCE`].

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::oneshot;
use tokio::task::{spawn_blocking, yield_now};

use crate::handler::Reply;
use crate::model::running::{panicked, server_stops};
use crate::model::{ActiveSpan, Error};

/// A function joins a batch if its last call took less than this.
const QUICK: Duration = Duration::from_micros(100);

/// Tokio's timer can add as much again.
const PATIENCE: Duration = Duration::from_millis(1);

thread_local! {
    /// Each async thread has its own, so that one that is busy does not keep the calls of the others waiting.
    static LATEST: RefCell<Weak<Batch>> = const { RefCell::new(Weak::new()) };
}

/// Runs `work` on the blocking pool. `was_quick` belongs to its function, and is kept up to date here.
pub async fn run(
    was_quick: &AtomicBool,
    work: impl FnOnce() -> Result<Reply, Error> + Send + 'static,
) -> Result<Reply, Error> {
    let (span, (sender, receiver)) = (ActiveSpan::current(), oneshot::channel());
    let task = Task { work: Box::new(|| span.in_scope(work)), sender };
    // A test can pause the clock of the other kind of runtime, and a batch would then never be broken up.
    if was_quick.load(Relaxed) && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread {
        Batch::join(task);
    } else {
        task.run_alone();
    }
    let Outcome { result, is_quick } = receiver.await.map_err(|_| server_stops())?;
    if was_quick.load(Relaxed) != is_quick {
        was_quick.store(is_quick, Relaxed);
    }
    result
}

struct Task {
    work: Box<dyn FnOnce() -> Result<Reply, Error> + Send>,
    sender: oneshot::Sender<Outcome>,
}

struct Outcome {
    result: Result<Reply, Error>,
    is_quick: bool,
}

struct Finished(oneshot::Sender<Outcome>, Outcome);

impl Task {
    fn run(self) -> Finished {
        let started = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(self.work)).unwrap_or_else(panicked);
        Finished(self.sender, Outcome { result, is_quick: started.elapsed() < QUICK })
    }

    fn run_alone(self) {
        spawn_blocking(|| self.run().deliver());
    }
}

impl Finished {
    fn deliver(self) {
        let _the_caller_may_have_left = self.0.send(self.1);
    }
}

struct Batch(Mutex<BatchState>);

struct BatchState {
    stage: Stage,
    waiting: VecDeque<Task>,
    /// Delivering these one by one would wake the async thread for each.
    finished: Vec<Finished>,
}

#[derive(PartialEq)]
enum Stage {
    Open,
    Running,
    BrokenUp,
}

impl Batch {
    fn join(task: Task) {
        if let Some(batch) = LATEST.with_borrow(Weak::upgrade)
            && let mut state = batch.state()
            && state.stage == Stage::Open
        {
            return state.waiting.push_back(task);
        }
        let state = BatchState { stage: Stage::Open, waiting: [task].into(), finished: Vec::new() };
        let batch = Arc::new(Self(Mutex::new(state)));
        LATEST.set(Arc::downgrade(&batch));
        tokio::spawn(batch.escort());
    }

    async fn escort(self: Arc<Self>) {
        // The other tasks that are ready run first, and their calls join.
        yield_now().await;
        if self.close() > 1 {
            let batch = self.clone();
            let _done_or_late = tokio::time::timeout(PATIENCE, spawn_blocking(move || batch.work_through())).await;
        }
        self.break_up();
    }

    /// Returns the number of tasks.
    fn close(&self) -> usize {
        let mut state = self.state();
        state.stage = Stage::Running;
        state.waiting.len()
    }

    fn work_through(&self) {
        let mut state = self.state();
        while let Some(task) = state.waiting.pop_front() {
            drop(state);
            let finished = task.run();
            state = self.state();
            if state.stage == Stage::BrokenUp {
                return finished.deliver();
            }
            state.finished.push(finished);
        }
    }

    /// Delivers what has finished, and gives each task that has not started a thread of its own.
    fn break_up(&self) {
        let mut state = self.state();
        state.stage = Stage::BrokenUp;
        let (finished, waiting) = (take(&mut state.finished), take(&mut state.waiting));
        drop(state);
        finished.into_iter().for_each(Finished::deliver);
        waiting.into_iter().for_each(Task::run_alone);
    }

    fn state(&self) -> MutexGuard<'_, BatchState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use futures_util::future::join_all;

    use super::*;

    /// Calls that are joined in one task on the only async thread are sure to share a batch.
    fn on_one_thread<T: Send + 'static>(calls: impl Future<Output = T> + Send + 'static) -> T {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap();
        runtime.block_on(runtime.spawn(calls)).unwrap()
    }

    #[test]
    fn a_quick_function_that_blocks_holds_up_neither_the_calls_before_it_nor_those_after_it() {
        let was_quick = on_one_thread(async {
            let (was_quick, others) = (AtomicBool::new(true), AtomicBool::new(true));
            let (answered, answers) = mpsc::channel();
            let other = async || answered.send(run(&others, || Reply::new(&())).await).unwrap();
            let blocks = run(&was_quick, move || {
                thread::sleep(QUICK);
                Reply::new(&[(); 3].map(|()| answers.recv_timeout(Duration::from_secs(60)).is_ok()))
            });
            let (_, reply, ..) = tokio::join!(biased; other(), blocks, other(), other());
            assert_eq!(reply.unwrap().json(), b"[true,true,true]");
            was_quick.into_inner()
        });
        assert!(!was_quick);
    }

    #[test]
    fn each_call_of_a_batch_gets_its_own_result_or_panic() {
        let results = on_one_thread(async {
            let was_quick = AtomicBool::new(true);
            join_all((0..3).map(|n| run(&was_quick, move || if n == 1 { panic!("one") } else { Reply::new(&n) }))).await
        });
        let seen: Vec<_> = results.iter().map(|it| it.as_ref().map(Reply::json).map_err(Error::message)).collect();
        assert_eq!(seen, [Ok(&b"0"[..]), Err("the handler panicked: one"), Ok(b"2")]);
    }
}
