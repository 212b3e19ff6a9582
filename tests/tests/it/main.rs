//! The one integration binary.

mod bench;
mod cli;
mod contract;
mod mcp;
mod openapi;
mod planner;
mod process;
mod reference;
mod ui;
