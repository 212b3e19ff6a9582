//! The part of the walk that checks an object's members.

use std::collections::HashSet;
use std::hash::BuildHasher;

use serde_json::Value;

use super::Types;
use super::document::{Node, Step};
use super::findings::{NameKind, Positions, Suspect};
use super::problem;
use super::rewrite::REMOVED;
use super::rules::{ObjectRule, RuleId, Rules};
use super::syntax::RESERVED_PREFIX;
use super::walk::{Evaluated, Walk};

impl<'a> Walk<'a> {
    pub fn object(&mut self, id: RuleId, value: Node<'a>, evaluated: &mut Evaluated<'a>) {
        let (rules, count) = (self.rules, value.members().count());
        let object = &rules[id].object;
        self.work += count;
        if let Err(expected) = object.count.check(count, "field") {
            self.problem(None, || format!("expected {expected}, got {count}"));
        }
        if self.describes() {
            evaluated.known.extend(object.properties.iter().map(|(name, _)| name.as_str()));
        }
        let (mut present, mut others) = (Positions::default(), HashSet::new());
        for (index, (key, member)) in value.members().enumerate() {
            let name = key.name();
            let position = object.position(&name);
            let is_new = position.map(|position| present.insert(position));
            // Where other rules check this object too, the innermost one reports a duplicate.
            if rules[id].stands_alone() && !is_new.unwrap_or_else(|| others.insert(self.hasher.hash_one(&name))) {
                self.problem(Some(&name), || "given more than once".into());
                // The input is rejected anyway. This keeps the repeats out of the search for aliases.
                self.findings.iter_mut().for_each(|findings| findings.repairs.add(key.address, REMOVED));
            }
            if name.starts_with(RESERVED_PREFIX) {
                self.problem(Some(&name), || "serde_json keeps this key for itself".into());
            }
            // A part whose members are all null loses nothing by being `None`.
            if let Some(suspects) = self.findings.as_mut().and_then(|findings| findings.suspects.as_mut())
                && let Some(position) = position.filter(|at| object.suspects.contains(at) && member.literal() != "null")
            {
                suspects.push(Suspect { object: id, position, key: key.address });
            }
            let is_optional = position.is_some() && object.required.iter().all(|required| *required != name);
            let property = position.map(|position| object.properties[position].1);
            let patterns = object.patterns.iter().filter(|(pattern, ..)| pattern.is_match(&name)).map(|(.., id)| *id);
            self.steps.push(Step::Key(name.clone()));
            if let Some(names) = object.names {
                self.check_key(names, key);
            }
            for id in property.into_iter().chain(patterns) {
                evaluated.members.insert(index);
                match is_optional && self.means_unset(&rules[id], member) {
                    true => self.repair(key, REMOVED),
                    false => self.read(id, member),
                }
            }
            self.steps.pop();
            if let Some(additional) = object.additional.filter(|_| evaluated.members.insert(index)) {
                self.other_member(id, additional, (key, member), &evaluated.known);
            }
        }
        self.missing_members(object, |name| match object.position(name) {
            Some(position) => present.contains(position),
            None => value.get(name).is_some(),
        });
    }

    fn check_key(&mut self, id: RuleId, key: Node<'a>) {
        if !self.fits(id, key) {
            self.visit(id, key, &mut Evaluated::default());
        }
    }

    fn missing_members(&mut self, object: &ObjectRule, has: impl Fn(&str) -> bool) {
        for name in object.required.iter().filter(|name| !has(name)) {
            let rule = &self.rules[object.position(name).map_or(Rules::ANY, |position| object.properties[position].1)];
            self.problem(Some(name), || match &rule.values {
                Some(values) => format!("missing; expected one of {}", Value::from(values.clone())),
                None if rule.types == Types::ANY => "missing".into(),
                None => format!("missing; expected {}", rule.types),
            });
        }
        for (key, needed) in object.dependent.iter().filter(|(key, needed)| has(key) && !has(needed)) {
            self.problem(Some(needed), || format!("missing; it goes with `{key}`"));
        }
    }

    /// Checks the members that none of the object's schemas has checked.
    pub fn other_members(&mut self, id: RuleId, value: Node<'a>, evaluated: &mut Evaluated<'a>) {
        let rule = &self.rules[id];
        if let Some(others) = rule.object.unevaluated {
            for (_, member) in value.members().enumerate().filter(|(index, _)| evaluated.members.insert(*index)) {
                self.other_member(id, others, member, &evaluated.known);
            }
        } else if rule.stands_alone() && rule.object.properties.is_empty() {
            // Members that no rule describes are still checked for duplicate keys and numbers that would be rounded.
            for (_, member) in value.members().enumerate().filter(|(index, _)| !evaluated.members.contains(*index)) {
                self.other_member(id, Rules::ANY, member, &[]);
            }
        }
    }

    fn other_member(&mut self, id: RuleId, others: RuleId, (key, value): (Node<'a>, Node<'a>), known: &[&str]) {
        let (name, object) = (key.name(), &self.rules[id].object);
        if self.rules[others].types != Types::NONE {
            self.steps.push(Step::Key(name));
            self.read(others, value);
            self.steps.pop();
            return;
        }
        self.problem(Some(&name), || match object.patterns.first() {
            Some((_, pattern, _)) if known.is_empty() => format!("expected a key that matches `{pattern}`"),
            _ => problem::unknown_field(&name, known),
        });
        self.tally.unknown_keys += 1;
        self.tally.droppable += usize::from(object.stricter_than_serde);
        if let Some(findings) = &mut self.findings {
            findings.add_unknown(NameKind::Key, id, &name, key.address);
        }
    }
}
