//! Sends generated inputs through every surface, and holds the verdicts against each other and against `jsonschema`.

use fastrand::Rng;
use onefold::testing::Client;
use onefold::{Code, Surface};
use serde_json::{Value, json};

const INPUTS_PER_CAPABILITY: usize = 40;

/// Their types or handlers refuse more than a schema can say: an odd number, a made-up cursor, a malformed address.
const STRICTER_THAN_THEIR_SCHEMA: &str = "adapted addresses audited chrono_times contact converted drafts duration event \
    ids jiff_times link maps maybe_event numbers owners ranking remove time_times";

/// How a change can be read differently by a surface that is lenient, or has only text.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Reading {
    SameEverywhere,
    Lenient,
}

fn somewhere_in<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = match &*value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    };
    if count == 0 || rng.u8(0..4) == 0 {
        return value;
    }
    let at = rng.usize(0..count);
    match value {
        Value::Array(items) => somewhere_in(&mut items[at], rng),
        other => somewhere_in(other.as_object_mut().unwrap().values_mut().nth(at).unwrap(), rng),
    }
}

fn mutate(input: &mut Value, rng: &mut Rng) -> Reading {
    let numbers = json!([
        0,
        1,
        -1,
        2,
        5,
        100,
        101,
        127,
        128,
        255,
        256,
        -129,
        65_536,
        4_294_967_296u64,
        i64::MIN,
        u64::MAX,
        0.5,
        3.0,
        1e39
    ]);
    let words = json!(["", "a", "ab", "x y", "loud", "dot", "Unit", "é/?#&=+%", "-x", "\"", "line\nbreak", "abcde"]);
    let others = json!([null, true, 7, "7", "true", "[]", [], [1], ["a"], {}, { "a": 1 }]);
    let pick = |list: &Value, rng: &mut Rng| rng.choice(list.as_array().unwrap()).unwrap().clone();
    let root = std::ptr::from_ref(input);
    let target = somewhere_in(input, rng);
    let is_root = std::ptr::eq(root, target);
    match (rng.u8(0..5), &mut *target) {
        (0, _) if !is_root => {
            *target = pick(&others, rng);
            return Reading::Lenient;
        }
        (_, Value::Number(_)) => *target = pick(&numbers, rng),
        (_, Value::String(_)) => *target = pick(&words, rng),
        (_, Value::Bool(on)) => *on = !*on,
        (1 | 2, Value::Array(items)) => drop(items.pop()),
        (_, Value::Array(items)) => items.extend(items.last().cloned()),
        (1 | 2, Value::Object(members)) if !members.is_empty() => {
            let key = rng.choice(members.keys()).unwrap().clone();
            // A flag or a query has no other way to say `false`, `[]` or a required null.
            if matches!(members.shift_remove(&key), Some(Value::Bool(_) | Value::Array(_) | Value::Null))
                || key == "extra"
                || key == "value"
            {
                return Reading::Lenient;
            }
        }
        (_, Value::Object(members)) => drop(members.insert("zzz".into(), json!("z"))),
        (_, Value::Null) => {}
    }
    // The empty string is one way to say "not set".
    if *target == "" { Reading::Lenient } else { Reading::SameEverywhere }
}

/// schemars gives a number's range as a format, which `jsonschema` does not know.
fn with_ranges(schema: &mut Value) {
    let range = match schema["format"].as_str() {
        Some("int32") => Some(json!([i32::MIN, i32::MAX])),
        Some("uint32") => Some(json!([0, u32::MAX])),
        Some("int64" | "int") => Some(json!([i64::MIN, i64::MAX])),
        Some("uint64" | "uint") => Some(json!([0, u64::MAX])),
        Some("int128" | "uint128") => Some(json!([-1.7e38, 1.7e38])),
        Some("float") => Some(json!([f32::MIN, f32::MAX])),
        _ => None,
    };
    match schema {
        Value::Object(members) => members.values_mut().for_each(with_ranges),
        Value::Array(items) => items.iter_mut().for_each(with_ranges),
        _ => {}
    }
    if let Some(range) = range {
        schema["allOf"] = json!([{ "minimum": range[0], "maximum": range[1] }]);
    }
}

fn send(client: &Client, surface: Surface, id: &str, input: &Value) -> Option<Result<Value, Code>> {
    crate::round_trip::send(client, surface, id, input).map(|outcome| outcome.map_err(|error| error.code()))
}

/// A `HashSet` comes back in any order.
fn settled(outcome: Result<Value, Code>) -> Result<Value, Code> {
    outcome.map(|mut output| {
        output
            .get_mut("hashed")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|set| set.sort_by_key(Value::to_string));
        output
    })
}

#[test]
fn every_surface_agrees_with_the_others_and_with_jsonschema() {
    let listed = crate::process::test_app("shapes").args(["capabilities", "--json"]).output().unwrap();
    let (client, mut rng) = (onefold_tests::shapes::app().client(), Rng::with_seed(20_260_728));
    let (mut valid, mut invalid, mut disagreements) = (0, 0, Vec::new());
    for capability in serde_json::from_slice::<Vec<Value>>(&listed.stdout).unwrap() {
        let (id, mut schema) = (capability["id"].as_str().unwrap(), capability["input_schema"].clone());
        with_ranges(&mut schema);
        let [input_schema, output_schema] =
            [&schema, &capability["output_schema"]].map(|it| jsonschema::draft202012::new(it).unwrap());
        let is_stricter = STRICTER_THAN_THEIR_SCHEMA.split(' ').any(|name| id == format!("shapes.{name}"));
        for _ in 0..INPUTS_PER_CAPABILITY {
            let mut input = rng.choice(capability["cases"].as_array().unwrap()).unwrap()["input"].clone();
            let readings: Vec<_> = (0..rng.u8(1..3)).map(|_| mutate(&mut input, &mut rng)).collect();
            let direct = settled(send(&client, Surface::Direct, id, &input).unwrap());
            let fits = input_schema.is_valid(&input);
            *(if fits { &mut valid } else { &mut invalid }) += 1;
            let is_right = match &direct {
                Ok(output) => fits && output_schema.is_valid(output),
                Err(code) => (!fits && *code == Code::InvalidInput) || (fits && is_stricter),
            };
            if !is_right {
                disagreements.push(format!("{id} {input}: jsonschema says {fits}, and direct {direct:?}"));
            }
            for surface in [Surface::Mcp, Surface::Http, Surface::Cli] {
                let Some(outcome) = send(&client, surface, id, &input).map(settled) else { continue };
                // Where there is only text, a number that fits no variant is still a string.
                let is_text = surface != Surface::Mcp && outcome == Ok(json!({ "key": input["key"].to_string() }));
                let is_excused =
                    direct.is_err() && outcome.is_ok() && (is_text || readings.contains(&Reading::Lenient));
                if outcome != direct && !is_excused {
                    disagreements.push(format!("{id} {input}: direct says {direct:?}, and {surface} {outcome:?}"));
                }
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(valid > 500 && invalid > 500, "{valid} valid and {invalid} invalid inputs");
}
