//! A property test: after a compatible change, the real decoder still accepts every input that it accepted before.

use std::cell::RefCell;

use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::contract::compare::compare;
use crate::contract::pair::Effect;
use crate::contract::snapshot::without_prose;
use crate::schema::{Decoder, Exact, Parameter, RawInput};

const NAMES: [&str; 4] = ["a", "b", "c", "7"];
const WORDS: [&str; 5] = ["", "x", "y", "xy", "a@b.c"];

thread_local! {
    /// The definitions `Root` and `Other`. A parameter's schema is a function pointer, so it cannot capture them.
    static DEFINITIONS: RefCell<Map<String, Value>> = RefCell::default();
}

/// A generator that reads its choices from a list, so that changing a few of them gives a similar schema.
struct Tape<'a>(std::iter::Cycle<std::slice::Iter<'a, usize>>);

impl Tape<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0.next().unwrap() % count
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn maybe(&mut self, schema: &mut Value, keyword: &str, options: &[Value]) {
        let (wanted, value) = (self.below(3) == 0, self.pick(options));
        if wanted {
            schema[keyword] = value;
        }
    }

    fn schema(&mut self, depth: usize) -> Value {
        let counts = [json!(0), json!(1), json!(2), json!(3)];
        let (mut schema, keywords): (_, &[&str]) = match self.below(if depth == 0 { 6 } else { 14 }) {
            0 => (json!({ "type": self.pick(&["integer", "number"]) }), &["minimum", "exclusiveMaximum"]),
            1 => (json!({ "type": "integer", "format": self.pick(&["uint8", "int8", "int64"]) }), &["maximum"]),
            2 => (
                json!({ "type": self.pick(&[json!("string"), json!(["string", "null"])]) }),
                &["minLength", "maxLength"],
            ),
            3 => (json!({ "enum": WORDS[self.below(2)..2 + self.below(4)] }), &[]),
            4 => (
                self.pick(&[
                    json!({}),
                    json!({ "type": "boolean" }),
                    json!({ "const": 2 }),
                    json!({ "multipleOf": 2 }),
                ]),
                &[],
            ),
            5 => (json!({ "type": "array", "items": { "$ref": self.pick(&["#/$defs/Root", "#/$defs/Other"]) } }), &[]),
            6 => {
                let list =
                    json!({ "type": "array", "items": self.schema(depth - 1), "uniqueItems": self.below(3) == 0 });
                (list, &["minItems", "maxItems"])
            }
            7 => (json!({ "type": "array", "prefixItems": [self.schema(0), self.schema(0)] }), &["maxItems"]),
            8 => (json!({ "type": "object", "additionalProperties": self.schema(depth - 1) }), &["maxProperties"]),
            9 => {
                let branches: Vec<_> = (0..2 + self.below(2)).map(|_| self.schema(depth - 1)).collect();
                (json!({ self.pick(&["anyOf", "oneOf"]): branches }), &[])
            }
            10 => (json!({ "anyOf": [self.object(0), self.object(0)] }), &[]),
            11 => (json!({ "oneOf": self.variants(depth - 1) }), &[]),
            12 => (json!({ "type": "string", "not": self.schema(0) }), &[]),
            _ => (self.object(depth - 1), &[]),
        };
        keywords.iter().for_each(|keyword| self.maybe(&mut schema, keyword, &counts));
        if schema["type"] == "string" {
            self.maybe(&mut schema, "pattern", &[json!("^x"), json!("y$")]);
        }
        schema
    }

    fn object(&mut self, depth: usize) -> Value {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for name in NAMES {
            let (presence, schema) = (self.below(4), self.schema(depth));
            properties.extend((presence < 2).then(|| (name.into(), schema)));
            required.extend((presence == 0).then_some(name));
        }
        json!({ "type": "object", "properties": properties, "required": required })
    }

    fn variants(&mut self, depth: usize) -> Vec<Value> {
        let variant = |tape: &mut Self, tag| {
            let mut variant = tape.object(depth);
            variant["properties"]["tag"] = json!({ "const": tag });
            variant["required"].as_array_mut().unwrap().push("tag".into());
            variant
        };
        WORDS[1..2 + self.below(3)].iter().map(|tag| variant(self, tag)).collect()
    }

    /// Generates a value that has the shape of a schema, and is often valid.
    fn value(&mut self, exact: &Exact, schema: &Value, depth: usize) -> Value {
        let schema = exact.target(schema).unwrap_or(schema);
        let listed = schema["enum"].as_array().cloned().or(schema.get("const").map(|value| vec![value.clone()]));
        if let Some(values) = listed {
            return self.pick(&values);
        }
        if let Some(branches) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let branch = self.pick(branches);
            return self.value(exact, &branch, depth);
        }
        let any = self.pick(&["null", "boolean", "number", "string", "array", "object"]);
        match schema["type"].as_str().unwrap_or(any) {
            "boolean" => (self.below(2) == 0).into(),
            "integer" => self.pick(&[-200, -1, 0, 1, 2, 3, 4, 200, 300]).into(),
            "number" => self.pick(&[json!(-1), json!(0.5), json!(1), json!(2), json!(2.5)]),
            "string" => self.pick(&WORDS).into(),
            "array" if depth > 0 => {
                let item = |at: usize| schema["prefixItems"].get(at).unwrap_or(&schema["items"]);
                (0..self.below(4)).map(|at| self.value(exact, item(at), depth - 1)).collect()
            }
            "object" if depth > 0 => {
                let mut members = Map::new();
                for name in NAMES.into_iter().chain(["tag"]) {
                    let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
                    let others = Some(&schema["additionalProperties"]).filter(|others| others.is_object());
                    if let Some(member) =
                        schema["properties"].get(name).or(others).filter(|_| is_required || self.below(2) == 0)
                    {
                        members.insert(name.into(), self.value(exact, member, depth - 1));
                    }
                }
                members.into()
            }
            "array" => json!([]),
            _ => Value::Null,
        }
    }
}

