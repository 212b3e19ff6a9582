//! The one integration binary.

mod agreement;
mod bench;
mod check;
mod cli;
mod contract;
mod decoding;
mod http;
mod layers;
mod mcp;
mod openapi;
mod planner;
mod process;
mod production;
mod reference;
mod registry;
mod releases;
mod state;
mod ui;
