//! Makes valid inputs from a schema, each with the places where one wrong value would spoil it.

use fastrand::Rng;
use serde_json::{Map, Value, json};

#[derive(Debug)]
pub struct Generated {
    pub input: Value,
    pub leaves: Vec<Leaf>,
}

#[derive(Debug)]
pub struct Leaf {
    /// As a JSON pointer.
    pub pointer: String,
    pub wrong: Value,
}

const TEXTS: &[&str] = &[
    "",
    "a",
    "007",
    "true",
    "null",
    "-x",
    "--json",
    "- item",
    "a b+c&d=%20#",
    "\"",
    "{\"a\":1}",
    "two\nlines",
    "日本/語",
    "🙂",
];
const DECIMALS: &[&str] = &["0", "1.10", "-0.001", "12345678901234567.89", "79228162514264337593543950335"];

/// Valid strings by their format or pattern, as their types write them. Some are stricter validators' stumbling blocks.
fn strings(kind: &str, is_time_crate: bool) -> &'static [&'static str] {
    match kind {
        "uuid" => &["67e55044-10b1-426f-9247-bb680e5fe0c8", "00000000-0000-0000-0000-000000000000"],
        "date" => &["2030-01-31", "0001-01-01", "2024-02-29"],
        "date-time" if is_time_crate => &["2030-01-31T09:30:00+02:00", "1969-12-31T23:59:59.5Z"],
        "date-time" => &["2030-01-31T09:30:00Z", "1969-12-31T23:59:59.123456789Z"],
        "partial-date-time" => &["2030-01-31T09:30:00", "+10000-01-01T00:00:00"],
        "partial-time" => &["09:30:00", "23:59:60"],
        "duration" => &["PT1H30M", "PT0.5S", "-PT1S"],
        "uri" => &["https://example.com/", "https://example.com/a|b?q={x}", "mailto:ada@example.com"],
        "email" => &["ada@example.com", "ada@localhost", "åsa@example.com"],
        "ip" => &["::1", "192.0.2.1"],
        "ipv4" => &["127.0.0.1"],
        r"^[a-z]+\d*$" => &["a", "abc12"],
        r"^\d{3}\-\d{4}$" => &["555-0100"],
        r"(?i)^[a-z]+$" => &["aB", "\u{212a}"],
        "x" => &["x", "axe"],
        decimal if decimal.starts_with(r"^-?\d+(\.") => DECIMALS,
        other => panic!("the generator has no strings for `{other}`"),
    }
}

/// `id` names the capability, for the few types that take less than their schemas say.
pub fn generate(id: &str, schema: &Value, rng: &mut Rng) -> Generated {
    let mut generator = Generator { id, root: schema, rng, leaves: Vec::new() };
    let input = generator.value(schema, "");
    Generated { input, leaves: generator.leaves }
}

struct Generator<'a> {
    id: &'a str,
    root: &'a Value,
    rng: &'a mut Rng,
    leaves: Vec<Leaf>,
}

