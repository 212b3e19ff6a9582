//! Ways to take an input and to return an output.

use std::collections::BTreeMap;

use onefold::{Case, Cases, Code, Cursor, Error, Page, capability};
use serde_json::{Value, json};

types! {
    struct Patch { title: Option<String>, #[serde(default)] done: bool }
    struct Plan { id: u32, title: Option<String>, done: bool }
    #[serde(tag = "op", rename_all = "snake_case")]
    enum Change { Rename { to: String }, Close }
    struct Nothing;
    struct Pair { left: i32, right: i32 }
    struct Listing { #[schemars(range(min = 1, max = 10))] limit: Option<usize>, cursor: Option<Cursor> }
}

fn one(input: Value, output: Value) -> Vec<Case> {
    vec![Case::new("example", input).returns(output)]
}

/// Parameters as fields.
#[capability(mcp, http = "GET /parameters/{id}", cli = "parameters <id> [labels]...", cases = parameters_cases)]
async fn parameters(
    /// Which one.
    id: i32,
    /// What to call it.
    labels: Vec<String>,
    /// What kind.
    r#type: Option<String>,
) -> (i32, Vec<String>, Option<String>) {
    (id, labels, r#type)
}

fn parameters_cases() -> Vec<Case> {
    vec![
        Case::new("least", json!({ "id": -1, "labels": [] })).returns(json!([-1, [], null])),
        Case::new("most", json!({ "id": 1, "labels": ["a", "-b"], "type": "c" })).returns(json!([1, ["a", "-b"], "c"])),
        Case::new("no-id", json!({ "labels": [] })).fails(Code::InvalidInput),
    ]
}

/// A parameter beside an `input`.
#[capability(mcp, http = "PUT /plans/{id}", cli, idempotent, cases = update_cases)]
fn update(id: u32, input: Patch) -> Plan {
    Plan { id, title: input.title, done: input.done }
}

fn update_cases() -> Vec<Case> {
    one(json!({ "id": 1, "title": "a" }), json!({ "id": 1, "title": "a", "done": false }))
}

/// A parameter beside an `input` that is an enum.
#[capability(mcp, http = "POST /plans/{id}/changes", cli, status = 201, cases = change_cases)]
fn change(id: u32, input: Change) -> (u32, Change) {
    (id, input)
}

fn change_cases() -> Vec<Case> {
    one(json!({ "id": 1, "op": "rename", "to": "b" }), json!([1, { "op": "rename", "to": "b" }]))
}

/// No output.
#[capability(mcp, http = "DELETE /plans/{id}", cli, cases = remove_cases)]
fn remove(id: u32) -> Result<(), Error> {
    if id == 0 {
        Err(Error::not_found("there is no plan 0").with_reason("no_plan").with_data(json!({ "id": id })))
    } else {
        Ok(())
    }
}

fn remove_cases() -> Vec<Case> {
    vec![Case::new("known", json!({ "id": 1 })), Case::new("unknown", json!({ "id": 0 })).fails(Code::NotFound)]
}

/// A destructured input, with the cases of its type.
#[capability(mcp, http = "GET /sum", cli, inline, render = sentence)]
fn sum(Pair { left, right }: Pair) -> i64 {
    i64::from(left) + i64::from(right)
}

fn sentence(sum: &i64) -> String {
    format!("The sum is {sum}.")
}

impl Cases for Pair {
    fn cases() -> Vec<Case> {
        vec![Case::new("negative", Self { left: -2, right: 1 }).returns(-1)]
    }
}

/// An `input` that is not an object.
#[capability(mcp, http = "POST /reverse", cli, cases = reverse_cases)]
fn reverse(mut input: Vec<u8>) -> Vec<u8> {
    input.reverse();
    input
}

fn reverse_cases() -> Vec<Case> {
    one(json!({ "input": [1, 2] }), json!([2, 1]))
}

/// No input, and a borrowed output.
#[capability(mcp, http = "GET /version", cli)]
fn version() -> &'static str {
    "1.0"
}

/// A unit struct in and out.
#[capability(mcp, http = "GET /nothing", cli)]
fn nothing(_input: Nothing) -> Nothing {
    Nothing
}

type Fallible<T> = Result<T, Error>;

/// An optional output, through an alias of `Result`.
#[capability(mcp, http = "GET /first-letter", cli, cases = first_letter_cases)]
fn first_letter(text: String) -> Fallible<Option<char>> {
    Ok(text.chars().next())
}

fn first_letter_cases() -> Vec<Case> {
    vec![
        Case::new("some", json!({ "text": "ab" })).returns("a"),
        Case::new("none", json!({ "text": "" })).returns(Value::Null),
    ]
}

/// The rest of a path, and a map as the output.
#[capability(mcp, http = "GET /files/{*path}", cli, cases = segments_cases)]
fn segments(path: String) -> anyhow::Result<BTreeMap<usize, String>> {
    Ok(path.split('/').map(String::from).enumerate().collect())
}

fn segments_cases() -> Vec<Case> {
    one(json!({ "path": "a/b c" }), json!({ "0": "a", "1": "b c" }))
}

/// Any JSON as the output.
#[capability(mcp, http = "POST /pass", cli, cases = pass_cases)]
fn pass(value: Value) -> Value {
    value
}

fn pass_cases() -> Vec<Case> {
    let case = |(name, value): (&str, Value)| Case::new(name, json!({ "value": value })).returns(value);
    [("object", json!({ "result": 1 })), ("list", json!([1])), ("null", Value::Null)].map(case).into()
}

/// A page of a list.
#[capability(mcp, http = "GET /numbers", cli)]
fn numbers(input: Listing) -> Result<Page<u8>, Error> {
    Page::of(1..=25, input.cursor.as_ref(), input.limit.unwrap_or(10))
}
