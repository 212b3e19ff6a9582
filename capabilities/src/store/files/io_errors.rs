//! Converts the I/O errors of the file backend.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::PlanError;

pub(super) fn none_if_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// Pass a path that is relative to the root folder, because remote callers also see the message.
pub(super) fn storage_error(verb: &str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> PlanError {
    move |error| {
        PlanError::storage(format!("cannot {verb} {}: {error}; the plan is as it was", path.as_ref().display()))
    }
}
