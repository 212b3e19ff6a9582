//! The apps that the integration tests and the real clients call.

#![allow(missing_docs, reason = "doc comments here are test data")]

pub mod agents;
pub mod board;
pub mod commands;
pub mod conformance;
pub mod conformance_tasks;
pub mod depot;
pub mod documents;
pub mod durable;
pub mod durable_changed;
pub mod generator;
pub mod greet;
pub mod guarded;
#[cfg(doctest)]
mod manual;
pub mod measured;
pub mod own_routes;
pub mod properties;
pub mod protocol;
pub mod services;
pub mod shapes;
pub mod timed;
pub mod transfers;

/// The app that `TEST_APP` names.
pub fn app(name: &str) -> Option<onefold::App> {
    let app = match name {
        "agents" => agents::app(),
        "depot" => depot::app(),
        "documents" => documents::app(),
        "conformance" => conformance::app(),
        "conformance_tasks" => conformance_tasks::app(),
        // These three have a name of their own, under which their state is stored.
        "board" => return Some(board::app()),
        "durable" => return Some(durable::app()),
        "durable_changed" => return Some(durable_changed::app()),
        "greet" => greet::app(),
        "shapes" => shapes::app(),
        "planner" => onefold_planner::app(),
        "commands" => commands::app(),
        "covered" => timed::covered::app(),
        "loaded" => timed::loaded::app(),
        "protocol" => protocol::app(),
        "guarded" => guarded::app(),
        "services" => services::app(),
        "transfers" => transfers::app(),
        "own_routes" => own_routes::app(),
        "keyed" => guarded::keyed(),
        "mounted" => guarded::mounted(),
        _ => return None,
    };
    Some(app.name(name))
}
