//! Record ids: their order, their numbers and their short form.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The id of an issue or a milestone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Id(Arc<str>);

impl Id {
    pub(crate) fn numbered(number: i64) -> Self {
        format!("I{number:04}").as_str().into()
    }

    /// Returns the number in an issue's id, such as 12 for `I0012`.
    pub(crate) fn number(&self) -> Option<i64> {
        let (stem, digits) = self.parts();
        (stem == "I" && digits.len() < 18).then(|| digits.parse().ok())?
    }

    pub(crate) fn is_uuid(&self) -> bool {
        self.len() == 36 && uuid::Uuid::try_parse(self).is_ok()
    }

    /// Whether the id starts with `start`, ignoring ASCII case.
    pub(crate) fn has_prefix(&self, start: &str) -> bool {
        self.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
    }

    /// Returns the first eight characters of a UUID. Any other id is returned in full.
    pub(crate) fn short(&self) -> &str {
        if self.is_uuid() { &self[..8] } else { self }
    }

    /// Whether the id is a valid file name on every operating system, and cannot refer to a file in another folder.
    pub(crate) fn is_portable(&self) -> bool {
        let stem = self.split('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_a_windows_device = matches!(
            stem.as_bytes(),
            b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        );
        self.len() <= 64
            && self.starts_with(|c: char| c.is_ascii_alphanumeric())
            && self.chars().all(is_id_char)
            && !is_a_windows_device
    }

    /// Returns every word in the text that could be an id.
    pub(crate) fn candidates_in(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c| !is_id_char(c))
    }

    fn parts(&self) -> (&str, &str) {
        let digits = self.bytes().rev().take_while(u8::is_ascii_digit).count();
        self.split_at(self.len() - digits)
    }

    fn sort_key(&self) -> (&str, usize, &str, &str) {
        let (stem, digits) = self.parts();
        let digits = digits.trim_start_matches('0');
        (stem, digits.len(), digits, self)
    }
}

fn is_id_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

/// Trailing digits are compared as a number, so `I10000` sorts after `I9999`.
impl Ord for Id {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Id {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<&str> for Id {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_portable_id_can_name_a_file_on_every_system() {
        assert!(["M1", "a.b-c_d", "console", "com10"].map(Id::from).iter().all(Id::is_portable));
        assert!(!["", ".git", "a/b", "é", "AUX", "nul.x", "lpt1"].map(Id::from).iter().any(Id::is_portable));
    }

    #[test]
    fn ids_sort_by_their_final_number() {
        let mut ids = ["I10000", "M1", "I9999", "I0002", "I2", "I"].map(Id::from);
        ids.sort();
        assert_eq!(ids, ["I", "I0002", "I2", "I9999", "I10000", "M1"].map(Id::from));
    }
}
