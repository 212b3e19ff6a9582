//! Authentication: static tokens, JWTs and the app's own authenticator.

mod errors;
mod identify;
#[cfg(feature = "jwt")]
mod jwt;
mod tokens;

pub use errors::token_needed;
pub use identify::{Auth, challenge};
