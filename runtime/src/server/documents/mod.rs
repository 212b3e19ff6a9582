//! Serves `/openapi.json` and `/docs`.

mod file;
mod prepared;
#[cfg(feature = "docs")]
mod reference;

pub use prepared::Documents;
