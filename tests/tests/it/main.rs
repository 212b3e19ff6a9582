//! The one integration binary.

mod cli;
mod openapi;
mod planner;
mod process;
mod reference;
