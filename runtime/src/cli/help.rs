//! Writes a capability's `--help`.

use clap::builder::styling::Styles;
use clap::{Arg, Command};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::flags::{argument_name, value_name};
use super::tree::field_id;
use crate::binding::{CommandLine, Field, Form, Positional, flag_name, shell_word, spelt};
use crate::model::{Case, Stability, prose};
use crate::registry::Entry;
use crate::schema::{Exact, Json, Number, Types, number_range};
use crate::text::{Screen, safe_line};

/// Help leaves out an example that has more bytes than this.
const LONGEST_EXAMPLE: usize = 400;
/// The column at which clap wraps help, on a wide terminal and in a pipe.
const HELP_WIDTH: usize = 100;

/// Adds the text that only `--help` and completion need. A normal run skips this work.
pub fn describe(mut command: Command, entry: &Entry, line: &CommandLine, program: &str) -> Command {
    let shape = entry.shape();
    command = command.mut_args(|argument| {
        let field = shape.fields.iter().find(|field| *argument.get_id() == field_id(&field.name));
        field.into_iter().fold(argument, |argument, field| describe_field(argument, field, line, shape.input()))
    });
    let mark = match entry.stability {
        Stability::Experimental | Stability::Deprecated => format!(" [{}]", entry.stability),
        _ => String::new(),
    };
    let about = format!("{}{mark}", prose::label(entry.summary()));
    if !about.is_empty() {
        command = command.about(about);
    }
    if entry.description() != entry.summary() {
        command = command.long_about(format!("{}{mark}", entry.description()));
    }
    let cases = entry.cases().into_iter().filter(|case| case.succeeds() && case.name != "default");
    let examples: Vec<_> = cases.filter_map(|case| example(&case, entry, line, program)).collect();
    if !examples.is_empty() {
        let heading = *Styles::default().get_header();
        command = command.after_help(format!("{heading}Examples:{heading:#}\n{}", examples.join("\n\n")));
    }
    command.override_usage(usage(entry, line, program))
}

fn usage(entry: &Entry, line: &CommandLine, program: &str) -> String {
    let flags = line.flags(&entry.shape().fields).filter(|field| field.needs_value());
    let flags = flags.map(|field| format!(" --{} <{}>", flag_name(&field.name), value_name(field)));
    let positionals = line.positionals.iter().map(|at| format!(" {}", usage_name(at)));
    format!("{program} {} [OPTIONS]{}", line.words.join(" "), flags.chain(positionals).collect::<String>())
}

pub fn usage_name(positional: &Positional) -> String {
    positional.to_string().replace(&positional.name(), &argument_name(positional))
}

fn describe_field(argument: Arg, field: &Field, line: &CommandLine, input: &Exact) -> Arg {
    let notes = notes(field, input, line.positionals.iter().find(|at| at.field == field.name));
    let summary = prose::summary(&field.description);
    let argument = argument.help(format!("{}{notes}", prose::label(summary)).trim().to_owned());
    match summary == field.description {
        true => argument,
        false => argument.long_help(format!("{}{notes}", field.description)),
    }
}

fn notes(field: &Field, input: &Exact, positional: Option<&Positional>) -> String {
    let schema = field.value_schema(input);
    // schemars also states the limits of the number's Rust type, which are not worth showing.
    let of_type = input.keyword(schema, "format").and_then(Value::as_str).and_then(number_range);
    let is_obvious =
        |limit: &&Value| of_type.is_some_and(|(least, most)| [Some(least), Some(most)].contains(&Number::of(limit)));
    let limit = |keyword| input.keyword(schema, keyword).filter(|limit| !is_obvious(limit));
    let default = field.schema.get("default").filter(|default| {
        !(default.is_null() || **default == false || **default == "" || default.as_array().is_some_and(Vec::is_empty))
    });
    let outline = Some(outline(&field.schema, input, 2)).filter(|outline| field.form == Form::Json && outline != "…");
    let marks = [
        // Clap shows every argument as optional, because `--input` can replace it.
        ("required", positional.is_some_and(|at| at.required)),
        ("a file, or - for stdin", field.is_upload || positional.is_some_and(|at| at.from_file)),
        ("nullable", field.needs_null()),
        ("repeatable", field.form == Form::List && positional.is_none()),
    ];
    let marks = marks.into_iter().filter(|(_, applies)| *applies).map(|(mark, _)| mark.into());
    let labelled = [("min", limit("minimum")), ("max", limit("maximum")), ("default", default)];
    let labelled =
        labelled.into_iter().filter_map(|(label, value)| Some(format!("{label}: {}", safe_line(&spelt(value?)))));
    let notes = outline.map(|outline| format!("as in: {outline}")).into_iter().chain(marks).chain(labelled);
    notes.map(|note| format!(" [{note}]")).collect()
}

/// A short outline of the JSON that a schema accepts.
pub fn outline(schema: &Value, input: &Exact, depth: usize) -> String {
    let (types, properties) = (input.types(schema), input.properties(schema));
    let items = input.keyword(schema, "items").filter(|_| input.keyword(schema, "prefixItems").is_none());
    match items {
        Some(items) if depth > 0 && types.is_only(Types::ARRAY) => format!("[{}]", outline(items, input, depth - 1)),
        _ if types.is_only(Types::OBJECT) && !properties.is_empty() => {
            let members: Vec<_> =
                properties.iter().map(|property| format!("{}: …", Value::from(property.name))).collect();
            format!("{{{}}}", members.join(", "))
        }
        _ => "…".into(),
    }
}

fn example(case: &Case, entry: &Entry, line: &CommandLine, program: &str) -> Option<String> {
    let words = line.write_with(&entry.shape().fields, &Json::parse(case.input.as_bytes(), 64).ok()?, &case.answers);
    if words.concat().len() > LONGEST_EXAMPLE || words.iter().any(|word| safe_line(word) != **word) {
        return None;
    }
    // Break long lines here. Clap would wrap them without a backslash, and a shell would end the command there.
    let room = Screen::stdout().width.unwrap_or(usize::MAX).min(HELP_WIDTH);
    let mut lines = vec![format!("  {program}")];
    for argument in words.chunk_by(|flag, value| flag.starts_with("--") && !value.starts_with("--")) {
        let argument = spread_out(argument, entry, room);
        match lines.last_mut() {
            Some(line) if line.width() + argument.width() + 3 < room => line.extend([" ", &argument]),
            _ => lines.push(format!("    {argument}")),
        }
    }
    let text = lines.join(" \\\n");
    // Leave the example out if clap would still wrap it, because a line break inside quotes changes the value.
    text.lines().all(|line| line.width() < room).then(|| format!("  # {}\n{text}", safe_line(&case.name)))
}

/// Quotes a flag and its value for a shell. JSON that is too long for one line is split over several.
fn spread_out(argument: &[String], entry: &Entry, room: usize) -> String {
    let plain = argument.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    let [flag, text] = argument else { return plain };
    let mut takes_json = entry.shape().fields.iter().filter(|field| field.form == Form::Json);
    let is_json = takes_json.any(|field| flag.strip_prefix("--") == Some(&flag_name(&field.name)));
    match serde_json::from_str::<Value>(text) {
        // A `Value` rounds a number that has many digits.
        Ok(value)
            if is_json
                && plain.width() + 6 >= room
                && serde_json::to_string(&value).is_ok_and(|again| again == *text) =>
        {
            format!("{flag} {}", shell_word(&format!("{value:#}").replace('\n', "\n    ")))
        }
        _ => plain,
    }
}
