//! What a walk counts and records.

use std::ops::AddAssign;

use super::document::Address;
use super::problem::Problem;
use super::rewrite::{Edits, push_sparingly};
use super::rules::RuleId;

/// Any further names are found in a later round, if the first ones turn out to be aliases.
const MAX_UNKNOWN_NAMES: usize = 64;

/// A longer name is taken to be no alias.
pub const MAX_ALIAS_BYTES: usize = 256;

/// What every walk counts. This is enough to choose among the branches of a union.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub problems: usize,
    /// How many of the problems are unknown members.
    pub unknown_keys: usize,
    /// How many of the unknown members serde would silently ignore.
    pub droppable: usize,
    pub repairs: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.problems += other.problems;
        self.unknown_keys += other.unknown_keys;
        self.droppable += other.droppable;
        self.repairs += other.repairs;
    }
}

/// What a walk records about the branches that it has chosen.
#[derive(Default)]
pub struct Findings {
    /// The first problems, described.
    pub problems: Vec<Problem>,
    /// Whether a value has another JSON type than its schema allows.
    pub has_wrong_type: bool,
    pub repairs: Edits,
    /// Replaces strings with the JSON inside them, where that JSON has an unknown name.
    pub expansions: Edits,
    /// Distinct names, in the order of their first use.
    pub unknown_names: Vec<UnknownName>,
    /// The key of every unknown member, with the position of its name in `unknown_names` if it is there.
    pub unknown_keys: Vec<(u32, Option<u8>)>,
    /// Filled only if it is `Some` at the start.
    pub suspects: Option<Vec<Suspect>>,
}

/// A member that may be in a flattened `Option`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suspect {
    pub object: RuleId,
    /// Among the object's properties.
    pub position: usize,
    pub key: Address,
}

/// A name that is not in the schema, but that serde may accept as an alias.
pub struct UnknownName {
    pub kind: NameKind,
    pub rule: RuleId,
    pub name: String,
    /// The first key or string that has this name.
    pub address: Address,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NameKind {
    Key,
    Variant,
}

impl Findings {
    pub fn add_unknown(&mut self, kind: NameKind, rule: RuleId, name: &str, address: Address) {
        let names = &mut self.unknown_names;
        let mut position = names.iter().position(|known| (known.kind, known.rule, &*known.name) == (kind, rule, name));
        if position.is_none() && names.len() < MAX_UNKNOWN_NAMES && name.len() <= MAX_ALIAS_BYTES {
            position = Some(names.len());
            names.push(UnknownName { kind, rule, name: name.into(), address });
        }
        if let (NameKind::Key, Ok(address)) = (kind, address.try_into()) {
            push_sparingly(&mut self.unknown_keys, (address, position.map(|position| position as u8)));
        }
    }
}

/// A set of small numbers, such as the positions of an object's members. The first 64 need no allocation.
#[derive(Clone, Default)]
pub struct Positions {
    first: u64,
    rest: Vec<u64>,
}

impl Positions {
    /// Returns whether the position is new.
    pub fn insert(&mut self, position: usize) -> bool {
        let (word, bit) = (self.word_mut(position / 64), 1 << (position % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    pub fn contains(&self, position: usize) -> bool {
        self.words().nth(position / 64).is_some_and(|word| word & (1 << (position % 64)) != 0)
    }

    pub fn extend(&mut self, other: &Self) {
        other.words().enumerate().for_each(|(index, word)| *self.word_mut(index) |= word);
    }

    pub fn count(&self) -> usize {
        self.words().map(|word| word.count_ones() as usize).sum()
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.first).chain(self.rest.iter().copied())
    }

    fn word_mut(&mut self, index: usize) -> &mut u64 {
        let Some(index) = index.checked_sub(1) else { return &mut self.first };
        self.rest.resize(self.rest.len().max(index + 1), 0);
        &mut self.rest[index]
    }
}
