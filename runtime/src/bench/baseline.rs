//! Compares a target's timings with those of an earlier run.

use std::path::Path;

use crate::model::Error;
use crate::targets::results::{Machine, Results, Timing};

pub struct Baseline {
    pub results: Results,
    /// How much slower a target may get, as a fraction of its earlier cost.
    pub tolerance: f64,
    pub gates_waiting: bool,
}

/// The result of a comparison. Each number is the new cost divided by the old cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaselineVerdict {
    New,
    Holds(f64),
    /// The target mostly waits, so its time depends more on the machine than on the code.
    NotGated(f64),
    Regressed(f64),
}

impl Baseline {
    pub fn read(path: &Path, tolerance: f64, gates_waiting: bool) -> Result<Self, Error> {
        let results = Results::read(path)?;
        let (then, now) = (&results.machine.profile, Machine::this().profile);
        if *then != now {
            return Err(Error::invalid_input(format!(
                "{} is from a {then} build, and this is a {now} build; compare builds of one profile",
                path.display()
            )));
        }
        Ok(Self { results, tolerance, gates_waiting })
    }

    /// Compares a timing with the baseline. A target that waits now, but did not before, can still count as regressed.
    pub fn judge(&self, now: &Timing) -> BaselineVerdict {
        let Some(then) = self.results.get(&now.name) else { return BaselineVerdict::New };
        // A faster CPU does not shorten a wait, so a waiting target is compared without the reference load.
        let ratio =
            if then.waits { now.median_ns as f64 / then.median_ns as f64 } else { now.relative / then.relative };
        match ratio <= 1.0 + self.tolerance {
            _ if then.waits && !self.gates_waiting => BaselineVerdict::NotGated(ratio),
            true => BaselineVerdict::Holds(ratio),
            false => BaselineVerdict::Regressed(ratio),
        }
    }

    pub fn has_regressed(&self, now: &Timing) -> bool {
        matches!(self.judge(now), BaselineVerdict::Regressed(_))
    }
}
