//! Chooses the union branch that a value matches, or that the caller most likely intended.

use std::cmp::Reverse;
use std::mem;

use serde_json::Value;

use super::Types;
use super::document::Node;
use super::findings::Findings;
use super::problem::{self, Problem, shown};
use super::rules::{Rule, RuleId, Union};
use super::verdicts::Verdict;
use super::walk::{Evaluated, Walk};

impl<'a> Walk<'a> {
    pub fn union(&mut self, id: RuleId, union: &Union, value: Node<'a>, outer: &mut Evaluated<'a>) {
        let (rules, types) = (self.rules, value.types());
        let mut typed: Vec<_> = union.branches.iter().copied().filter(|&id| rules[id].types.has(types)).collect();
        // A flattened `Option<Enum>` is `None` only if none of its members is given.
        if union.is_optional && types == Types::OBJECT {
            if !typed.iter().any(|&id| self.has_member_of(id, value, outer)) {
                return;
            }
            typed.retain(|&id| !(rules[id].types == Types::ANY && rules[id].stands_alone()));
        }
        // This handles the unit variants of an enum that also has variants with data.
        let listed = || typed.iter().flat_map(|&id| rules[id].values.iter().flatten());
        if typed.iter().all(|&id| rules[id].values.is_some()) && !value.is_among(listed()) {
            return self.unknown_variant(id, listed(), value);
        }
        let candidates: Vec<_> = typed.iter().copied().filter(|&id| self.has_tags_of(&rules[id], value)).collect();
        if let Some(only) = self.selected(&candidates, value) {
            return self.visit(only, value, outer);
        }
        let verdicts: Vec<_> = candidates.iter().map(|&id| self.verdict(id, value)).collect();
        let fitting = (0..verdicts.len()).filter(|&at| verdicts[at].tally.problems == 0);
        let best =
            fitting.clone().min_by_key(|&at| (Reverse(verdicts[at].members.count()), verdicts[at].tally.repairs));
        let Some(chosen) = best.or_else(|| closest(&verdicts)) else {
            (0..value.members().count()).for_each(|index| _ = outer.members.insert(index));
            return self.mismatch(&typed, &candidates, value);
        };
        if union.exactly_one && fitting.filter(|&at| verdicts[at].tally.repairs == 0).count() > 1 {
            self.problem(None, || "fits more than one of its forms; give the fields of exactly one".into());
        }
        for earlier in 0..best.unwrap_or(0) {
            if self.report_lost_member((candidates[earlier], &verdicts[earlier]), &verdicts[chosen], value) {
                break;
            }
        }
        if self.findings.is_some() {
            return self.visit(candidates[chosen], value, outer);
        }
        self.tally += verdicts[chosen].tally;
        outer.members.extend(&verdicts[chosen].members);
    }

    /// Whether the value has a member that this rule or one of its variants declares, and that no other rule has
    /// checked.
    fn has_member_of(&self, id: RuleId, value: Node, checked: &Evaluated) -> bool {
        let rule = &self.rules[id];
        let mut unchecked = value.members().enumerate().filter(|(index, _)| !checked.members.contains(*index));
        unchecked.any(|(_, (key, _))| rule.object.position(&key.name()).is_some())
            || rule
                .unions
                .iter()
                .flat_map(|union| &union.branches)
                .any(|&branch| branch > id && self.has_member_of(branch, value, checked))
    }

    /// The only branch that is left, or the one that the value's keys select, as in an externally tagged enum.
    fn selected(&self, candidates: &[RuleId], value: Node) -> Option<RuleId> {
        let required = |id: RuleId| &self.rules[id].object.required;
        let mut possible = candidates.iter().filter(|&&id| required(id).iter().all(|key| value.get(key).is_some()));
        match candidates {
            [only] => Some(*only),
            _ if value.types() != Types::OBJECT => None,
            _ => possible.next().copied().filter(|&id| !required(id).is_empty() && possible.next().is_none()),
        }
    }