impl Generator<'_> {
    fn value(&mut self, schema: &Value, pointer: &str) -> Value {
        let mut parts = Vec::new();
        if let Some(reference) = schema["$ref"].as_str() {
            parts.push(self.value(self.root.pointer(&reference[1..]).unwrap(), pointer));
        }
        parts.extend(schema["allOf"].as_array().into_iter().flatten().map(|part| self.value(part, pointer)));
        for branches in ["oneOf", "anyOf"].iter().filter_map(|union| schema[union].as_array()) {
            // A type that holds itself ends in its null, or else in its first variant.
            let last = branches.iter().find(|branch| branch["type"] == "null").unwrap_or(&branches[0]);
            let branch = if is_deep(pointer) { last } else { self.rng.choice(branches).unwrap() };
            let is_absent = *branch == json!({}) && schema.get("properties").is_some();
            parts.extend((!is_absent).then(|| self.value(branch, pointer)));
        }
        if parts.is_empty() || schema.get("properties").is_some() {
            parts.insert(0, self.own(schema, pointer));
        }
        let merged = |mut whole: Value, part: Value| {
            whole.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
            whole
        };
        parts.into_iter().reduce(merged).unwrap()
    }

    fn own(&mut self, schema: &Value, pointer: &str) -> Value {
        let types = schema["type"].as_array().cloned().unwrap_or_else(|| vec![schema["type"].clone()]);
        let listed = schema.get("const").or_else(|| self.rng.choice(schema["enum"].as_array()?));
        let (value, wrong) = match self.rng.choice(&types).unwrap().as_str() {
            _ if let Some(value) = listed => (value.clone(), json!("no such word")),
            None => return self.rng.choice([json!(1.5), json!("7"), json!([null]), json!({ "a": {} })]).unwrap(),
            Some("null") => return Value::Null,
            Some("array") => return self.array(schema, pointer),
            Some("object") => return self.object(schema, pointer),
            Some("boolean") => (self.rng.bool().into(), json!("maybe")),
            Some("integer") => (self.integer(schema, pointer), json!(0.5)),
            Some("number") if schema.get("pattern").is_none() => (self.float(schema), json!("much")),
            Some(_) => self.string(schema, pointer),
        };
        self.leaves.push(Leaf { pointer: pointer.into(), wrong });
        value
    }

    fn string(&mut self, schema: &Value, pointer: &str) -> (Value, Value) {
        let length = ["minLength", "maxLength"].map(|end| schema[end].as_u64());
        let fits =
            |text: &&str| (length[0].unwrap_or(0)..=length[1].unwrap_or(99)).contains(&(text.chars().count() as u64));
        let (texts, wrong) = match schema["format"].as_str().or(schema["pattern"].as_str()) {
            _ if pointer.ends_with("/big") => (&["0", "18446744073709551615"][..], json!("1?")),
            Some(kind) => (strings(kind, self.id.ends_with("time_times")), json!("1?")),
            None => (TEXTS, json!({ "a": [] })),
        };
        (self.rng.choice(texts.iter().copied().filter(fits).collect::<Vec<_>>()).unwrap().into(), wrong)
    }

    fn integer(&mut self, schema: &Value, pointer: &str) -> Value {
        let format = schema["format"].as_str().unwrap_or("int32");
        let bits = format.trim_start_matches(char::is_alphabetic).parse().unwrap_or(64).min(64);
        let (least, most): (i128, i128) =
            if format.starts_with('u') { (0, (1 << bits) - 1) } else { (-1 << (bits - 1), (1 << (bits - 1)) - 1) };
        let bound = |keyword: &str| schema[keyword].as_i64().map(i128::from);
        let least = bound("exclusiveMinimum").map(|it| it + 1).or(bound("minimum")).unwrap_or(least);
        let most = if pointer.ends_with("/nanos") { 999_999_999 } else { bound("maximum").unwrap_or(most) };
        let step = if pointer.ends_with("/even") { 2 } else { bound("multipleOf").unwrap_or(1) };
        loop {
            let between = self.rng.i128(least..=most);
            let number = self.rng.choice([least, most, between, 1, 10]).unwrap();
            if (least..=most).contains(&number) && number % step == 0 && schema["not"]["const"] != json!(number) {
                return json!(number);
            }
        }
    }

    fn float(&mut self, schema: &Value) -> Value {
        let wide = [1e300, 0.1 + 0.2, -2.2250738585072014e-308].into_iter().filter(|_| schema["format"] != "float");
        let range = schema["minimum"].as_f64().unwrap_or(f64::MIN)..=schema["maximum"].as_f64().unwrap_or(f64::MAX);
        let all = [0.1, 0.7, -0.5, -1e-9, 3.0].into_iter().chain(wide).filter(|float| range.contains(float));
        self.rng.choice(all.collect::<Vec<_>>()).into()
    }

    fn array(&mut self, schema: &Value, pointer: &str) -> Value {
        let [least, most] = ["minItems", "maxItems"].map(|end| schema[end].as_u64().map(|count| count as usize));
        let most = most.unwrap_or(if is_deep(pointer) { 0 } else { 3 });
        let mut items = Vec::new();
        for _ in 0..self.rng.usize(least.unwrap_or(0)..=most) {
            let (known, at) = (self.leaves.len(), items.len());
            let item =
                self.value(schema["prefixItems"].get(at).unwrap_or(&schema["items"]), &format!("{pointer}/{at}"));
            if schema["uniqueItems"] == true && items.contains(&item) {
                self.leaves.truncate(known);
            } else {
                items.push(item);
            }
        }
        items.into()
    }

    fn object(&mut self, schema: &Value, pointer: &str) -> Value {
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let mut members: Vec<(&str, &Value)> = Vec::new();
        // A flattened `Option` needs all of its members or none.
        let (is_whole, has_part) = (schema["properties"].get("by").is_some(), self.rng.bool());
        for (name, member) in schema["properties"].as_object().into_iter().flatten() {
            let is_given = if is_whole { has_part } else { self.rng.bool() && !is_deep(pointer) };
            members.extend((is_required(name) || is_given).then_some((&**name, member)));
        }
        let by_number = schema["patternProperties"].as_object().and_then(|all| all.values().next());
        let by_name = schema.get("additionalProperties").filter(|values| **values != false);
        let keyed = [("7", by_number), ("200", by_number), ("k", by_name), ("a b", by_name)];
        members.extend(keyed.into_iter().filter_map(|(key, values)| Some((key, values.filter(|_| self.rng.bool())?))));
        let member = |(name, schema): (&str, &Value)| {
            (name.to_owned(), self.value(schema, &format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))))
        };
        members.into_iter().map(member).collect::<Map<_, _>>().into()
    }
}

fn is_deep(pointer: &str) -> bool {
    pointer.matches('/').count() > 4
}

/// The shapes that give their input back, each with its id, its tool and its input schema.
pub fn echoes(listing: &Value) -> impl Iterator<Item = (&str, &str, &Value)> {
    let is_echo = |capability: &&Value| capability["cases"][0]["name"] == "example-1";
    listing.as_array().unwrap().iter().filter(is_echo).map(|capability| {
        (
            capability["id"].as_str().unwrap(),
            capability["surfaces"]["mcp"].as_str().unwrap(),
            &capability["input_schema"],
        )
    })
}

/// Reads what `capabilities --json` prints, and returns calls for a real client as `[tool, arguments]`.
pub fn tool_calls(listing: &Value) -> Value {
    let mut rng = Rng::with_seed(20_251_125);
    let calls = echoes(listing).flat_map(|echo| [echo; 8]);
    calls.map(|(id, tool, schema)| json!([tool, generate(id, schema, &mut rng).input])).collect()
}
