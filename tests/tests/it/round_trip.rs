//! Generated values of every shape, through every surface.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use onefold::testing::Client;
use onefold::{Code, Error, Surface};
use onefold_tests::generator::{Generated, echoes, generate};
use serde_json::{Value, json};

const SURFACES: [Surface; 4] = [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli];
const VALUES_PER_SHAPE: usize = 20;

/// Returns how many calls were made. A path or a query string cannot hold every value.
fn each_value(seed: u64, mut test: impl FnMut(&Client, &str, Generated, &mut Rng) -> Vec<Option<String>>) -> usize {
    let listed = crate::process::test_app("shapes").args(["capabilities", "--json"]).output().unwrap();
    let listing: Value = serde_json::from_slice(&listed.stdout).unwrap();
    let (client, mut rng, mut verdicts) = (onefold_tests::shapes::app().client(), Rng::with_seed(seed), Vec::new());
    for (id, _, schema) in echoes(&listing).flat_map(|echo| [echo; VALUES_PER_SHAPE]) {
        verdicts.extend(test(&client, id, generate(id, schema, &mut rng), &mut rng));
    }
    let faults: Vec<_> = verdicts.iter().flatten().map(String::as_str).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    verdicts.len()
}

/// Returns `None` if a path or a query string has no way to say the input.
pub fn send(client: &Client, surface: Surface, id: &str, input: &Value) -> Option<Result<Value, Error>> {
    let panic = match catch_unwind(AssertUnwindSafe(|| client.call(surface, id, input))) {
        Ok(outcome) => return Some(outcome),
        Err(panic) => panic,
    };
    let message: &String = panic.downcast_ref().unwrap();
    let is_unwritable = message.contains("no way to say") || message.contains("the path needs it");
    assert!(surface == Surface::Http && is_unwritable, "{message}");
    None
}

/// The output may have more members, such as defaults. A set may come back in another order.
fn is_within(input: &Value, output: &Value, is_set: bool) -> bool {
    match (input, output) {
        (Value::Object(members), _) => members.iter().all(|(key, value)| {
            output.get(key).is_some_and(|it| is_within(value, it, matches!(&**key, "sorted" | "hashed" | "marks")))
        }),
        (Value::Array(a), Value::Array(b)) if is_set => a.len() == b.len() && a.iter().all(|item| b.contains(item)),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_within(a, b, false))
        }
        _ if input.is_f64() => input.as_f64() == output.as_f64(),
        _ => input == output,
    }
}

/// Two shapes rename or skip a field on purpose.
fn as_returned(id: &str, mut input: Value) -> Value {
    let members = input.as_object_mut().unwrap();
    match id {
        "shapes.renamed" => {
            members.shift_remove("in").and_then(|way| members.insert("out".into(), way)).map_or((), drop)
        }
        "shapes.skipped" => members.retain(|key, value| key != "secret" && !value.is_null()),
        _ => {}
    }
    input
}

#[test]
fn a_value_comes_back_unchanged_on_every_surface() {
    let calls = each_value(1, |client, id, Generated { input, .. }, _| {
        let expected = as_returned(id, input.clone());
        let verdict = |surface| match send(client, surface, id, &input)? {
            Ok(output) if is_within(&expected, &output, false) => Some(None),
            outcome => Some(Some(format!("{id} on {surface}: {input} gave {outcome:?}"))),
        };
        SURFACES.into_iter().filter_map(verdict).collect()
    });
    assert!(calls > 5000, "only {calls} calls");
}

/// A path as an error writes it.
fn path_in(input: &Value, pointer: &str) -> String {
    let (mut path, mut value) = (String::new(), input);
    for token in pointer.split('/').skip(1) {
        let key = token.replace("~1", "/").replace("~0", "~");
        path += &match value {
            Value::Array(_) => format!("[{key}]"),
            _ if !key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c)) => format!("[{}]", json!(key)),
            _ => format!(".{key}"),
        };
        value = value.pointer(&format!("/{token}")).unwrap();
    }
    path.trim_start_matches('.').into()
}

#[test]
fn an_error_names_the_one_bad_leaf_on_every_surface() {
    let calls = each_value(2, |client, id, Generated { mut input, leaves }, rng| {
        let Some(leaf) = rng.choice(leaves) else { return Vec::new() };
        // Where there is only text, any text is valid for a field that some variant has as a string.
        let takes_any_text =
            leaf.pointer.starts_with("/key") || (leaf.pointer == "/radius" && input["type"] == "label");
        let surfaces = &SURFACES[..if takes_any_text { 2 } else { 4 }];
        let path = path_in(&input, &leaf.pointer);
        *input.pointer_mut(&leaf.pointer).unwrap() = leaf.wrong;
        let names_it = |error: &Error| {
            let problems = error.data().and_then(|data| data["problems"].as_array());
            error.code() == Code::InvalidInput && problems.is_some_and(|all| all.len() == 1 && all[0]["path"] == path)
        };
        let verdict = |surface| match send(client, surface, id, &input)? {
            Err(error) if names_it(&error) => Some(None),
            outcome => Some(Some(format!("{id} on {surface}: `{path}` of {input} gave {outcome:?}"))),
        };
        surfaces.iter().copied().filter_map(verdict).collect()
    });
    assert!(calls > 4000, "only {calls} calls");
}
