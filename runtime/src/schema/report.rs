//! What a walk finds.

use super::json::{Address, Repair};
use super::problem::{MOST_PROBLEMS, Problem};
use super::rules::RuleId;

#[derive(Clone, Default)]
pub struct Report {
    pub problems: Vec<Problem>,
    /// How many problems there are, described or not.
    pub count: usize,
    /// How many of those are members that serde would drop without a word.
    pub droppable: usize,
    pub repairs: Vec<(Address, Repair)>,
    pub strays: Vec<Stray>,
}

/// What the schema does not know, and serde may know as an alias.
#[derive(Clone)]
pub struct Stray {
    pub what: Unknown,
    /// The member's value, or the string itself.
    pub value: Address,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Unknown {
    Key(RuleId, String),
    Word(RuleId, String),
    /// JSON text that was sent as a string, and holds a stray.
    Within(String),
}

impl Stray {
    pub fn is_key(&self) -> bool {
        matches!(self.what, Unknown::Key(..))
    }
}

impl Report {
    pub fn absorb(&mut self, other: Self) {
        self.problems.extend(other.problems.into_iter().take(MOST_PROBLEMS - self.problems.len()));
        self.count += other.count;
        self.droppable += other.droppable;
        self.repairs.extend(other.repairs);
        self.strays.extend(other.strays);
    }
}
