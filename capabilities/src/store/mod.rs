//! Where a plan is kept: the boundary between the rules and the files or the database.

mod backend;
mod files;
mod plan_store;
#[cfg(feature = "postgres")]
mod postgres;
mod sample;
#[cfg(test)]
mod tests;
mod transfer;

pub use plan_store::PlanStore;
#[cfg(feature = "postgres")]
pub use postgres::Database;
pub use transfer::Transferred;
