//! Chooses the branch of a union that a value is, or was most likely meant to be.

use std::cmp::Reverse;

use serde_json::Value;

use super::json::Json;
use super::problem::{self, shown};
use super::report::Report;
use super::rules::{Rule, RuleId, Union};
use super::walk::{Evaluated, Walk};

type Attempt<'a> = (Report, Evaluated<'a>);

/// An attempt that took less work is made again. Remembering them all would take many times the input's size.
const WORTH_REMEMBERING: usize = 256;

impl<'a> Walk<'a> {
    pub fn union(
        &mut self,
        id: RuleId,
        union: &Union,
        value: &'a Json,
        report: &mut Report,
        outer: &mut Evaluated<'a>,
    ) {
        let rules = self.rules;
        let typed: Vec<_> = union.branches.iter().copied().filter(|&id| rules[id].types.has(value.types())).collect();
        // The unit variants of an enum that has others too.
        if let Some(words) = typed.iter().map(|&id| rules[id].values.as_ref()).collect::<Option<Vec<_>>>()
            && !words.iter().copied().flatten().any(|word| value.equals(word))
        {
            return self.unknown_word(id, &words.into_iter().flatten().collect::<Vec<_>>(), value, report);
        }
        let candidates: Vec<_> = typed.iter().copied().filter(|&id| self.has_tags_of(&rules[id], value)).collect();
        if let [only] = candidates[..] {
            return self.visit(only, value, report, outer);
        }
        // A key names the variant of an externally tagged enum, so the others are of use only to describe a fault.
        let has_keys = |&id: &RuleId| rules[id].object.required.iter().all(|key| value.get(key).is_some());
        let mut possible = candidates.iter().copied().filter(has_keys);
        if let (Json::Object(_), Some(only), None) = (value, possible.next(), possible.next())
            && let attempt @ (Report { count: 0, .. }, _) = self.attempt(only, value)
        {
            return adopt(attempt, report, outer);
        }
        let mut attempts: Vec<_> = candidates.iter().map(|&id| self.attempt(id, value)).collect();
        let fitting = (0..attempts.len()).filter(|&index| attempts[index].0.count == 0);
        let chosen = fitting
            .clone()
            .min_by_key(|&index| (Reverse(attempts[index].1.members.len()), attempts[index].0.repairs.len()));
        let Some(chosen) = chosen.or_else(|| self.closest(&attempts)) else {
            outer.members.extend(0..value.members().len());
            return self.mismatch(&typed, value, attempts, report);
        };
        if union.exactly_one && fitting.filter(|&index| attempts[index].0.repairs.is_empty()).count() > 1 {
            self.problem(report, None, || "fits more than one of its forms; give the fields of exactly one".into());
        }
        if let Some(dropped) =
            attempts[..chosen].iter().find_map(|earlier| dropped_by(earlier, &attempts[chosen], value))
        {
            self.problem(report, None, || {
                format!(
                    "an earlier variant of this untagged enum would take the value and drop `{dropped}`; \
                     the app must put its larger variants first, or add `deny_unknown_fields`"
                )
            });
        }
        adopt(attempts.swap_remove(chosen), report, outer);
    }

    fn attempt(&mut self, id: RuleId, value: &'a Json) -> Attempt<'a> {
        if let Some(known) = self.tried.get(&(id, value.address())) {
            return known.clone();
        }
        let before = self.work;
        let attempt = self.trial(id, value);
        if self.work - before >= WORTH_REMEMBERING {
            self.tried.insert((id, value.address()), attempt.clone());
        }
        attempt
    }

    /// The branch that knows more of the value's members than any other, or else has fewer problems.
    fn closest(&self, attempts: &[Attempt]) -> Option<usize> {
        let score = |(report, evaluated): &Attempt| {
            let unknown = report.strays.iter().filter(|stray| stray.is_key()).count();
            (evaluated.members.len().saturating_sub(unknown), Reverse(report.count))
        };
        let best = attempts.iter().map(score).max()?;
        let mut leaders = (0..attempts.len()).filter(|&index| score(&attempts[index]) == best);
        leaders.next().filter(|_| leaders.next().is_none())
    }

    /// The members of an object that can have one value only, as a variant's tag does.
    fn tags(&self, rule: &'a Rule) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let rules = self.rules;
        rule.object.properties.iter().filter_map(move |(name, id)| match rules[*id].values.as_deref() {
            Some([only]) if only.is_string() && rule.object.required.contains(name) => Some((name.as_str(), only)),
            _ => None,
        })
    }

    fn has_tags_of(&self, rule: &'a Rule, value: &Json) -> bool {
        let has = |(name, tag)| value.get(name).is_some_and(|found| found.equals(tag));
        !matches!(value, Json::Object(_)) || self.tags(rule).all(has)
    }

    fn mismatch(&self, branches: &[RuleId], value: &Json, attempts: Vec<Attempt>, report: &mut Report) {
        let tags: Vec<_> = branches.iter().flat_map(|&id| self.tags(&self.rules[id])).collect();
        if let Some(&(name, _)) = tags.first().filter(|_| attempts.is_empty()) {
            let words: Vec<_> = tags.iter().filter(|tag| tag.0 == name).map(|tag| tag.1).collect();
            return self.problem(report, Some(name), || match value.get(name) {
                Some(found) => problem::not_among(&words, found),
                None => format!("missing; expected one of {}", words.iter().copied().cloned().collect::<Value>()),
            });
        }
        self.problem(report, None, || {
            let reasons = attempts.iter().filter_map(|(report, _)| report.problems.last());
            let reasons = reasons.map(ToString::to_string).collect::<Vec<_>>().join(", or ");
            format!("{} fits none of its forms ({})", shown(value), reasons.chars().take(600).collect::<String>())
        });
    }
}

fn adopt<'a>((found, evaluated): Attempt<'a>, report: &mut Report, outer: &mut Evaluated<'a>) {
    report.absorb(found);
    outer.members.extend(evaluated.members);
    outer.known.extend(evaluated.known);
}

/// A member that only the `chosen` branch knows, if serde would stop at the `earlier` one and pass over it.
fn dropped_by((earlier, known): &Attempt, (chosen, wanted): &Attempt, value: &Json) -> Option<String> {
    if chosen.count > 0 || earlier.count > earlier.droppable {
        return None;
    }
    // A flattened variant is open, so it finds no fault with a member that it does not know.
    let unknown = || wanted.members.difference(&known.members).min().map(|&index| value.members()[index].0.clone());
    earlier.problems.first().map(|problem| problem.path.clone()).or_else(unknown)
}
