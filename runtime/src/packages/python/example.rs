//! A call of the client, as an example.

use serde_json::{Value, json};

use super::method::keywords;
use super::syntax::{MARGIN, literal, string};
use crate::packages::api::{Answer, Api};
use crate::packages::example_call::{ExampleCall, ExampleServer};
use crate::packages::layout::Margin;
use crate::packages::member_names::MemberNames;
use crate::packages::types::{Declarations, Type};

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
    let argument = |field, value, types| Argument { types: &api.inputs, call, field }.write(value, types, margin);
    let member = |field, value| argument(field, value, member_types(&api.inputs, &[&call.method.input], field));
    let mut arguments: Vec<_> = keywords(api, call.method)
        .iter()
        .filter_map(|(keyword, it)| Some(format!("{keyword}={}", member(&it.name, call.input.get(&it.name)?))))
        .collect();
    if api.parameters(call.method).is_none() {
        let members = call.input.iter().map(|(field, value)| format!("{}: {}", string(field), member(field, value)));
        arguments.push(margin.deeper(1).list("{", &members.collect::<Vec<_>>(), "}"));
    }
    let options = call.answers.as_ref().map(|answers| json!({ "answers": answers }));
    arguments.extend(options.as_ref().map(|options| format!("options={}", argument("", options, Vec::new()))));
    let method = names.path(call.method);
    if call.method.answer == Answer::Value && api.outputs.forms([&call.method.output]) == [&Type::Null] {
        return margin.list(&format!("client.{method}("), &arguments, ")");
    }
    let (variable, then) = match (call.method.answer, call.take) {
        (Answer::Value, _) => ("result", "print(result)".into()),
        (Answer::Stream, None) => ("items", "for item in items:\n    print(item)".into()),
        (Answer::Stream, Some(count)) => ("items", format!("for item in islice(items, {count}):\n    print(item)")),
        (Answer::File, _) => ("file", r#"file.save("output")"#.into()),
        (Answer::Job, _) => ("job", "print(job.wait())".into()),
    };
    margin.list(&format!("{variable} = client.{method}("), &arguments, ")") + "\n" + &then
}

/// One field of a call's input.
struct Argument<'a> {
    types: &'a Declarations,
    call: &'a ExampleCall<'a>,
    field: &'a str,
}

impl<'a> Argument<'a> {
    /// The value has one of these `types`. They tell a tuple from a list.
    fn write(&self, value: &Value, types: Vec<&'a Type>, outer: Margin) -> String {
        let (margin, forms) = (outer.deeper(1), self.types.forms(types));
        match (self.call.file(self.field, value), value) {
            (Some(file), _) => {
                let content = format!("b\"{}\"", file.bytes().escape_ascii());
                margin.list("Upload(", &[content, literal(&json!(file.name())), string(file.media_type())], ")")
            }
            (_, Value::Array(items)) => {
                let is_tuple = forms.iter().any(|form| matches!(form, Type::Tuple(all) if all.len() == items.len()));
                let item = |(at, item)| self.write(item, item_types(&forms, at), margin);
                match &items.iter().enumerate().map(item).collect::<Vec<_>>()[..] {
                    [only] if is_tuple => format!("({only},)"),
                    items if is_tuple => margin.list("(", items, ")"),
                    items => margin.list("[", items, "]"),
                }
            }
            (_, Value::Object(members)) => {
                let members = members.iter().map(|(name, value)| {
                    format!("{}: {}", string(name), self.write(value, member_types(self.types, &forms, name), margin))
                });
                margin.list("{", &members.collect::<Vec<_>>(), "}")
            }
            _ => literal(value),
        }
    }
}

fn item_types<'a>(outer: &[&'a Type], at: usize) -> Vec<&'a Type> {
    let item = |form: &&'a Type| match form {
        Type::List(item) => Some(&**item),
        Type::Tuple(items) => items.get(at),
        _ => None,
    };
    outer.iter().filter_map(item).collect()
}

fn member_types<'a>(types: &'a Declarations, outer: &[&'a Type], name: &str) -> Vec<&'a Type> {
    let member = |form: &'a Type| match form {
        Type::Map(value) => Some(&**value),
        _ => Some(&types.record(form)?.member(name)?.type_),
    };
    types.forms(outer.iter().copied()).into_iter().filter_map(member).collect()
}
