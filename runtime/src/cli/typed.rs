//! Reads two things that clap refuses, by looking at what was typed: a value that begins with a dash, and the alias of a
//! field in a flattened struct, which no schema lists.

use std::ffi::OsString;

use clap::{Arg, Command};
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

use super::flags::{NOT_A_FLAG, long_flag, with_alias};
use super::tree::is_field;
use crate::registry::Entry;

/// Each guess reads a sample of every field.
const MAX_UNKNOWN_FLAGS: usize = 8;

/// Adds the typed flags that turn out to be aliases.
pub fn with_typed_aliases(mut command: Command, entry: &Entry, arguments: &[OsString]) -> Command {
    let typed = arguments.iter().filter_map(|it| it.to_str()?.strip_prefix("--")?.split('=').next());
    let unknown = typed.filter(|flag| *flag != "help" && is_name(flag) && long_flag(&command, flag).is_none());
    for flag in unknown.take(MAX_UNKNOWN_FLAGS).collect::<Vec<_>>() {
        let mut spellings =
            vec![flag.to_snake_case(), flag.into(), flag.to_lower_camel_case(), flag.to_upper_camel_case()];
        spellings.dedup();
        if let Some(field) = spellings.iter().find_map(|alias| entry.shape().decoder.field_with_alias(alias)) {
            command = with_alias(command, &field, flag);
        }
    }
    command
}

/// Marks the values of fields that begin with a dash and cannot be meant as flags.
///
/// After a field's flag, that is anything but a long flag or a known short one, which show that the value was forgotten.
/// Elsewhere, a word such as `-v` could be a mistyped flag too.
pub fn mark_values(root: &Command, arguments: &[OsString]) -> Vec<OsString> {
    let (mut marked, mut command, mut awaiting) = (arguments.to_vec(), root, None::<&Arg>);
    for argument in marked.iter_mut().skip(1).take_while(|argument| *argument != "--") {
        let text = argument.to_str().unwrap_or_default();
        let word = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|_| text != "-");
        let flag = word.and_then(|word| match text.starts_with("--") {
            true => long_flag(command, word),
            false => command.get_arguments().find(|it| it.get_short().is_some_and(|short| word.chars().eq([short]))),
        });
        let is_flag_like = word.is_some_and(|word| is_name(word.split('=').next().unwrap_or_default()));
        let is_value = match awaiting.take() {
            Some(owner) if word.is_none() || !is_field(owner) => continue,
            Some(_) => !(flag.is_some() || text == "-h" || (is_flag_like && text.starts_with("--"))),
            None => {
                word.is_some() && !is_flag_like && command.get_positionals().any(is_field) && !has_short(command, text)
            }
        };
        if is_value {
            *argument = format!("{NOT_A_FLAG}{text}").into();
        } else {
            awaiting = flag.filter(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set());
            command = command.find_subcommand(text).unwrap_or(command);
        }
    }
    marked
}

/// Whether the text is a short flag with its value, such as `-o/tmp/out`.
fn has_short(command: &Command, text: &str) -> bool {
    command.get_arguments().any(|it| it.get_short().is_some() && it.get_short() == text.chars().nth(1))
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
