//! Checks that JSON text is valid and needs no repair, without building a tree.
//!
//! The scan stops at the first value that is invalid, needs repair or is hard to check in one pass. That does not
//! reject the input: the slower walk then decides. So the scan must be correct only when it accepts.

use std::collections::HashSet;
use std::fmt;
use std::hash::BuildHasher;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::Types;
use super::number::Number;
use super::rules::{ObjectRule, Rule, RuleId, Rules};
use super::syntax::RESERVED_PREFIX;

pub fn is_clean(rules: &Rules, text: &str, max_depth: usize) -> bool {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let scan = Scan { rules, rule: rules.root, depth_left: max_depth };
    scan.deserialize(&mut deserializer).and_then(|()| deserializer.end()).is_ok()
}

#[derive(Clone, Copy)]
struct Scan<'a> {
    rules: &'a Rules,
    rule: RuleId,
    depth_left: usize,
}

fn require<E: de::Error>(holds: bool) -> Result<(), E> {
    if holds { Ok(()) } else { Err(E::custom("")) }
}

impl<'a> Scan<'a> {
    /// The one rule that applies to a value of this type. A union is followed if the type alone picks its branch, as
    /// it does in an `Option`.
    fn rule_for<E: de::Error>(self, types: Types) -> Result<&'a Rule, E> {
        let mut rule = &self.rules[self.rule];
        for _ in 0..8 {
            require(
                rule.types.has(types) && rule.all_of.is_empty() && rule.not.is_none() && rule.conditions.is_empty(),
            )?;
            require(rule.values.is_none() || types == Types::STRING)?;
            let [union] = &rule.unions[..] else {
                return require(rule.unions.is_empty()).map(|()| rule);
            };
            let mut fitting = union.branches.iter().map(|&id| &self.rules[id]).filter(|branch| branch.types.has(types));
            match (fitting.next(), fitting.next()) {
                (Some(only), None) if rule.has_only_unions => rule = only,
                _ => break,
            }
        }
        Err(E::custom(""))
    }

    /// Whether every string is valid here, and nothing else is.
    fn is_any_text(self) -> bool {
        self.rules[self.rule].types == Types::STRING
            && self
                .rule_for::<de::value::Error>(Types::STRING)
                .is_ok_and(|it| it.values.is_none() && it.text.allows_any())
    }

    fn integer<E: de::Error>(self, number: Number) -> Result<(), E> {
        require(self.rule_for(Types::INTEGER)?.number.check(number).is_ok())
    }

    fn inner(self, rule: Option<RuleId>) -> Self {
        Self { rule: rule.unwrap_or(Rules::ANY), depth_left: self.depth_left - 1, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.rule_for(Types::NULL).map(drop)
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.rule_for(Types::BOOLEAN).map(drop)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.integer(Number::signed(value.into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.integer(Number::Whole(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        // Leave two cases to the walk: a large float may be a rounded integer, and in a union, a whole float may match
        // an integer branch.
        require(value.abs() < 9e15 && (value.fract() != 0.0 || self.rules[self.rule].unions.is_empty()))?;
        let rule = self.rule_for(Types::FRACTION)?;
        require(!rule.is_decimal && rule.number.check(Number::Float(value)).is_ok())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let rule = self.rule_for(Types::STRING)?;
        require(rule.values.as_ref().is_none_or(|values| values.iter().any(|value| value == text)))?;
        require(rule.text.check(text).is_ok())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let array = &self.rule_for(Types::ARRAY)?.array;
        require(self.depth_left > 0 && !array.unique && array.contains.is_none())?;
        let mut count = 0;
        if array.prefix.is_empty() && self.inner(array.items).is_any_text() {
            while access.next_element::<AnyText>()?.is_some() {
                count += 1;
            }
        } else {
            while access.next_element_seed(self.inner(array.prefix.get(count).copied().or(array.items)))?.is_some() {
                count += 1;
            }
        }
        require(array.count.check(count, "").is_ok())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let object = &self.rule_for(Types::OBJECT)?.object;
        let ObjectRule { properties, required, patterns, names, dependent, .. } = object;
        require(self.depth_left > 0 && properties.len() <= 128)?;
        require(patterns.is_empty() && names.is_none() && dependent.is_empty())?;
        let (mut seen, mut others, mut required_seen) = (0u128, None::<HashSet<u64>>, 0);
        while let Some(key) = access.next_key::<&str>()? {
            require(!key.starts_with(RESERVED_PREFIX))?;
            let rule = match object.position(key) {
                Some(index) => {
                    require(seen & (1 << index) == 0)?;
                    seen |= 1 << index;
                    required_seen += usize::from(required.iter().any(|name| name == key));
                    Some(properties[index].1)
                }
                None => {
                    let others = others.get_or_insert_default();
                    require(others.insert(others.hasher().hash_one(key)))?;
                    object.additional.or(object.unevaluated)
                }
            };
            access.next_value_seed(self.inner(rule))?;
        }
        let count = seen.count_ones() as usize + others.map_or(0, |others| others.len());
        require(required_seen == required.len() && object.count.check(count, "").is_ok())
    }
}

/// An item of a list of strings. Such lists are the bulk of many large inputs, and need no rule for each item.
struct AnyText;

impl<'de> de::Deserialize<'de> for AnyText {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self)
    }
}

impl Visitor<'_> for AnyText {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }
}
