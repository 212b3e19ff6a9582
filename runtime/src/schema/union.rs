//! Chooses the union branch that a value matches, or that the caller most likely intended.

use std::cmp::Reverse;

use serde_json::Value;

use super::json::Json;
use super::problem::{self, shown};
use super::report::Report;
use super::rules::{Rule, RuleId, Union};
use super::walk::{Evaluated, Walk};

type Attempt<'a> = (Report, Evaluated<'a>);

/// An attempt that takes less work than this is not cached. Caching all would use many times the input's size.
const MIN_WORK_TO_CACHE: usize = 256;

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
        // This handles the unit variants of an enum that also has variants with data.
        if let Some(values) = typed.iter().map(|&id| rules[id].values.as_ref()).collect::<Option<Vec<_>>>()
            && !values.iter().copied().flatten().any(|known| value.equals(known))
        {
            return self.unknown_value(id, &values.into_iter().flatten().collect::<Vec<_>>(), value, report);
        }
        let candidates: Vec<_> = typed.iter().copied().filter(|&id| self.has_tags_of(&rules[id], value)).collect();
        if let [only] = candidates[..] {
            return self.visit(only, value, report, outer);
        }
        // In an externally tagged enum, the key selects the variant. The other variants are needed only for errors.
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
        if self.work - before >= MIN_WORK_TO_CACHE {
            self.tried.insert((id, value.address()), attempt.clone());
        }
        attempt
    }

    /// The branch that recognises the most members, and then has the fewest problems. Returns `None` on a tie.
    fn closest(&self, attempts: &[Attempt]) -> Option<usize> {
        let score = |(report, evaluated): &Attempt| {
            let unknown = report.unknown_names.iter().filter(|name| name.is_key()).count();
            (evaluated.members.len().saturating_sub(unknown), Reverse(report.count))
        };
        let best = attempts.iter().map(score).max()?;
        let mut leaders = (0..attempts.len()).filter(|&index| score(&attempts[index]) == best);
        leaders.next().filter(|_| leaders.next().is_none())
    }

    /// The required members that allow only one string, such as a variant's tag.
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
            let values: Vec<_> = tags.iter().filter(|tag| tag.0 == name).map(|tag| tag.1).collect();
            return self.problem(report, Some(name), || match value.get(name) {
                Some(found) => problem::not_among(&values, found),
                None => format!("missing; expected one of {}", values.iter().copied().cloned().collect::<Value>()),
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

/// Finds a member of the `chosen` branch that would be lost because serde picks the `earlier` branch and ignores it.
fn dropped_by((earlier, known): &Attempt, (chosen, wanted): &Attempt, value: &Json) -> Option<String> {
    if chosen.count > 0 || earlier.count > earlier.droppable {
        return None;
    }
    // A flattened variant allows unknown members, so it reports no problem for them.
    let unknown = || wanted.members.difference(&known.members).min().map(|&index| value.members()[index].0.clone());
    earlier.problems.first().map(|problem| problem.path.clone()).or_else(unknown)
}
