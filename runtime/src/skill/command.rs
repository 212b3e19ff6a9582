//! What a skill says about one subcommand.

use crate::binding::{CommandLine, Field, Form, flag_name, shell_word, spelt};
use crate::model::{Case, Kind, Stability, prose};
use crate::registry::Entry;
use crate::schema::Types;
use crate::targets::input_of;
use crate::text::safe_line;

const MAX_EXAMPLES: usize = 3;
/// A longer example costs an agent more than it teaches.
const MAX_EXAMPLE_BYTES: usize = 400;

pub struct Subcommand<'a> {
    pub program: &'a str,
    pub entry: &'a Entry,
    pub line: &'a CommandLine,
}

impl Subcommand<'_> {
    /// An item of a list.
    pub fn summary(&self) -> String {
        let marks = self.marks().map(|mark| format!(" ({mark})")).collect::<String>();
        format!("- `{} {}`{marks}: {}", self.program, self.line, self.entry.summary().replace('\n', " "))
            .trim_end_matches([':', ' '])
            .into()
    }

    pub fn section(&self) -> String {
        let (marks, examples) =
            (self.marks().collect::<Vec<_>>(), self.examples().take(MAX_EXAMPLES).collect::<Vec<_>>());
        let parts = [
            format!("## `{} {}`", self.program, self.line),
            self.entry.description().into(),
            if marks.is_empty() { String::new() } else { format!("Note: {}.", marks.join("; ")) },
            self.entry.shape().fields.iter().map(|field| self.argument(field)).collect::<Vec<_>>().join("\n"),
            if examples.is_empty() { String::new() } else { fenced(&examples) },
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    fn marks(&self) -> impl Iterator<Item = &'static str> {
        let (entry, is_command) = (self.entry, self.entry.kind == Kind::Command);
        let marks = [
            (is_command && !entry.hints.destructive, "changes data"),
            (is_command && entry.hints.destructive, "may change or delete data"),
            (entry.streams(), "a stream"),
            (entry.job.is_some(), "a job"),
            (entry.stability == Stability::Deprecated, "deprecated"),
        ];
        marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark)
    }

    fn argument(&self, field: &Field) -> String {
        let (input, positional) =
            (self.entry.shape().input(), self.line.positionals.iter().find(|it| it.field == field.name));
        let one = field.value_schema(input);
        let members: Vec<_> =
            input.properties(input.keyword(one, "items").unwrap_or(one)).iter().map(|it| it.name).collect();
        let kind = match (field.form, input.choices(one)) {
            _ if field.is_upload || positional.is_some_and(|it| it.from_file) => "a path, or - for stdin".into(),
            (Form::Switch, _) => "a switch".into(),
            (Form::Json, _) if members.is_empty() => format!("JSON, {}", input.types(one)),
            (Form::Json, _) => format!("JSON, {}, with {}", input.types(one), members.join(", ")),
            (_, Some(choices)) => choices.iter().map(|it| spelt(it.value)).collect::<Vec<_>>().join(" | "),
            (_, None) => input
                .keyword(one, "format")
                .filter(|_| field.is_string())
                .map_or_else(|| input.types(one).without(Types::NULL).to_string(), spelt),
        };
        let default = field.schema.get("default").filter(|it| !it.is_null() && field.form != Form::Switch);
        let notes = [
            Some(kind),
            field.needs_value().then(|| "required".into()),
            (field.form == Form::List).then(|| "repeatable".into()),
            default.map(|value| format!("default {value}")),
            (field.needs_null() && !field.required).then(|| format!("`--null {}` clears it", flag_name(&field.name))),
        ];
        let name = positional.map_or_else(|| format!("--{}", flag_name(&field.name)), ToString::to_string);
        let (notes, about) =
            (notes.into_iter().flatten().collect::<Vec<_>>().join("; "), prose::summary(&field.description));
        safe_line(format!("- `{name}` ({notes}): {}", about.replace('\n', " ")).trim_end_matches([':', ' '])).into()
    }

    /// One shell command for each case that succeeds. `check` runs the same arguments.
    pub fn examples(&self) -> impl Iterator<Item = String> {
        self.entry.cases().into_iter().filter(Case::succeeds).filter_map(|case| {
            let words = self.line.write_with(&self.entry.shape().fields, &input_of(&case).ok()?, &case.answers);
            let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
            let head = case.take.map(|count| format!(" | head -n {count}")).unwrap_or_default();
            let text = format!("{} {}{head}", self.program, words.join(" "));
            Some(text).filter(|text| text.len() <= MAX_EXAMPLE_BYTES && safe_line(text) == **text)
        })
    }
}

/// No example can end the block, since each begins with the program's name and has one line.
pub fn fenced(examples: &[String]) -> String {
    format!("```sh\n{}\n```", examples.join("\n"))
}
