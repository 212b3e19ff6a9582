//! The file names of the pages.

use crate::registry::Entry;

/// The names of the general pages, without file extensions.
pub const INDEX: &str = "index";
pub const MATRIX: &str = "benchmark-matrix";
pub const TYPES: &str = "all-types";

/// The name of a capability's page, without the file extension. A `~` avoids a clash, because no id contains one.
pub fn page_name(entry: &Entry) -> String {
    let is_taken = [INDEX, MATRIX, TYPES].iter().any(|name| entry.id.eq_ignore_ascii_case(name));
    format!("{}{}", entry.id, if is_taken { "~" } else { "" })
}
