//! Finds members that a flattened `Option` would drop.
//!
//! serde reads such a part as `None` if anything in it fails, and its schema shows only optional members. So the input
//! is read again with one member repeated. For an ordinary member, that is an error. In a flattened `Option` it is a
//! dropped error, which takes the place of the part's own dropped error if it has one.

use super::document::{Node, Step};
use super::findings::{Findings, Suspect};
use super::problem::{Problem, path};
use super::refusal::{SEARCH_BYTES, explained, spoiled};
use super::rewrite::{Edits, Style, quoted, rewritten, unedited};
use super::rules::{RuleId, Rules};
use super::trace::{ReadErrorKind, Trace};
use super::walk::{VariantAliases, Walk};
use super::{Exact, Types};

pub struct DropFinder<'a> {
    pub exact: &'a Exact,
    pub rules: &'a Rules,
    pub input: Node<'a>,
    pub trace: &'a dyn Fn(String) -> Trace,
    /// The trace of the input as it is.
    pub unchanged: Trace,
}

/// All uses of one member of one type, such as in each item of a list. They are in the order of the input.
type Uses<'a> = &'a [Suspect];

impl<'a> DropFinder<'a> {
    pub fn problems(&self) -> Vec<Problem> {
        let (aliases, findings) =
            (VariantAliases::new(), Findings { suspects: Some(Vec::new()), ..Findings::default() });
        let mut walk = Walk::new(self.rules, false, usize::MAX, &aliases);
        let (_, findings) = walk.aside(self.rules.root, self.input, Some(findings));
        let mut suspects = findings.and_then(|findings| findings.suspects).unwrap_or_default();
        suspects.sort_unstable();
        suspects.dedup();
        let mut by_member = suspects.chunk_by(|a, b| (a.object, a.position) == (b.object, b.position));
        by_member.find_map(|uses| self.missing(uses).or_else(|| self.refused(uses))).unwrap_or_default()
    }

    /// The required members that are missing from this member's part.
    fn missing(&self, uses: Uses) -> Option<Vec<Problem>> {
        let (object, repeated) = (&self.rules[uses[0].object].object, self.repeating(uses, None).0);
        let replaces = |trace: &Trace, kind| trace.errors.is_empty() && trace.count(kind) < self.unchanged.count(kind);
        let (kind, first) = self.unchanged.kinds().find_map(|kind| match kind {
            ReadErrorKind::Missing(name) if object.position(name).is_some() && replaces(&repeated, kind) => {
                Some((kind, name))
            }
            _ => None,
        })?;
        let at_fault = self.narrowed(uses, |uses| replaces(&self.repeating(uses, None).0, kind));
        let key = self.key(&at_fault[0]);
        let mut steps = self.input.steps_to(key.address);
        steps.pop();
        let schemas = self.exact.schemas_at(&steps);
        let is_missing = |(name, id): &&(String, RuleId)| {
            let has_default = schemas.iter().any(|it| it["properties"][name].get("default").is_some());
            let is_needed = at_fault.len() == 1 && !has_default && !self.rules[*id].types.has(Types::NULL);
            let is_absent = || self.input.parent_of(key.address).is_some_and(|object| object.get(name).is_none());
            name == first || (is_needed && is_absent() && replaces(&self.repeating(at_fault, Some(name)).0, kind))
        };
        let missing = object.properties.iter().filter(is_missing);
        Some(
            missing
                .map(|(name, _)| self.problem(at_fault, name, format!("missing; it goes with `{}`", key.name())))
                .collect(),
        )
    }

