//! Declares the arguments of one capability.
//!
//! Clap only splits the command line into values. The decoder validates them, so a subcommand rejects the same input as
//! every other surface.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, Command, ValueHint, value_parser};
use heck::ToShoutySnakeCase;

use super::destination::Destination;
use super::tree::field_id;
use crate::binding::{CommandLine, Field, Form, Positional, flag_name, spelt};

use crate::model::prose;
use crate::registry::Entry;
use crate::schema::{Exact, Types};

/// Stands before a value that begins with a dash. No argument of a process can hold this character.
pub const NOT_A_FLAG: char = '\0';

pub const INPUT: &str = "self.input";
pub const NULL: &str = "self.null";
pub const JSON: &str = "self.json";
pub const CSV: &str = "self.csv";
pub const ANSWER: &str = "self.answer";
pub const OUTPUT: &str = "self.output";
pub const DETACH: &str = "self.detach";
pub const IDEMPOTENCY_KEY: &str = "self.idempotency-key";

pub fn command(entry: &Entry, line: &CommandLine) -> Command {
    let shape = entry.shape();
    let positionals =
        line.positionals.iter().filter_map(|at| Some(positional(at, shape.fields.get(at.field)?, shape.input())));
    let flags = line.flags(&shape.fields).map(|field| flag(field, shape.input()));
    let command = Command::new(line.words.last().cloned().unwrap_or_default());
    let command = command.args(positionals).args(flags).args(own(entry, line));
    let aliases = shape.fields.iter().flat_map(|field| field.aliases.iter().map(move |alias| (field, alias)));
    aliases.fold(command, |command, (field, alias)| with_alias(command, &field.name, &flag_name(alias)))
}

/// Gives a field's flag another name, which help does not show. It does nothing if that name is taken.
pub fn with_alias(command: Command, field: &str, alias: &str) -> Command {
    if alias.is_empty() || long_flag(&command, alias).is_some() {
        return command;
    }
    let id = field_id(field);
    command.mut_args(|it| if *it.get_id() == id && !it.is_positional() { it.alias(alias.to_owned()) } else { it })
}

pub fn long_flag<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let has_name =
        |it: &&Arg| it.get_long() == Some(name) || it.get_all_aliases().is_some_and(|all| all.contains(&name));
    command.get_arguments().find(has_name)
}

/// The flags that every capability has.
fn own(entry: &Entry, line: &CommandLine) -> Vec<Arg> {
    let flag = |id: &'static str, help: &'static str| {
        let long = line.own_flag(id.trim_start_matches("self."), &entry.shape().fields);
        Arg::new(id).aliases((long != id).then_some(id)).long(long).help(help).help_heading("Input and output")
    };
    let output = |name, help| flag(OUTPUT, help).short('o').value_name(name).value_parser(value_parser!(PathBuf));
    let mut flags = vec![
        flag(INPUT, "The whole input, as JSON, @FILE, or - for stdin; other flags override its fields")
            .value_name("JSON")
            .hide(entry.shape().fields.iter().len() == 0 && !entry.shape().fields.open),
        flag(NULL, "Send null for a field")
            .value_name("FIELD")
            .action(ArgAction::Append)
            .hide(!entry.shape().fields.iter().any(Field::is_nullable)),
        flag(
            JSON,
            if entry.streams() {
                "Print each item, or the error, as a line of JSON"
            } else {
                "Print the result, or the error, as JSON"
            },
        )
        .action(ArgAction::SetTrue),
        // Middleware can ask questions too, so the flag always exists. Help shows it only if the handler takes a
        // `Call`.
        flag(ANSWER, "Answer a question in advance; null declines it")
            .value_name("KEY=JSON")
            .action(ArgAction::Append)
            .hide(!entry.takes_call()),
    ];
    flags.extend(
        entry.streams().then(|| flag(CSV, "Print the items as CSV").action(ArgAction::SetTrue).conflicts_with(JSON)),
    );
    flags.extend(
        entry.job.map(|_| flag(DETACH, "Print the job's id, and do not wait for it").action(ArgAction::SetTrue)),
    );
    flags.extend(entry.idempotency.map(|_| {
        flag(IDEMPOTENCY_KEY, "Makes a retry safe: the same key gives the first result again").value_name("KEY")
    }));
    flags.extend(Destination::of(entry.shape().returns).map(|destination| match destination {
        Destination::File => {
            output("FILE", "Write the file to this path instead of stdout").value_hint(ValueHint::FilePath)
        }
        Destination::Folder => {
            output("DIR", "Save the result's files in this directory").value_hint(ValueHint::DirPath)
        }
    }));
    flags
}

fn positional(at: &Positional, field: &Field, input: &Exact) -> Arg {
    let argument = argument(field, input).value_name(argument_name(at));
    match at {
        Positional { repeated: true, .. } => argument.action(ArgAction::Append).num_args(1..),
        Positional { from_file: true, .. } => argument.value_hint(ValueHint::FilePath),
        _ => argument,
    }
}

pub fn argument_name(at: &Positional) -> String {
    at.field.to_shouty_snake_case() + if at.from_file { "_FILE" } else { "" }
}

fn flag(field: &Field, input: &Exact) -> Arg {
    let flag = argument(field, input).long(flag_name(&field.name)).value_name(value_name(field));
    let repeats = input.types(&field.schema).is_only(Types::ARRAY);
    // Clap does not recognise `-.5` and `-1e-9` as negative numbers.
    let is_number = input.types(field.value_schema(input)).without(Types::NUMBER | Types::NULL) == Types::NONE;
    match field.form {
        Form::Switch => {
            flag.num_args(0..=1).require_equals(true).default_missing_value("true").hide_possible_values(true)
        }
        _ => flag.action(if repeats { ArgAction::Append } else { ArgAction::Set }).allow_hyphen_values(is_number),
    }
}

fn argument(field: &Field, input: &Exact) -> Arg {
    let choices = input.choices(field.value_schema(input)).unwrap_or_default().into_iter().map(|choice| {
        let about = choice.description.map(|about| prose::label(about).to_owned());
        let value = PossibleValue::new(spelt(choice.value));
        about.into_iter().fold(value, PossibleValue::help)
    });
    let offered = match field.form {
        Form::Switch => vec!["true".into(), "false".into()],
        _ => choices.collect(),
    };
    let argument = Arg::new(field_id(&field.name)).value_parser(SuggestedValues(offered)).allow_negative_numbers(true);
    if field.is_upload { argument.value_hint(ValueHint::FilePath) } else { argument }
}

pub fn value_name(field: &Field) -> String {
    match field.form {
        Form::Switch => "BOOL".into(),
        Form::Json => "JSON".into(),
        Form::Scalar | Form::List => field.name.to_shouty_snake_case(),
    }
}

/// Lists values for help and completion, but accepts any value, because serde may know aliases that the schema lacks.
#[derive(Clone)]
struct SuggestedValues(Vec<PossibleValue>);

impl TypedValueParser for SuggestedValues {
    type Value = String;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        let text = StringValueParser::new().parse_ref(command, argument, value)?;
        Ok(text.strip_prefix(NOT_A_FLAG).map(String::from).unwrap_or(text))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().cloned()) as _)
    }
}
