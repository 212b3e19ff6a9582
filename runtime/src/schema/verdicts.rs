//! Remembers the trials of unions' branches, so that nested unions do not walk a value once for each path to it.

use std::collections::BTreeMap;

use super::document::Address;
use super::findings::{Positions, Tally};
use super::rules::RuleId;

/// Keeping every verdict would take many times the input's size. So one is kept for good only if its trial took this
/// much work, and of the others only about this many recent ones are kept.
const WORK_WORTH_KEEPING: usize = 1024;

/// The result of a trial.
#[derive(Clone)]
pub struct Verdict {
    pub tally: Tally,
    /// The members that the branch has checked.
    pub members: Positions,
}

#[derive(Default)]
pub struct Verdicts {
    costly: BTreeMap<(RuleId, Address), Verdict>,
    recent: BTreeMap<(RuleId, Address), Verdict>,
}

impl Verdicts {
    pub fn get(&self, key: (RuleId, Address)) -> Option<&Verdict> {
        self.recent.get(&key).or_else(|| self.costly.get(&key))
    }

    /// Returns whether the verdict is kept for good.
    pub fn insert(&mut self, key: (RuleId, Address), verdict: Verdict, work: usize) -> bool {
        if self.recent.len() == WORK_WORTH_KEEPING {
            self.recent.clear();
        }
        let is_costly = work >= WORK_WORTH_KEEPING;
        if is_costly { &mut self.costly } else { &mut self.recent }.insert(key, verdict);
        is_costly
    }
}
