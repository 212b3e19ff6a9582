//! Checks a tree against its rules, and finds every problem and every lossless repair.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Types;
use super::json::{Address, Json, Repair};
use super::number::Number;
use super::problem::{self, MAX_PROBLEMS, Problem, Step, shown};
use super::report::{Report, Unknown, UnknownName};
use super::rules::{ArrayRule, Rule, RuleId, Rules, When};

/// The members of an object that its schemas have checked, and the names that those schemas declare.
#[derive(Clone, Default)]
pub struct Evaluated<'a> {
    pub members: HashSet<usize>,
    pub known: Vec<&'a str>,
}

pub struct Walk<'a> {
    pub rules: &'a Rules,
    /// Whether JSON strings may be converted to other types. A [`Json::Text`] always may.
    pub lenient: bool,
    pub max_depth: usize,
    /// The aliases that serde accepts for enum variants, each with the rule of its enum.
    pub aliases: &'a HashSet<(RuleId, String)>,
    pub start: String,
    pub steps: Vec<Step<'a>>,
    /// Caches attempts, so that nested unions do not walk the same value once per path to it.
    pub tried: HashMap<(RuleId, Address), (Report, Evaluated<'a>)>,
    /// Roughly how many values have been visited.
    pub work: usize,
    /// How many levels of JSON strings this tree was nested in.
    pub quote_depth: u8,
}

impl<'a> Walk<'a> {
    pub fn new(rules: &'a Rules, lenient: bool, max_depth: usize, aliases: &'a HashSet<(RuleId, String)>) -> Self {
        let (start, steps, tried) = Default::default();
        Self { rules, lenient, max_depth, aliases, start, steps, tried, work: 0, quote_depth: 0 }
    }

    pub fn trial(&mut self, id: RuleId, value: &'a Json) -> (Report, Evaluated<'a>) {
        let (mut report, mut evaluated) = Default::default();
        self.visit(id, value, &mut report, &mut evaluated);
        (report, evaluated)
    }

    fn fits(&mut self, id: RuleId, value: &'a Json) -> bool {
        self.trial(id, value).0.count == 0
    }

    pub fn visit(&mut self, id: RuleId, value: &'a Json, report: &mut Report, outer: &mut Evaluated<'a>) {
        let rule = &self.rules[id];
        self.work += 1 + value.members().len() + value.as_str().map_or(0, str::len) / 16;
        if let Some(values) = rule.values.as_ref().filter(|values| !values.iter().any(|known| value.equals(known))) {
            return self.unknown_value(id, &values.iter().collect::<Vec<_>>(), value, report);
        }
        if !rule.types.has(value.types()) {
            return self.expected(report, value, Err(rule.types.to_string()));
        }
        let mut evaluated = Evaluated::default();
        match value {
            Json::Null | Json::Bool(_) => {}
            Json::Number(literal) => self.number(rule, literal, value, report),
            Json::String(text) | Json::Text(text) => self.expected(report, value, rule.text.check(text)),
            Json::Array(items) => self.array(&rule.array, items, report),
            Json::Object(_) => self.object(id, value, report, &mut evaluated),
        }
        for &part in &rule.all_of {
            self.visit(part, value, report, &mut evaluated);
        }
        for union in &rule.unions {
            self.union(id, union, value, report, &mut evaluated);
        }
        for condition in &rule.conditions {
            let holds = match &condition.when {
                When::Fits(test) => self.fits(*test, value),
                When::Has(key) => value.get(key).is_some(),
            };
            if let Some(next) = if holds { condition.then } else { condition.otherwise } {
                self.visit(next, value, report, &mut evaluated);
            }
        }
        if rule.not.is_some_and(|not| self.fits(not, value)) {
            self.problem(report, None, || format!("{} is not allowed", shown(value)));
        }
        self.other_members(id, value, report, &mut evaluated);
        outer.members.extend(evaluated.members);
        outer.known.extend(evaluated.known);
    }

    fn number(&self, rule: &Rule, literal: &str, value: &Json, report: &mut Report) {
        let number = Number::parse(literal);
        self.expected(report, value, rule.number.check(number));
        let is_plain = !literal.contains(['.', 'e', 'E']);
        if number.is_integer() && !rule.types.has(Types::FRACTION) && (!is_plain || literal == "-0") {
            report.repairs.push((value.address(), Repair::Replace(number.to_string())));
        }
        let fits_64_bits = literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok();
        if rule.types == Types::ANY && is_plain && !fits_64_bits {
            self.problem(report, None, || "an integer past 64 bits would be rounded here; send it as a string".into());
        }
    }

