//! The errors for a request without valid credentials.

use crate::model::Error;

pub fn invalid_token(message: impl Into<String>) -> Error {
    Error::unauthenticated(message).with_reason("invalid_token")
}

pub fn token_needed() -> Error {
    Error::unauthenticated("this needs a bearer token in the Authorization header")
}
