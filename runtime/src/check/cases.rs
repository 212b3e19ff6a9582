//! Runs one capability's cases on each of its surfaces.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::CapabilityReport;
use crate::binding::HttpOutput;
use crate::model::{Case, Code, Error, Kind, MAX_DEPTH, Stability, Surface};
use crate::registry::Entry;
use crate::schema::{Json, Validator};
use crate::targets::Row;
use crate::testing::{CallResult, Harness};

/// Runs the cases. All `rows` belong to one capability, and the `direct` row comes first.
pub async fn run(rows: &[Row], harness: &mut Harness, checked: &mut CapabilityReport) -> Result<(), Error> {
    let (entry, mut names) = (&rows[0].entry, BTreeSet::new());
    let validator = Validator::new(&entry.shape().output);
    checked.warnings.extend(validator.as_ref().err().map(|cause| format!("outputs are not validated: {cause}")));
    let mut verified = BTreeSet::new();
    harness.refresh().await?;
    for case in &rows[0].cases {
        if case.take.is_some() && !entry.streams() {
            checked.failures.push(format!("case `{}`: `take` is for a capability that returns `Items`", case.name));
        }
        if !names.insert(&case.name) {
            checked.failures.push(format!("two cases are named `{}`; rename one", case.name));
            continue;
        }
        let carrying = rows.iter().filter(|row| row.cases.iter().any(|carried| carried.name == case.name));
        // `direct` runs first and last. A value that differs between those two runs, such as a time or a new id, is
        // ignored when the other surfaces are compared.
        let mut answers = Vec::new();
        for surface in carrying.map(|row| row.transport).chain([Surface::Direct]) {
            if entry.kind == Kind::Command || entry.cache.is_some() {
                harness.refresh().await?;
            }
            let outcome = harness.send(surface, entry, case, None).await.map_err(|error| error.to_string());
            match outcome.and_then(|outcome| judge(entry, case, outcome, validator.as_ref().ok())) {
                Ok(answer) => answers.push((surface, answer)),
                Err(problem) if surface == Surface::Direct => {
                    checked.failures.push(format!("case `{}`: {problem}", case.name));
                    answers.clear();
                    break;
                }
                Err(problem) => checked.failures.push(format!("case `{}` on {surface}: {problem}", case.name)),
            }
        }
        let [(_, first), between @ .., (_, last)] = &answers[..] else { continue };
        checked.runs += 1 + between.len();
        verified.extend(answers.iter().filter(|_| case.succeeds()).map(|(surface, _)| *surface));
        for (surface, answer) in between {
            if let Some(difference) = difference(first, last, answer, "") {
                checked
                    .failures
                    .push(format!("case `{}`: {surface} does not answer as direct does: {difference}", case.name));
            }
        }
    }
    let unverified: Vec<_> =
        rows.iter().map(|row| row.transport).filter(|surface| !verified.contains(surface)).collect();
    if entry.stability == Stability::BehaviorallyVerified && !unverified.is_empty() {
        let surfaces = unverified.iter().map(|surface| surface.as_str()).collect::<Vec<_>>().join(", ");
        checked.failures.push(format!("claims `behaviorally_verified`, and has no case that succeeds on {surfaces}"));
    }
    Ok(())
}

/// Checks an outcome against the case and the schema. Returns the part that must be equal on all surfaces.
fn judge(entry: &Entry, case: &Case, outcome: CallResult, validator: Option<&Validator>) -> Result<Value, String> {
    let json = match outcome {
        Ok(json) => json,
        Err(error) => {
            let is_quiet = case.take.is_some() && error.code() == Code::Timeout;
            let advice = "; give the fixture an item for it, or set `cases` to a function that returns no case";
            case.judge(Err(&error)).map_err(|problem| if is_quiet { problem + advice } else { problem })?;
            // A surface may hide an error's cause, or add its own advice on how to fix the input.
            let is_reworded = matches!(error.code(), Code::Internal | Code::InvalidInput | Code::InputRequired);
            return Ok(if is_reworded { json!({ "error": error.code() }) } else { json!({ "error": error }) });
        }
    };
    let exact = Json::parse(&json, MAX_DEPTH).map_err(|cause| format!("the output is unreadable: {cause}"))?;
    if let Some(problem) = validator.and_then(|validator| validator.problems(&exact).into_iter().next()) {
        let advice = "where `Serialize` is custom, say what it writes with `#[schemars(with = \"..\")]`";
        return Err(format!("the output does not fit its schema: {problem}; {advice}"));
    }
    let mut output: Value =
        serde_json::from_slice(&json).map_err(|cause| format!("the output is unreadable: {cause}"))?;
    case.judge(Ok(&output))?;
    Ok(match entry.shape().returns.http() {
        // A route sends only a file's media type and bytes, so only those can be the same on every surface.
        HttpOutput::File | HttpOutput::Download => {
            json!({ "output": [output["media_type"].take(), output["data"].take()] })
        }
        HttpOutput::Empty | HttpOutput::Json | HttpOutput::Items => json!({ "output": output }),
    })
}

/// Finds a place where `answer` differs from a value that both `direct` runs agree on.
fn difference(first: &Value, last: &Value, answer: &Value, path: &str) -> Option<String> {
    match (first, last, answer) {
        _ if answer == first || answer == last => None,
        (Value::Object(first), Value::Object(last), Value::Object(answer)) => {
            first.keys().chain(answer.keys()).find_map(|key| {
                let [first, last, answer] = [first, last, answer].map(|object| object.get(key).unwrap_or(&Value::Null));
                difference(first, last, answer, &format!("{path}.{key}"))
            })
        }
        (Value::Array(first), Value::Array(last), Value::Array(answer))
            if first.len() == last.len() && first.len() == answer.len() =>
        {
            // Ignore the order, because a `HashSet` is serialized in any order.
            let count = |list: &[Value], item| list.iter().filter(|other| *other == item).count();
            let is_shuffled = first.iter().all(|item| count(first, item) == count(answer, item));
            let differs = |at: usize| difference(&first[at], &last[at], &answer[at], &format!("{path}[{at}]"));
            if is_shuffled { None } else { (0..first.len()).find_map(differs) }
        }
        _ if first != last => None,
        _ => Some(format!("`{}` is {answer}, not {first}", path.trim_start_matches('.'))),
    }
}
