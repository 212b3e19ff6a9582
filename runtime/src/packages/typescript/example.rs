//! A call of the client, as an example.

use serde_json::{Value, json};

use super::syntax::{MARGIN, key, literal, object};
use crate::model::File;
use crate::packages::api::{Answer, Api};
use crate::packages::example_call::{ExampleCall, ExampleServer};
use crate::packages::layout::Margin;
use crate::packages::member_names::MemberNames;

/// A whole module, for Node.
pub fn snippet(api: &Api, names: &MemberNames, call: &ExampleCall, server: &ExampleServer) -> String {
    let files =
        if call.method.answer == Answer::File { "import { writeFile } from \"node:fs/promises\";\n" } else { "" };
    let open = format!("const client = new Client({}", json!(server.url));
    let client = match server.needs_token {
        true => object(MARGIN.narrow(), &(open + ", "), ["token: process.env.TOKEN".into()].into_iter(), ");"),
        false => open + ");",
    };
    let (package, body) = (api.package().replace('_', "-"), statements(api, names, call));
    format!("{files}import {{ Client }} from \"{package}\";\n\n{client}\n{body}")
}

/// The lines that make the call with a `client`, and use its result.
pub fn statements(api: &Api, names: &MemberNames, call: &ExampleCall) -> String {
    let print = "for await (const item of items) {\n  console.log(item);\n";
    let (start, then) = match (call.method.answer, call.take) {
        (Answer::Value, _) => ("result = await", "console.log(result);".into()),
        (Answer::Stream, None) => ("items =", format!("{print}}}")),
        (Answer::Stream, Some(count)) => {
            ("items =", format!("let left = {count};\n{print}  if (--left <= 0) break;\n}}"))
        }
        (Answer::File, _) => ("file = await", r#"await writeFile("output", file.body);"#.into()),
        (Answer::Job, _) => ("job = await", "console.log(await job.wait());".into()),
    };
    let (margin, open) = (MARGIN.narrow(), format!("const {start} client.{}(", names.path(call.method)));
    let member = |(field, value): (&String, _)| format!("{}: {}", key(field), expression(call, field, value, margin));
    let input = |before, after| object(margin, before, call.input.iter().map(member), after);
    let statement = match &call.answers {
        None if api.takes_input(call.method) => input(&open, ");"),
        None => format!("{open});"),
        Some(answers) => {
            let options = expression(call, "", &json!({ "answers": answers }), margin);
            let arguments: Vec<_> =
                api.takes_input(call.method).then(|| input("", "")).into_iter().chain([options]).collect();
            margin.list(&open, &arguments, ");")
        }
    };
    format!("{statement}\n{then}")
}

fn expression(call: &ExampleCall, field: &str, value: &Value, outer: Margin) -> String {
    let margin = outer.deeper(1);
    let inner = |value| expression(call, field, value, margin);
    match (call.file(field, value), value) {
        (Some(file), _) => upload(&file, margin),
        (_, Value::Array(items)) => margin.list("[", &items.iter().map(inner).collect::<Vec<_>>(), "]"),
        (_, Value::Object(members)) => {
            object(margin, "", members.iter().map(|(name, value)| format!("{}: {}", key(name), inner(value))), "")
        }
        _ => literal(value),
    }
}

fn upload(file: &File, margin: Margin) -> String {
    let content = match str::from_utf8(file.bytes()) {
        Ok(text) => literal(&json!([text])),
        Err(_) => format!("[new Uint8Array({})]", literal(&json!(file.bytes()))),
    };
    let options = literal(&json!({ "type": file.media_type() }));
    match file.name() {
        Some(name) => margin.list("new File(", &[content, literal(&json!(name)), options], ")"),
        None => margin.list("new Blob(", &[content, options], ")"),
    }
}
