//! Checks a document against its rules, and finds every problem and every lossless repair.
//!
//! A walk records its findings only along the branches that it has chosen. To choose, it runs trials, which only count.
//! So nothing is copied from one level to the next, and the cost is linear in the size of the input.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::mem;

use serde_json::Value;

use super::Types;
use super::document::{Node, Step};
use super::findings::{Findings, MAX_ALIAS_BYTES, NameKind, Positions, Tally};
use super::number::{Number, without_exponent};
use super::problem::{self, MAX_PROBLEMS, Problem, shown};
use super::rewrite::{AS_DIGITS, Style, unedited, write};
use super::rules::{Rule, RuleId, Rules, When};
use super::verdicts::{Verdict, Verdicts};

/// The aliases that serde accepts for enum variants, each with the rule of its enum.
pub type VariantAliases = HashSet<(RuleId, String)>;

/// The members of an object that its schemas have checked, and the names that those schemas declare.
#[derive(Default)]
pub struct Evaluated<'a> {
    pub members: Positions,
    /// Filled only while problems are being described.
    pub known: Vec<&'a str>,
}

pub struct Walk<'a> {
    pub rules: &'a Rules,
    /// Whether JSON strings may be converted to other types. An untyped string always may.
    pub lenient: bool,
    pub max_depth: usize,
    pub aliases: &'a VariantAliases,
    /// The path of the string that holds this document, if there is one.
    pub outer_path: &'a dyn Fn() -> String,
    /// How many levels of JSON strings this document was nested in.
    pub quotings: u8,
    pub steps: Vec<Step<'a>>,
    pub tally: Tally,
    /// `None` during a trial.
    pub findings: Option<Findings>,
    /// Whether a value that matches no branch of a union gets each branch's reason. Those reasons get none.
    pub gives_reasons: bool,
    pub verdicts: Verdicts,
    /// Roughly how many values have been visited, not counting those that a kept verdict covers.
    pub work: usize,
    /// Repeated keys and items are found by a keyed 64-bit hash, which a caller cannot make collide.
    pub hasher: RandomState,
}

impl<'a> Walk<'a> {
    pub fn new(rules: &'a Rules, lenient: bool, max_depth: usize, aliases: &'a VariantAliases) -> Self {
        let (quotings, steps, tally, findings, verdicts, work, hasher) = Default::default();
        let (outer_path, gives_reasons) = (&String::new, true);
        Self {
            rules,
            lenient,
            max_depth,
            aliases,
            outer_path,
            quotings,
            steps,
            tally,
            findings,
            gives_reasons,
            verdicts,
            work,
            hasher,
        }
    }

    /// Checks a whole input. Returns the number of its problems, and the findings.
    pub fn run(mut self, input: Node<'a>) -> (usize, Findings) {
        self.findings = Some(Findings::default());
        self.visit(self.rules.root, input, &mut Evaluated::default());
        (self.tally.problems, self.findings.unwrap_or_default())
    }

    pub fn trial(&mut self, id: RuleId, value: Node<'a>) -> Verdict {
        self.aside(id, value, None).0
    }

    /// Checks a value without changing this walk's tally or findings.
    pub fn aside(&mut self, id: RuleId, value: Node<'a>, findings: Option<Findings>) -> (Verdict, Option<Findings>) {
        let (tally, findings) = (mem::take(&mut self.tally), mem::replace(&mut self.findings, findings));
        let mut evaluated = Evaluated::default();
        self.visit(id, value, &mut evaluated);
        let verdict = Verdict { tally: mem::replace(&mut self.tally, tally), members: evaluated.members };
        (verdict, mem::replace(&mut self.findings, findings))
    }

    pub fn fits(&mut self, id: RuleId, value: Node<'a>) -> bool {
        self.trial(id, value).tally.problems == 0
    }

    pub fn visit(&mut self, id: RuleId, value: Node<'a>, outer: &mut Evaluated<'a>) {
        let (rule, types) = (&self.rules[id], value.types());
        self.work += 1 + if value.is_container() { 0 } else { value.literal().len() / 16 };
        if let Some(values) = rule.values.as_ref().filter(|values| !value.is_among(*values)) {
            return self.unknown_variant(id, values.iter(), value);
        }
        if !rule.types.has(types) {
            self.findings.iter_mut().for_each(|findings| findings.has_wrong_type = true);
            return self.reject(value, None, || format!("expected {}, got {}", rule.types, shown(value)));
        }
        let mut evaluated = Evaluated::default();
        match types {
            Types::INTEGER | Types::FRACTION => self.number(rule, value),
            Types::STRING => self.expect(value, rule.text.check(&value.name())),
            Types::ARRAY => self.array(rule, value),
            Types::OBJECT => self.object(id, value, &mut evaluated),
            _ => {}
        }
        for &part in &rule.all_of {
            self.visit(part, value, &mut evaluated);
        }
        for union in &rule.unions {
            self.union(id, union, value, &mut evaluated);
        }
        for condition in &rule.conditions {
            let holds = match &condition.when {
                When::Fits(test) => self.fits(*test, value),
                When::Has(key) => value.get(key).is_some(),
            };
            if let Some(next) = if holds { condition.then } else { condition.otherwise } {
                self.visit(next, value, &mut evaluated);
            }
        }
        if rule.not.is_some_and(|not| self.fits(not, value)) {
            self.problem(None, || format!("{} is not allowed", shown(value)));
        }
        self.other_members(id, value, &mut evaluated);
        outer.members.extend(&evaluated.members);
        outer.known.extend(evaluated.known);
    }

