//! Binds fields to the arguments and flags of a command.

use std::fmt;

use heck::ToKebabCase;

use super::{Field, Fields, Form};
use crate::schema::{Json, nearest};

/// A field named in brackets in `cli = ".."`.
#[derive(Clone, Copy, Debug)]
pub struct Positional {
    pub field: &'static str,
    pub required: bool,
    pub repeated: bool,
}

#[derive(Clone, Debug)]
pub struct CommandLine {
    pub words: Vec<String>,
    pub positionals: &'static [Positional],
}

/// The flag of a field, less its dashes.
pub fn flag_name(field: &str) -> String {
    field.to_kebab_case()
}

impl CommandLine {
    /// With no words of its own, a command is its id's words in kebab case.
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

    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let positionals = self.positionals.iter().filter_map(|positional| {
            let name = positional.field;
            let Some(field) = fields.get(name) else {
                let near = nearest(name, fields.iter().map(|field| field.name.as_str()));
                let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                return Some(format!("`{positional}` is not a field of the input{hint}"));
            };
            match (positional.repeated, field.form == Form::List) {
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
                _ if flag == "help" || flag.is_empty() => {
                    Some(format!("`{name}` cannot be a flag; rename it, or make it positional"))
                }
                Some((_, other)) => Some(format!("`{other}` and `{name}` are both `--{flag}`; rename one")),
                None => None,
            }
        });
        positionals.chain(clashes).collect()
    }

    /// The arguments that give an input, after the program's name: flags where they can say it, and else `--input`.
    pub fn write(&self, fields: &Fields, input: &Json) -> Vec<String> {
        let arguments = self.arguments(fields, input).unwrap_or_else(|| vec!["--input".into(), input.to_string()]);
        self.words.iter().cloned().chain(arguments).collect()
    }

    fn arguments(&self, fields: &Fields, input: &Json) -> Option<Vec<String>> {
        let Json::Object(members) = input else { return None };
        let (mut positional, mut skipped) = (Vec::new(), false);
        for Positional { field, .. } in self.positionals {
            let texts = input.get(field).map_or(Some(Vec::new()), |value| fields.write(field, value))?;
            if skipped && !texts.is_empty() {
                return None;
            }
            skipped |= texts.is_empty();
            positional.extend(texts);
        }
        let mut flags = Vec::new();
        for (name, value) in members.iter().filter(|(name, _)| self.positionals.iter().all(|p| p.field != name)) {
            let (form, flag) = (fields.get(name)?.form, format!("--{}", flag_name(name)));
            for text in fields.write(name, value)? {
                match form {
                    Form::Switch if text == "true" => flags.push(flag.clone()),
                    _ if form == Form::Switch || text.starts_with('-') => flags.push(format!("{flag}={text}")),
                    _ => flags.extend([flag.clone(), text]),
                }
            }
        }
        match positional.iter().any(|text| text.starts_with('-')) {
            true => Some([flags, vec!["--".into()], positional].concat()),
            false => Some([positional, flags].concat()),
        }
    }
}

impl fmt::Display for Positional {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.required { ('<', '>') } else { ('[', ']') };
        write!(f, "{open}{}{close}{}", self.field, if self.repeated { "..." } else { "" })
    }
}

/// As the attribute spells it.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))?;
        self.positionals.iter().try_for_each(|positional| write!(f, " {positional}"))
    }
}
