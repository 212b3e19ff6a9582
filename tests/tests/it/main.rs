//! The one integration binary.

mod bench;
mod cli;
mod contract;
mod openapi;
mod planner;
mod process;
mod reference;
