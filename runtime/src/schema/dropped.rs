//! Finds members that a flattened `Option` would drop.
//!
//! serde reads such a part as `None` if anything in it fails, and its schema shows only optional members. So the input
//! is read again with one member repeated. For an ordinary member, that is an error. In a flattened `Option` it is a
//! dropped error, which takes the place of the part's own dropped error if it has one.

use super::document::{Node, Step};
use super::findings::{Findings, Suspect};
use super::problem::{Problem, path};
use super::refusal::{explained, spoiled};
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
}

impl DropFinder<'_> {
    /// `clean` is the trace of the input as it is.
    pub fn problems(&self, clean: &Trace) -> Vec<Problem> {
        let aliases = VariantAliases::new();
        let findings = Findings { suspects: Some(Vec::new()), ..Findings::default() };
        let (_, findings) =
            Walk::new(self.rules, false, usize::MAX, &aliases).aside(self.rules.root, self.input, Some(findings));
        let mut suspects = findings.and_then(|findings| findings.suspects).unwrap_or_default();
        suspects.sort_unstable();
        suspects.dedup();
        let mut same_member = suspects.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        same_member.find_map(|uses| self.missing(uses, clean).or_else(|| self.refused(uses, clean))).unwrap_or_default()
    }

    /// The required members that are missing from this member's part.
    fn missing(&self, uses: &[Suspect], clean: &Trace) -> Option<Vec<Problem>> {
        let object = &self.rules[uses[0].0].object;
        let hides = |trace: &Trace, kind| trace.errors.is_empty() && trace.count(kind) < clean.count(kind);
        let repeated = self.repeating(uses, None);
        let (kind, first) = clean.kinds().find_map(|kind| match kind {
            ReadErrorKind::Missing(name) if object.position(name).is_some() && hides(&repeated, kind) => {
                Some((kind, name))
            }
            _ => None,
        })?;
        let at_fault = first_of(uses, |uses| hides(&self.repeating(uses, None), kind));
        let key = self.input.sibling(at_fault.2);
        let mut steps = self.input.steps_to(key.address);
        steps.pop();
        let schemas = self.exact.schemas_at(&steps);
        let has_default = |name: &str| schemas.iter().any(|it| it["properties"][name].get("default").is_some());
        let is_missing = |(name, id): &&(String, RuleId)| {
            let is_needed = !self.rules[*id].types.has(Types::NULL) && !has_default(name);
            let is_absent = || self.input.parent_of(key.address).is_some_and(|object| object.get(name).is_none());
            name == first || (is_needed && is_absent() && hides(&self.repeating(&[at_fault], Some(name)), kind))
        };
        let problem = |(name, _): &(String, RuleId)| Problem {
            path: path(&path("", &steps), &[Step::Key(name.into())]),
            message: format!("missing; it goes with `{}`", key.name()),
        };
        Some(object.properties.iter().filter(is_missing).map(problem).collect())
    }

    /// This member's own value, if its type refuses it.
    fn refused(&self, uses: &[Suspect], clean: &Trace) -> Option<Vec<Problem>> {
        let refusals = |trace: &Trace| trace.count(ReadErrorKind::Refused);
        let wrong_types = |trace: &Trace| trace.count(ReadErrorKind::WrongType);
        let spoiling = |uses: &[Suspect]| self.replacing(uses, |_, value| spoiled(value).into());
        let is_refused = |uses: &[Suspect]| {
            let (spoiled, repeated) = (spoiling(uses), self.repeating(uses, None));
            let is_unread = wrong_types(clean) > 0 && [&spoiled, &repeated].map(wrong_types) == [wrong_types(clean); 2];
            // Spoiling an earlier member of the part hides the refusal too, but so does repeating that member.
            let is_cause = refusals(&spoiled) < refusals(&repeated);
            spoiled.errors.is_empty() && (is_cause || (is_unread && repeated.errors.is_empty()))
        };
        (refusals(clean) + wrong_types(clean) > 0 && is_refused(uses)).then_some(())?;
        let at_fault = first_of(uses, is_refused);
        let others: Vec<_> = uses.iter().copied().filter(|it| *it != at_fault).collect();
        let unread = || "serde cannot read this inside a flattened `Option`, and would drop it".into();
        let message = spoiling(&others).last_refusal.unwrap_or_else(unread);
        let (_, value) = self.input.sibling(at_fault.2).member();
        let steps = self.input.steps_to(value.address);
        Some(vec![Problem { path: path("", &steps), message: explained(self.exact, &steps, value, message) }])
    }

    /// Adds a spoiled member after each use. Its name is `other`, or else the member's own.
    fn repeating(&self, uses: &[Suspect], other: Option<&str>) -> Trace {
        self.replacing(uses, |key, value| {
            let name = quoted(other.unwrap_or(&key.name()));
            format!("{},{name}:[[{{}}]]", rewritten(value, &unedited, Style::Plain))
        })
    }

    fn replacing(&self, uses: &[Suspect], text: impl Fn(Node, Node) -> String) -> Trace {
        let mut edits = Edits::default();
        // An edit hides those inside it, and copying nested uses would take quadratic time.
        let mut end = 0;
        for (key, value) in uses.iter().map(|it| self.input.sibling(it.2).member()) {
            if key.address >= end {
                edits.add(value.address, &text(key, value));
                end = value.address + value.literal().len();
            }
        }
        (self.trace)(rewritten(self.input, &edits.all(), Style::Plain))
    }
}

/// The first of the uses for which a test holds. The test takes several, and holds if it does for any.
fn first_of(mut uses: &[Suspect], holds: impl Fn(&[Suspect]) -> bool) -> Suspect {
    while uses.len() > 1 {
        let (front, back) = uses.split_at(uses.len() / 2);
        uses = if holds(front) { front } else { back };
    }
    uses[0]
}