    fn number(&mut self, rule: &Rule, value: Node) {
        let literal = value.literal();
        let number = Number::parse(literal);
        let checked = rule.number.check(number);
        let is_plain = !literal.contains(['.', 'e', 'E']);
        if checked.is_ok() && number.is_integer() && !rule.types.has(Types::FRACTION) && (!is_plain || literal == "-0")
        {
            self.repair(value, AS_DIGITS);
        }
        self.expect(value, checked);
        let fits_64_bits = literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok();
        if rule.is_decimal
            && !fits_64_bits
            && let Some(digits) = without_exponent(literal).filter(|it| rule.text.check(it).is_ok())
        {
            self.repair(value, &format!("\"{digits}\""));
        }
        if rule.types == Types::ANY && is_plain && !fits_64_bits {
            self.problem(None, || "an integer past 64 bits would be rounded here; send it as a string".into());
        }
    }

    fn array(&mut self, rule: &Rule, value: Node<'a>) {
        let (array, count) = (&rule.array, value.items().count());
        self.work += count;
        if let Err(expected) = array.count.check(count, "item") {
            self.problem(None, || format!("expected {expected}, got {count}"));
        }
        // Items that no rule describes are still checked for duplicate keys and numbers that would be rounded.
        let others = array.items.or(rule.stands_alone().then_some(Rules::ANY));
        let mut seen = HashSet::new();
        for (index, item) in value.items().enumerate() {
            self.steps.push(Step::Index(index));
            let repairs_before = self.findings.as_ref().map_or(0, |findings| findings.repairs.len());
            if let Some(id) = array.prefix.get(index).copied().or(others) {
                self.read(id, item);
            }
            if array.unique && !seen.insert(self.hash_of_repaired(item, repairs_before)) {
                self.problem(None, || "repeats an earlier item, and the items must differ".into());
            }
            self.steps.pop();
        }
        if let Some((wanted, count)) = array.contains
            && let Err(expected) = count.check(value.items().filter(|&item| self.fits(wanted, item)).count(), "item")
        {
            self.problem(None, || format!("expected {expected} of the kind that it must contain"));
        }
    }

    fn hash_of_repaired(&mut self, item: Node, repairs_before: usize) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        let out = &mut |piece: &str| hasher.write(piece.as_bytes());
        match &mut self.findings {
            Some(findings) => write(item, &findings.repairs.after(repairs_before), Style::Canonical, out),
            None => write(item, &unedited, Style::Canonical, out),
        }
        hasher.finish()
    }

    /// Handles a value that is not among the allowed `values`.
    pub fn unknown_variant<'v>(&mut self, id: RuleId, values: impl Iterator<Item = &'v Value>, value: Node) {
        if let Some(word) = value.as_str() {
            if self.aliases.iter().any(|(rule, alias)| *rule == id && *alias == word) {
                return;
            }
            if let Some(findings) = &mut self.findings {
                findings.add_unknown(NameKind::Variant, id, &word, value.address);
            }
        }
        self.reject(value, None, || problem::not_among(&values.collect::<Vec<_>>(), value));
    }

    fn expect(&mut self, value: Node, checked: Result<(), String>) {
        if let Err(expected) = checked {
            self.problem(None, || format!("expected {expected}, got {}", shown(value)));
        }
    }

    /// Reports a value that the walk does not look into. It is also emptied, so that the search for aliases does not
    /// give its contents to serde, which may build a tree of them or quote them in an error.
    pub fn reject(&mut self, value: Node, key: Option<&str>, message: impl FnOnce() -> String) {
        self.problem(key, message);
        let emptied = match value.types() {
            Types::ARRAY => "[]",
            Types::OBJECT => "{}",
            // A short string may turn out to be an alias of a variant.
            Types::STRING if value.literal().len() > MAX_ALIAS_BYTES => r#""""#,
            _ => return,
        };
        if let Some(findings) = &mut self.findings {
            findings.repairs.add(value.address, emptied);
        }
    }

    pub fn repair(&mut self, node: Node, text: &str) {
        self.tally.repairs += 1;
        if let Some(findings) = &mut self.findings {
            findings.repairs.add(node.address, text);
        }
    }

    /// Whether the next problem will be described, and not only counted.
    pub fn describes(&self) -> bool {
        self.findings.as_ref().is_some_and(|findings| findings.problems.len() < MAX_PROBLEMS)
    }

    /// Reports a problem with the current value, or with its member `key`.
    pub fn problem(&mut self, key: Option<&str>, message: impl FnOnce() -> String) {
        self.tally.problems += 1;
        if self.describes()
            && let Some(findings) = &mut self.findings
        {
            let here = problem::path(&(self.outer_path)(), &self.steps);
            let path = problem::path(&here, key.map(|key| Step::Key(Cow::Borrowed(key))).as_slice());
            findings.problems.push(Problem { path, message: message() });
        }
    }
}
