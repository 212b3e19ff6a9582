//! A plan of milestones and issues that people and agents work through together.
#![allow(dead_code, unused_imports)]

mod edit;
mod error;
mod record;
mod rules;
mod store;
mod text;
mod yaml;

pub use error::PlanError;
pub use record::Transition;
pub use store::PlanStore;
