//! The problems and repairs that a walk finds.

use super::json::{Address, Repair};
use super::problem::{MAX_PROBLEMS, Problem};
use super::rules::RuleId;

#[derive(Clone, Default)]
pub struct Report {
    pub problems: Vec<Problem>,
    /// The number of problems, including those that are not described in `problems`.
    pub count: usize,
    /// How many of those problems are unknown members that serde would silently ignore.
    pub droppable: usize,
    pub repairs: Vec<(Address, Repair)>,
    pub unknown_names: Vec<UnknownName>,
}

/// A name that is not in the schema, but that serde may accept as an alias.
#[derive(Clone)]
pub struct UnknownName {
    pub what: Unknown,
    /// The member's value, or the string itself.
    pub value: Address,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Unknown {
    Key(RuleId, String),
    Variant(RuleId, String),
    /// JSON text that was sent inside a string, and contains an unknown name.
    Within(String),
}

impl UnknownName {
    pub fn is_key(&self) -> bool {
        matches!(self.what, Unknown::Key(..))
    }
}

impl Report {
    pub fn absorb(&mut self, other: Self) {
        self.problems.extend(other.problems.into_iter().take(MAX_PROBLEMS - self.problems.len()));
        self.count += other.count;
        self.droppable += other.droppable;
        self.repairs.extend(other.repairs);
        self.unknown_names.extend(other.unknown_names);
    }
}
