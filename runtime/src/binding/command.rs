//! Binds fields to the arguments and flags of a subcommand.

use std::fmt;

use heck::ToKebabCase;

use super::{Field, Fields, Form, NULL};
use crate::model::Answers;
use crate::schema::{Json, did_you_mean};

/// A positional argument: a field that is written in brackets in `cli = ".."`.
#[derive(Clone, Copy, Debug)]
pub struct Positional {
    /// The field's name, as serde spells it.
    pub field: &'static str,
    /// True for `<field>`, and false for `[field]`.
    pub required: bool,
    /// Whether it is followed by `...`.
    pub repeated: bool,
    /// True for `<@field>`: the argument is a path, and the file's text is the value.
    pub from_file: bool,
}

#[derive(Clone, Debug)]
pub struct CommandLine {
    pub words: Vec<String>,
    pub positionals: &'static [Positional],
}

/// The name of a field's flag, without the leading dashes. `--help` is the only flag that a field cannot override.
pub fn flag_name(field: &str) -> String {
    let name = field.to_kebab_case();
    if name == "help" { "input.help".into() } else { name }
}

/// Quotes one word for a POSIX shell, if it needs quotes.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=,+@%".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl CommandLine {
    /// If `words` is empty, the subcommand is named after the parts of the id, in kebab case.
    pub fn new(id: &str, words: &[&str], positionals: &'static [Positional]) -> Self {
        let words = match words {
            [] => id.split('.').map(|word| word.replace('_', "-")).collect(),
            _ => words.iter().map(ToString::to_string).collect(),
        };
        Self { words, positionals }
    }

    /// The fields that are not positional.
    pub fn flags<'a>(&self, fields: &'a Fields) -> impl Iterator<Item = &'a Field> {
        fields.iter().filter(|field| self.positionals.iter().all(|positional| positional.field != field.name))
    }

    /// The positional arguments that are written as `<field>` although the schema does not require the field.
    pub fn demanded<'a>(&self, fields: &'a Fields) -> impl Iterator<Item = &'a Positional> {
        self.positionals.iter().filter(|at| at.required && fields.get(at.field).is_some_and(|field| !field.required))
    }

    /// The name of a built-in flag such as `json`. It becomes `self.json` if a field has the same name.
    pub fn own_flag(&self, name: &str, fields: &Fields) -> String {
        let is_taken = self.flags(fields).any(|field| flag_name(&field.name) == name);
        if is_taken { format!("self.{name}") } else { name.into() }
    }

    /// Fills in the required fields that were omitted: a switch becomes false, a list empty, and a `Value` null.
    pub fn fill_implied(&self, fields: &Fields, members: &mut Vec<(String, Json)>) {
        let is_missing = |field: &&Field| members.iter().all(|(name, _)| *name != field.name);
        let implied =
            fields.iter().filter(is_missing).filter_map(|field| Some((field.name.clone(), self.implied_value(field)?)));
        members.extend(implied.collect::<Vec<_>>());
    }

    fn implied_value(&self, field: &Field) -> Option<Json> {
        match field.form {
            _ if !field.required || self.positionals.iter().any(|at| at.required && at.field == field.name) => None,
            Form::Switch => Some(Json::Bool(false)),
            Form::List | Form::Scalar | Form::Json => field.empty(),
        }
    }

    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let positionals = self.positionals.iter().filter_map(|positional| {
            let name = positional.field;
            let Some(field) = fields.get(name) else {
                let hint = did_you_mean(name, fields.iter().map(|field| field.name.as_str()));
                return Some(format!("`{positional}` is not a field of the input{hint}"));
            };
            match (positional.repeated, field.form == Form::List) {
                _ if positional.from_file && !field.is_string() => {
                    Some(format!("`{positional}` reads a file's text, and `{name}` is not a string; drop the `@`"))
                }
                (true, false) => {
                    Some(format!("`{positional}` repeats, and `{name}` is not a list of scalars; drop the `...`"))
                }
                (false, true) => Some(format!("`{name}` is a list; write `{positional}...`")),
                (false, _) if field.required && !positional.required => {
                    Some(format!("`{name}` is required; write `<{name}>`"))
                }
                _ => None,
            }
        });
        let flags: Vec<_> = self.flags(fields).map(|field| (flag_name(&field.name), &field.name)).collect();
        let clashes = flags.iter().enumerate().filter_map(|(at, (flag, name))| {
            match flags[..at].iter().find(|(earlier, _)| earlier == flag) {
                _ if flag.is_empty() => Some(format!("`{name}` cannot be a flag; rename it, or make it positional")),
                Some((_, other)) => Some(format!("`{other}` and `{name}` are both `--{flag}`; rename one")),
                None => None,
            }
        });
        positionals.chain(clashes).collect()
    }

    /// Converts an input to the arguments that follow the program's name. Uses `--input` if flags cannot express it.
    pub fn write(&self, fields: &Fields, input: &Json) -> Vec<String> {
        let whole = || with_value(&self.own_flag("input", fields), input.to_string());
        self.words.iter().cloned().chain(self.arguments(fields, input).unwrap_or_else(whole)).collect()
    }

    /// Like [`Self::write`], but also adds the answers to questions.
    pub fn write_with(&self, fields: &Fields, input: &Json, answers: &Answers) -> Vec<String> {
        let (mut arguments, flag) = (self.write(fields, input), self.own_flag("answer", fields));
        let end = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
        let answers =
            answers.iter().flat_map(|(key, answer)| with_value(&flag, format!("{key}={}", answer.to_up_front())));
        arguments.splice(end..end, answers);
        arguments
    }

    fn arguments(&self, fields: &Fields, input: &Json) -> Option<Vec<String>> {
        let Json::Object(members) = input else { return None };
        let is_repeated =
            |(at, (name, _)): (usize, &(String, Json))| members[..at].iter().any(|(earlier, _)| earlier == name);
        let would_be_filled = |field: &Field| input.get(&field.name).is_none() && self.implied_value(field).is_some();
        if members.len() > fields.iter().len()
            || members.iter().enumerate().any(is_repeated)
            || fields.iter().any(would_be_filled)
        {
            return None;
        }
        // A process argument cannot contain a NUL.
        let texts = |name: &str, value: &Json| match value {
            Json::Null => Some(Vec::new()),
            _ => fields.write(name, value).filter(|texts| texts.iter().all(|text| !text.contains('\0'))),
        };
        let (mut positional, mut skipped) = (Vec::new(), false);
        for at in self.positionals {
            let texts = input.get(at.field).map_or(Some(Vec::new()), |value| texts(at.field, value))?;
            if ((skipped || at.from_file) && !texts.is_empty()) || (at.required && texts.is_empty()) {
                return None;
            }
            skipped |= texts.is_empty();
            positional.extend(texts);
        }
        let mut flags = Vec::new();
        for (name, value) in members.iter().filter(|(name, _)| self.positionals.iter().all(|at| at.field != name)) {
            let (field, flag) = (fields.get(name)?, flag_name(name));
            if self.implied_value(field).as_ref() == Some(value) {
                continue;
            }
            for text in texts(name, value)? {
                match field.form {
                    Form::Switch if text == "true" => flags.push(format!("--{flag}")),
                    Form::Switch => flags.push(format!("--{flag}={text}")),
                    _ => flags.extend(with_value(&flag, text)),
                }
            }
        }
        // A null is never left out, because a schema does not show whether the type tells the two apart.
        for (name, _) in members.iter().filter(|(_, value)| *value == Json::Null) {
            flags.extend(with_value(&self.own_flag(NULL, fields), name.clone()));
        }

        match positional.iter().any(|text| text.starts_with('-')) {
            true => Some([flags, vec!["--".into()], positional].concat()),
            false => Some([positional, flags].concat()),
        }
    }
}

fn with_value(flag: &str, text: String) -> Vec<String> {
    if text.starts_with('-') { vec![format!("--{flag}={text}")] } else { vec![format!("--{flag}"), text] }
}

impl Positional {
    /// The text between the brackets.
    pub fn name(&self) -> String {
        format!("{}{}", if self.from_file { "@" } else { "" }, self.field)
    }
}

impl fmt::Display for Positional {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.required { ('<', '>') } else { ('[', ']') };
        write!(f, "{open}{}{close}{}", self.name(), if self.repeated { "..." } else { "" })
    }
}

/// Formats the subcommand as it is written in the attribute.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))?;
        self.positionals.iter().try_for_each(|positional| write!(f, " {positional}"))
    }
}
