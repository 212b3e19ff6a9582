//! What a driver gets back from a surface.

use std::fmt;

use bytes::Bytes;

use crate::model::Error;

/// The output as bare JSON text, or the error, whichever surface gave it.
pub(crate) type CallResult = Result<Bytes, Error>;

/// Why there is no outcome: the surface cannot carry the case, or did not answer as it should.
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
