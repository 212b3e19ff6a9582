//! The one integration binary.

mod agreement;
mod bench;
mod check;
mod cli;
mod contract;
mod decoding;
mod http;
mod imports;
mod jobs;
mod load;
mod mcp;
mod openapi;
mod planner;
mod process;
mod production;
mod properties;
mod reference;
mod registry;
mod releases;
mod remote;
mod replies;
mod services;
mod state;
mod transfers;
mod ui;
