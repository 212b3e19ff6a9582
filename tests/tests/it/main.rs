//! The one integration binary.

mod cli;
mod planner;
mod process;
