//! Turns any text into an identifier, and keeps the identifiers of one scope apart.

use std::collections::HashSet;
use std::sync::LazyLock;

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use regex::Regex;

static NOT_IN_A_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\P{XID_Continue}").expect("it is valid"));
static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\p{XID_Start}").expect("it is valid"));

fn identifier(text: &str, case: fn(&str) -> String) -> String {
    match case(&NOT_IN_A_NAME.replace_all(text, " ")) {
        name if START.is_match(&name) => name,
        name if name.is_empty() => case("unnamed"),
        name => case("n") + &name,
    }
}

pub fn snake(text: &str) -> String {
    identifier(text, ToSnakeCase::to_snake_case)
}

pub fn camel(text: &str) -> String {
    identifier(text, ToLowerCamelCase::to_lower_camel_case)
}

/// A name that already looks like a type's stays as it is.
pub fn pascal(text: &str) -> String {
    let is_fit = text.starts_with(|c: char| c.is_ascii_uppercase()) && text.chars().all(|c| c.is_ascii_alphanumeric());
    if is_fit { text.into() } else { identifier(text, ToUpperCamelCase::to_upper_camel_case) }
}

/// Whether the text can be written without quotes as the name of a member.
pub fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub struct Scope {
    reserved: HashSet<&'static str>,
    taken: HashSet<String>,
}

impl Scope {
    /// Each of `reserved` is a list of words, separated by spaces.
    pub fn new(reserved: &[&'static str]) -> Self {
        Self { reserved: reserved.iter().flat_map(|words| words.split(' ')).collect(), taken: HashSet::new() }
    }

    pub fn reserves(&self, name: &str) -> bool {
        self.reserved.contains(name)
    }

    /// Adds `_` to a reserved name, and a number to one that is taken.
    pub fn claim(&mut self, name: &str) -> String {
        let first = if self.reserves(name) { format!("{name}_") } else { name.into() };
        let mut candidates = [first].into_iter().chain((2..).map(|number| format!("{name}{number}")));
        candidates.find(|name| !self.reserves(name) && self.taken.insert(name.clone())).unwrap_or_default()
    }
}
