//! Lets a value begin with a dash, which clap would take for a flag.

use std::ffi::OsString;

use clap::{Arg, Command};

use super::flags::{NOT_A_FLAG, long_flag};
use super::tree::is_field;

/// Marks the values of fields that begin with a dash and cannot be meant as flags.
///
/// After a field's flag, that is anything but a long flag or a known short one, which show that the value was
/// forgotten. Elsewhere, a word such as `-v` could be a mistyped flag too.
pub fn mark_values(root: &Command, arguments: &[OsString]) -> Vec<OsString> {
    let (mut marked, mut command, mut awaiting) = (arguments.to_vec(), root, None::<&Arg>);
    for argument in marked.iter_mut().skip(1).take_while(|argument| *argument != "--") {
        let text = argument.to_str().unwrap_or_default();
        let word = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|_| text != "-");
        let flag = word.and_then(|word| match text.starts_with("--") {
            true => long_flag(command, word),
            false => command.get_arguments().find(|it| it.get_short().is_some_and(|short| word.chars().eq([short]))),
        });
        let is_flag_like = word.is_some_and(|word| is_name(word.split('=').next().unwrap_or_default()))
            || text
                .strip_prefix("--")
                .and_then(|rest| rest.split_once(' '))
                .is_some_and(|(it, _)| long_flag(command, it).is_some());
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

pub fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
