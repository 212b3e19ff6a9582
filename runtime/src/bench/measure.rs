//! Measures a target by alternating rounds of calls with a fixed reference load.
//!
//! Other programs affect a measurement in two ways. They take the CPU away, so we count CPU time, which excludes that.
//! They also slow the CPU down, so we compare with the reference load, which slows down too. Only the shortest wait of
//! all runs is counted as waiting time.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::runner::{Run, Runner, Target};
use crate::model::Error;
use crate::targets::results::Timing;

/// How many times a target alternates with the reference load, if its calls are short enough.
const ROUNDS: u32 = 40;
const MIN_ROUNDS: usize = 5;

struct Round {
    runs: Vec<Run>,
    /// The total time of the reference load that followed these runs.
    reference: Run,
    repeats: u32,
}

impl Runner {
    /// Warms up for a tenth of `time`, and then measures for about `time`.
    pub fn measure(&self, target: &Target, time: Duration) -> Result<Timing, Error> {
        self.reset()?;
        self.run(target, 1, time / 10)?;
        let (mut rounds, started) = (Vec::new(), Instant::now());
        while rounds.len() < MIN_ROUNDS || started.elapsed() < time {
            let runs = self.run(target, 1, time / (2 * ROUNDS))?;
            let cpu = runs.iter().map(|run| run.cpu).sum();
            let (reference, repeats) = self.on_handler_thread(target, move || reference_load(cpu))?;
            rounds.push(Round { runs, reference, repeats });
        }
        Ok(timing(target, &rounds))
    }
}

/// Repeats a fixed mix of arithmetic, allocation and branching until it has used `cpu` of CPU time. Changing this
/// function invalidates every baseline.
fn reference_load(cpu: Duration) -> Result<(Run, u32), Error> {
    let (used, started, mut repeats) = (ThreadTime::try_now()?, Instant::now(), 0);
    while repeats < 4 || used.try_elapsed()? < cpu {
        let numbers = (0..black_box(200_u64)).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40);
        let mut words: Vec<_> = numbers.map(|number| number.to_string()).collect();
        words.sort_unstable();
        black_box(words);
        repeats += 1;
    }
    Ok((Run { cpu: used.try_elapsed()?, wall: started.elapsed() }, repeats))
}

fn timing(target: &Target, rounds: &[Round]) -> Timing {
    let runs = || rounds.iter().flat_map(|round| &round.runs);
    let walls = Sorted::of(runs().map(|run| nanos(run.wall)));
    let reference = |part: fn(&Run) -> Duration| rounds.iter().map(|round| nanos(part(&round.reference))).sum::<f64>();
    // The ratio of wall time to CPU time for a load that never waits. It shows how busy the machine is.
    let crowding = (reference(|run| run.wall) / reference(|run| run.cpu)).max(1.0);
    let waited = Sorted::of(runs().map(|run| (nanos(run.wall) - nanos(run.cpu) * crowding).max(0.0)));
    let relative = rounds.iter().map(|round| {
        // Use the mean, because the kernel may charge another thread's CPU time to the next run.
        let cpu = round.runs.iter().map(|run| nanos(run.cpu)).sum::<f64>() / round.runs.len() as f64;
        (cpu + waited.at(0.0)) / (nanos(round.reference.cpu) / f64::from(round.repeats))
    });
    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    Timing {
        name: target.name.clone(),
        capability: target.entry.id.clone(),
        transport: target.transport,
        case: target.case.name.clone(),
        runs: walls.0.len() as u64,
        median_ns: walls.at(0.5) as u64,
        p99_ns: walls.at(0.99) as u64,
        spread: rounded((walls.at(0.75) - walls.at(0.25)) / walls.at(0.5)),
        per_second: rounded(walls.0.len() as f64 * 1e9 / walls.0.iter().sum::<f64>()),
        over_direct_ns: None,
        relative: rounded(Sorted::of(relative).at(0.5)),
        waits: waited.at(0.1) > Sorted::of(runs().map(|run| nanos(run.cpu))).at(0.5),
    }
}

/// Converts to nanoseconds. The result is at least one, because a coarse clock may measure zero.
fn nanos(time: Duration) -> f64 {
    (time.as_nanos() as f64).max(1.0)
}

struct Sorted(Vec<f64>);

impl Sorted {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    /// The quantile, by nearest rank.
    fn at(&self, share: f64) -> f64 {
        self.0[((self.0.len() as f64 * share).ceil() as usize).saturating_sub(1)]
    }
}

#[cfg(test)]
mod tests {
    use super::Sorted;

    #[test]
    fn quantiles_are_by_nearest_rank() {
        let hundred = Sorted::of((1..=100).rev().map(f64::from));
        assert_eq!([0.0, 0.25, 0.5, 0.99, 1.0].map(|share| hundred.at(share)), [1.0, 25.0, 50.0, 99.0, 100.0]);
        assert_eq!(Sorted::of([7.0].into_iter()).at(0.99), 7.0);
    }
}
