//! The plan in PostgreSQL, which any number of replicas share.

mod backend;
mod database;
mod migrate;
mod queries;
#[cfg(test)]
pub(super) mod tests;

pub(super) use backend::PostgresBackend;
pub use database::Database;