    fn verdict(&mut self, id: RuleId, value: Node<'a>) -> Verdict {
        if let Some(stored) = self.verdicts.get((id, value.address)) {
            self.work += 1;
            return stored.clone();
        }
        let before = self.work;
        let verdict = self.trial(id, value);
        if self.verdicts.insert((id, value.address), verdict.clone(), self.work - before) {
            self.work = before + 1;
        }
        verdict
    }

    /// The required members that allow only one string, such as a variant's tag.
    fn tags(&self, rule: &'a Rule) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let rules = self.rules;
        rule.object.properties.iter().filter_map(move |(name, id)| match rules[*id].values.as_deref() {
            Some([only]) if only.is_string() && rule.object.required.contains(name) => Some((name.as_str(), only)),
            _ => None,
        })
    }

    fn has_tags_of(&self, rule: &'a Rule, value: Node) -> bool {
        let has = |(name, tag)| value.get(name).is_some_and(|found| found.is_among([tag]));
        value.types() != Types::OBJECT || self.tags(rule).all(has)
    }

    fn mismatch(&mut self, typed: &[RuleId], candidates: &[RuleId], value: Node<'a>) {
        let tags: Vec<_> = typed.iter().flat_map(|&id| self.tags(&self.rules[id])).collect();
        if let Some(&(name, _)) = tags.first().filter(|_| candidates.is_empty()) {
            let words: Vec<_> = tags.iter().filter(|tag| tag.0 == name).map(|tag| tag.1).collect();
            return self.reject(value, Some(name), || match value.get(name) {
                Some(found) => problem::not_among(&words, found),
                None => format!("missing; expected one of {}", words.iter().copied().cloned().collect::<Value>()),
            });
        }
        let reasons = candidates.iter().filter_map(|&id| Some(self.problems_of(id, value).pop()?.to_string()));
        let reasons: String = reasons.collect::<Vec<_>>().join(", or ").chars().take(600).collect();
        self.reject(value, None, || match reasons.is_empty() {
            true => format!("{} fits none of its forms", shown(value)),
            false => format!("{} fits none of its forms ({reasons})", shown(value)),
        });
    }

    /// Reports a member that would be lost because serde picks the `earlier` branch, which ignores it. Returns whether
    /// there is one.
    fn report_lost_member(&mut self, (id, earlier): (RuleId, &Verdict), chosen: &Verdict, value: Node<'a>) -> bool {
        if earlier.tally.problems > earlier.tally.droppable {
            return false;
        }
        // A flattened variant allows unknown members, so it reports no problem for them.
        let is_ignored = |index: usize| chosen.members.contains(index) && !earlier.members.contains(index);
        let ignored = value.members().enumerate().find(|(index, _)| is_ignored(*index));
        if earlier.tally.problems == 0 && ignored.is_none() {
            return false;
        }
        let unknown = self.problems_of(id, value).into_iter().next().map(|problem| problem.path);
        self.problem(None, || {
            let lost = unknown.or_else(|| ignored.map(|(_, (key, _))| problem::shortened(&key.name())));
            format!(
                "an earlier variant of this untagged enum would take the value and drop {}; \
                 the app must put its larger variants first, or add `deny_unknown_fields`",
                lost.map_or("a field".into(), |path| format!("`{path}`"))
            )
        });
        true
    }

    /// Describes the problems of a branch that was not chosen, if a message can use them.
    fn problems_of(&mut self, id: RuleId, value: Node<'a>) -> Vec<Problem> {
        if !(self.describes() && mem::take(&mut self.gives_reasons)) {
            return Vec::new();
        }
        let (_, findings) = self.aside(id, value, Some(Findings::default()));
        self.gives_reasons = true;
        findings.unwrap_or_default().problems
    }
}

/// The branch that recognises the most members, and then has the fewest problems. Returns `None` on a tie.
fn closest(verdicts: &[Verdict]) -> Option<usize> {
    let score = |Verdict { tally, members }: &Verdict| {
        (members.count().saturating_sub(tally.unknown_keys), Reverse(tally.problems))
    };
    let best = verdicts.iter().map(score).max()?;
    let mut leaders = (0..verdicts.len()).filter(|&at| score(&verdicts[at]) == best);
    leaders.next().filter(|_| leaders.next().is_none())
}
