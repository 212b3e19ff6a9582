//! The apps that the integration tests and the real clients call.

#![allow(missing_docs, reason = "doc comments here are test data")]

pub mod bookshop;
pub mod conformance;
pub mod greet;
pub mod guarded;
#[cfg(doctest)]
mod manual;
pub mod shapes;
pub mod shop;
pub mod timed;
pub mod workshop;

/// The app that `TEST_APP` names.
pub fn app(name: &str) -> Option<onefold::App> {
    let app = match name {
        "bookshop" => bookshop::app(),
        "conformance" => conformance::app(),
        "greet" => greet::app(),
        "shapes" => shapes::app(),
        "planner" => onefold_planner::app(),
        "shop" => shop::app(),
        "covered" => timed::covered::app(),
        "loaded" => timed::loaded::app(),
        "workshop" => workshop::app(),
        "guarded" => guarded::app(),
        "keyed" => guarded::keyed(),
        "mounted" => guarded::mounted(),
        _ => return None,
    };
    Some(app.name(name))
}
