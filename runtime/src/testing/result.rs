//! What a driver gets back from a surface.

use std::fmt;

use bytes::Bytes;

use crate::model::Error;

/// The output as JSON text without any wrapper, or the error. It has the same form for every surface.
pub(crate) type CallResult = Result<Bytes, Error>;

/// The reason why a call has no result: the surface cannot carry the case, or its response was not as expected.
#[derive(Debug)]
pub(crate) struct DriverError(pub String);

impl<E: std::error::Error> From<E> for DriverError {
    fn from(cause: E) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
