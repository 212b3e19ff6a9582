//! Reads the JSON files that one run of an app writes for a later one.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Error;

/// Checks the version first, because a newer format may have a completely different structure.
pub(crate) fn read<T: DeserializeOwned>(path: &Path, known: u64, written_by: &str) -> Result<T, Error> {
    let shown = path.display();
    let text =
        std::fs::read_to_string(path).map_err(|cause| Error::invalid_input(format!("cannot read {shown}: {cause}")))?;
    let wrong_format = |cause: &dyn std::fmt::Display| {
        Error::invalid_input(format!(
            "{shown} is not what `{written_by}` prints ({cause}); write it again with that command"
        ))
    };
    let document: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| wrong_format(&cause))?;
    match &document["version"] {
        version if *version == known => serde_json::from_value(document).map_err(|cause| wrong_format(&cause)),
        Value::Number(version) => Err(Error::invalid_input(format!(
            "{shown} is in version {version} of its format, and this build reads version {known}; write it again with `{written_by}`"
        ))),
        _ => Err(wrong_format(&"it has no `version` number")),
    }
}
