//! The one integration binary.

mod cli;
mod openapi;
mod planner;
mod bench;
mod contract;
mod process;
mod reference;