    fn array(&mut self, rule: &ArrayRule, items: &'a [Json], report: &mut Report) {
        if let Err(expected) = rule.count.check(items.len(), "item") {
            self.problem(report, None, || format!("expected {expected}, got {}", items.len()));
        }
        let mut seen = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            self.steps.push(Step::Index(index));
            let repairs_before = report.repairs.len();
            self.read(rule.prefix.get(index).copied().or(rule.items).unwrap_or(Rules::ANY), item, report);
            if rule.unique
                && let Ok(mut repaired) =
                    Json::parse(item.repaired(&report.repairs[repairs_before..]).as_bytes(), self.max_depth)
            {
                repaired.normalize();
                if !seen.insert(repaired.to_string()) {
                    self.problem(report, None, || "repeats an earlier item, and the items must differ".into());
                }
            }
            self.steps.pop();
        }
        if let Some((wanted, count)) = rule.contains
            && let Err(expected) = count.check(items.iter().filter(|item| self.fits(wanted, item)).count(), "item")
        {
            self.problem(report, None, || format!("expected {expected} of the kind that it must contain"));
        }
    }

    fn object(&mut self, id: RuleId, value: &'a Json, report: &mut Report, evaluated: &mut Evaluated<'a>) {
        let (rules, members) = (self.rules, value.members());
        let object = &rules[id].object;
        if let Err(expected) = object.count.check(members.len(), "field") {
            self.problem(report, None, || format!("expected {expected}, got {}", members.len()));
        }
        evaluated.known.extend(object.properties.iter().map(|(name, _)| name.as_str()));
        let mut keys = HashSet::new();
        for (index, (key, member)) in members.iter().enumerate() {
            if !keys.insert(key) && rules[id].all_of.is_empty() && rules[id].unions.is_empty() {
                self.problem(report, Some(key), || "given more than once".into());
            }
            self.steps.push(Step::Key(key));
            if let Some(names) = object.names {
                let (name, mut inner) = (Json::String(key.clone()), Walk::new(rules, false, 0, self.aliases));
                inner.start = problem::path(&self.start, &self.steps);
                report.absorb(Report { unknown_names: Vec::new(), ..inner.trial(names, &name).0 });
            }
            let property = object.properties.iter().find(|(name, _)| name == key).map(|(_, id)| *id);
            let patterns = object.patterns.iter().filter(|(pattern, ..)| pattern.is_match(key)).map(|(.., id)| *id);
            for id in property.into_iter().chain(patterns) {
                evaluated.members.insert(index);
                if property.is_some() && !object.required.contains(key) && self.means_unset(rules[id].types, member) {
                    report.repairs.push((member.address(), Repair::Remove));
                } else {
                    self.read(id, member, report);
                }
            }
            self.steps.pop();
            if let Some(additional) = object.additional.filter(|_| evaluated.members.insert(index)) {
                self.other_member(id, additional, (key, member), report, &evaluated.known);
            }
        }
        for name in object.required.iter().filter(|name| !keys.contains(name)) {
            let property = object.properties.iter().find(|(known, _)| known == name);
            let rule = &rules[property.map_or(Rules::ANY, |(_, id)| *id)];
            self.problem(report, Some(name), || match &rule.values {
                Some(values) => format!("missing; expected one of {}", Value::from(values.clone())),
                None if rule.types == Types::ANY => "missing".into(),
                None => format!("missing; expected {}", rule.types),
            });
        }
        for (key, needed) in
            object.dependent.iter().filter(|(key, needed)| keys.contains(key) && !keys.contains(needed))
        {
            self.problem(report, Some(needed), || format!("missing; it goes with `{key}`"));
        }
    }

    /// Checks the members that none of the object's schemas has checked.
    fn other_members(&mut self, id: RuleId, value: &'a Json, report: &mut Report, evaluated: &mut Evaluated<'a>) {
        let rule = &self.rules[id];
        // An object with no declared members is still checked for duplicate keys and numbers that would be rounded.
        let is_bare = rule.all_of.is_empty() && rule.unions.is_empty() && rule.object.properties.is_empty();
        for (index, (key, member)) in value.members().iter().enumerate() {
            match rule.object.unevaluated {
                Some(others) if evaluated.members.insert(index) => {
                    self.other_member(id, others, (key, member), report, &evaluated.known);
                }
                None if is_bare && !evaluated.members.contains(&index) => {
                    self.other_member(id, Rules::ANY, (key, member), report, &[]);
                }
                _ => {}
            }
        }
    }

    fn other_member(
        &mut self,
        id: RuleId,
        others: RuleId,
        member: (&'a str, &'a Json),
        report: &mut Report,
        known: &[&str],
    ) {
        let ((key, value), object) = (member, &self.rules[id].object);
        if self.rules[others].types != Types::NONE {
            self.steps.push(Step::Key(key));
            self.read(others, value, report);
            self.steps.pop();
            return;
        }
        self.problem(report, Some(key), || match object.patterns.first() {
            Some((_, pattern, _)) if known.is_empty() => format!("expected a key that matches `{pattern}`"),
            _ => problem::unknown_field(key, known),
        });
        report.droppable += usize::from(object.stricter_than_serde);
        report.unknown_names.push(UnknownName { what: Unknown::Key(id, key.into()), value: value.address() });
    }

    pub fn unknown_value(&self, id: RuleId, values: &[&Value], value: &Json, report: &mut Report) {
        if let Some(word) = value.as_str() {
            if self.aliases.contains(&(id, word.into())) {
                return;
            }
            report.unknown_names.push(UnknownName { what: Unknown::Variant(id, word.into()), value: value.address() });
        }
        self.problem(report, None, || problem::not_among(values, value));
    }

    fn expected(&self, report: &mut Report, value: &Json, checked: Result<(), String>) {
        if let Err(expected) = checked {
            self.problem(report, None, || format!("expected {expected}, got {}", shown(value)));
        }
    }

    /// Records a problem with the current value, or with its member `key`.
    pub fn problem(&self, report: &mut Report, key: Option<&str>, message: impl FnOnce() -> String) {
        report.count += 1;
        if report.problems.len() < MAX_PROBLEMS {
            let path = problem::path(&problem::path(&self.start, &self.steps), key.map(Step::Key).as_slice());
            report.problems.push(Problem { path, message: message() });
        }
    }
}