    /// This member's own value, if its type does not take it.
    fn refused(&self, uses: Uses) -> Option<Vec<Problem>> {
        let (refusal, wrong_type) = (ReadErrorKind::Refused, ReadErrorKind::WrongType);
        let name = self.key(&uses[0]).name();
        let added = |trace: &Trace, kind| trace.count(kind).saturating_sub(self.unchanged.count(kind));
        let is_refused = |uses: Uses| {
            let ((spoiled, count), (repeated, _)) = (self.spoiling(uses), self.repeating(uses, None));
            // Spoiling an earlier member of the part hides a refusal too, but so does repeating that member.
            let is_cause = spoiled.count(refusal) < repeated.count(refusal);
            // If a part fails at or before this member, neither change to the member is noticed.
            let duplicate = repeated.kinds().find(|kind| matches!(kind, ReadErrorKind::Duplicate(it) if *it == name));
            let is_unnoticed =
                duplicate.map_or(0, |kind| added(&repeated, kind)) < count && added(&spoiled, wrong_type) < count;
            let has_wrong_type = self.unchanged.count(wrong_type) > 0 && repeated.errors.is_empty();
            spoiled.errors.is_empty() && (is_cause || (has_wrong_type && is_unnoticed))
        };
        if self.unchanged.count(refusal) + self.unchanged.count(wrong_type) == 0 || !is_refused(uses) {
            return None;
        }
        let at_fault = self.narrowed(uses, is_refused);
        let others: Vec<_> = uses.iter().copied().filter(|other| at_fault.binary_search(other).is_err()).collect();
        let unreadable = || "its type cannot read it, so serde would drop it with its flattened `Option`".into();
        let mut message = self.spoiling(&others).0.last_refusal.unwrap_or_else(unreadable);
        if let [only] = at_fault {
            let (_, value) = self.key(only).member();
            message = explained(self.exact, &self.input.steps_to(value.address), value, message);
        }
        Some(vec![self.problem(at_fault, &name, message)])
    }

    /// Halves the uses while a test holds for them, down to one if the input is small enough.
    fn narrowed<'u>(&self, mut uses: Uses<'u>, holds_for_any: impl Fn(Uses) -> bool) -> Uses<'u> {
        for _ in 0..SEARCH_BYTES / self.input.literal().len() {
            let (front @ [_, ..], back) = uses.split_at(uses.len() / 2) else { break };
            uses = if holds_for_any(front) { front } else { back };
        }
        uses
    }

    /// A problem with the member `name` of the object that has one of these uses.
    fn problem(&self, uses: Uses, name: &str, message: String) -> Problem {
        let path_in = |used: &Suspect| {
            let mut steps = self.input.steps_to(used.key);
            steps.pop();
            steps.push(Step::Key(name.to_owned().into()));
            path("", &steps)
        };
        match uses {
            [first, .., last] => Problem {
                path: String::new(),
                message: format!("one of `{}` to `{}`: {message}", path_in(first), path_in(last)),
            },
            _ => Problem { path: path_in(&uses[0]), message },
        }
    }

    fn key(&self, used: &Suspect) -> Node<'a> {
        self.input.sibling(used.key)
    }

    fn spoiling(&self, uses: Uses) -> (Trace, usize) {
        self.replacing(uses, |_, value| spoiled(value).into())
    }

    /// Adds a spoiled member after each use. Its name is `other`, or else the member's own.
    fn repeating(&self, uses: Uses, other: Option<&str>) -> (Trace, usize) {
        self.replacing(uses, |key, value| {
            let name = quoted(other.unwrap_or(&key.name()));
            format!("{},{name}:[[{{}}]]", rewritten(value, &unedited, Style::Plain))
        })
    }

    /// Also returns how many values were replaced.
    fn replacing(&self, uses: Uses, text: impl Fn(Node, Node) -> String) -> (Trace, usize) {
        // An edit hides those inside it, and copying nested uses would take quadratic time.
        let (mut edits, mut end) = (Edits::default(), 0);
        for (key, value) in uses.iter().map(|used| self.key(used).member()) {
            if key.address >= end {
                edits.add(value.address, &text(key, value));
                end = value.address + value.literal().len();
            }
        }
        let count = edits.len();
        ((self.trace)(rewritten(self.input, &edits.all(), Style::Plain)), count)
    }
}
