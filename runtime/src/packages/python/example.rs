//! A call of the client, as an example.

use serde_json::{Value, json};

use super::method::keywords;
use super::syntax::{MARGIN, literal, string};
use crate::packages::api::{Answer, Api};
use crate::packages::example_call::{ExampleCall, ExampleServer};
use crate::packages::layout::Margin;
use crate::packages::member_names::MemberNames;

/// A whole program.
pub fn snippet(api: &Api, names: &MemberNames, call: &ExampleCall, server: &ExampleServer) -> String {
    let body = statements(api, names, call);
    let takes = call.take.is_some() && call.method.answer == Answer::Stream;
    let standard = [server.needs_token.then_some("import os\n"), takes.then_some("from itertools import islice\n")];
    let has_files = call.method.entry.shape().fields.uploads().any(|field| call.input.contains_key(&field.name));
    let token = server.needs_token.then(|| r#"token=os.environ["TOKEN"]"#.to_owned());
    let client: Vec<_> = [string(server.url)].into_iter().chain(token).collect();
    let program = format!(
        "{}\nfrom {} import Client{}\n\n{}\n{body}",
        standard.into_iter().flatten().collect::<String>(),
        api.package(),
        if has_files { ", Upload" } else { "" },
        MARGIN.narrow().list("client = Client(", &client, ")"),
    );
    program.trim_start().into()
}

/// The lines that make the call with a `client`, and use its result.
pub fn statements(api: &Api, names: &MemberNames, call: &ExampleCall) -> String {
    let margin = MARGIN.narrow();
    let argument = |field: &str, value| expression(call, field, value, margin.deeper(1));
    let mut arguments: Vec<_> = keywords(api, call.method)
        .iter()
        .filter_map(|(name, member)| Some(format!("{name}={}", argument(&member.name, call.input.get(&member.name)?))))
        .collect();
    if api.parameters(call.method).is_none() {
        let members = call.input.iter().map(|(field, value)| format!("{}: {}", string(field), argument(field, value)));
        arguments.push(margin.deeper(1).list("{", &members.collect::<Vec<_>>(), "}"));
    }
    let options = call.answers.as_ref().map(|answers| json!({ "answers": answers }));
    arguments.extend(options.as_ref().map(|options| format!("options={}", argument("", options))));
    let (variable, then) = match (call.method.answer, call.take) {
        (Answer::Value, _) => ("result", "print(result)".into()),
        (Answer::Stream, None) => ("items", "for item in items:\n    print(item)".into()),
        (Answer::Stream, Some(count)) => ("items", format!("for item in islice(items, {count}):\n    print(item)")),
        (Answer::File, _) => ("file", r#"file.save("output")"#.into()),
        (Answer::Job, _) => ("job", "print(job.wait())".into()),
    };
    margin.list(&format!("{variable} = client.{}(", names.path(call.method)), &arguments, ")") + "\n" + &then
}

fn expression(call: &ExampleCall, field: &str, value: &Value, margin: Margin) -> String {
    let inner = |value| expression(call, field, value, margin.deeper(1));
    match (call.file(field, value), value) {
        (Some(file), _) => {
            let content = format!("b\"{}\"", file.bytes().escape_ascii());
            margin.list("Upload(", &[content, literal(&json!(file.name())), string(file.media_type())], ")")
        }
        (_, Value::Array(items)) => margin.list("[", &items.iter().map(inner).collect::<Vec<_>>(), "]"),
        (_, Value::Object(members)) => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", string(name), inner(value)));
            margin.list("{", &members.collect::<Vec<_>>(), "}")
        }
        _ => literal(value),
    }
}
