//! Finds out whether an unknown flag is the alias of a field in a flattened struct, which no schema lists.

use std::ffi::OsString;

use clap::Command;
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

use super::dashes::is_name;
use super::flags::{long_flag, with_alias};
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