fn decoder(choices: &[usize]) -> Decoder {
    let (first, second) = choices.split_at(choices.len() / 2);
    let [root, other] = [first, second].map(|half| Tape(half.iter().cycle()).object(2));
    DEFINITIONS.set([("Root".into(), root), ("Other".into(), other)].into_iter().collect());
    let schema = |generator: &mut SchemaGenerator| {
        *generator.definitions_mut() = DEFINITIONS.take();
        Schema::new_ref("#/$defs/Root".into())
    };
    Decoder::new(&[Parameter { is_patch: false, name: "input", docs: &[], spread: true, schema, probe: |_| Ok(()) }])
        .unwrap()
}

#[test]
fn a_compatible_change_refuses_no_input_that_was_valid() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut random = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize
    };
    let (mut compatible, mut valid) = (0, 0);
    for _ in 0..600 {
        let before: Vec<_> = (0..200).map(|_| random()).collect();
        let mut after = before.clone();
        for _ in 0..1 + random() % 3 {
            after[random() % 40] = random();
        }
        let [old, new] = [&before, &after].map(|choices| decoder(choices));
        let schemas = [&old, &new].map(|decoder| without_prose(&decoder.schema, &[]));
        let [was, is] = schemas.clone().map(Exact::from_standalone);
        if schemas[0] == schemas[1] || compare(&was, &is).iter().any(|found| found.effect.includes(Effect::Narrows)) {
            continue;
        }
        compatible += 1;
        let choices: Vec<_> = (0..997).map(|_| random()).collect();
        let mut tape = Tape(choices.iter().cycle());
        for _ in 0..100 {
            let input = tape.value(&was, &was.root, 5).to_string();
            let [before, after] =
                [&old, &new].map(|decoder| decoder.decode(&RawInput::Strict(input.clone().into()), 32));
            valid += usize::from(before.is_ok());
            assert!(before.is_err() || after.is_ok(), "{input} fits {}\nbut not {}\n{after:?}", schemas[0], schemas[1]);
        }
    }
    assert!(compatible > 30 && valid > 1000, "too little was tried: {compatible} changes, {valid} inputs");
}
