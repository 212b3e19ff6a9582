//! A plan of milestones and issues that people and agents work through together, built on Onefold.
//!
//! [`app`] is the whole planner. Its operations are a promise as tools, routes and commands, and Rust code calls them
//! by id too:
//!
//! ```
//! use onefold::Surface;
//! use onefold_planner::{Transition, plan::PlanTransitionInput};
//!
//! let on_the_sample = onefold_planner::app().client();
//! let start = PlanTransitionInput::new("I0001", Transition::Start);
//! assert_eq!(on_the_sample.call(Surface::Direct, "plan.transition", start)?["to"], "ACTIVE");
//! # Ok::<(), onefold::Error>(())
//! ```
//!
//! From the bottom up: `yaml` reads and edits text, `record` is the file format, `rules` derives statuses and
//! findings, `edit` decides what a change writes, `store` makes it last, and [`plan`] declares the capabilities.

mod args;
mod edit;
mod error;
pub mod plan;
mod record;
mod rules;
mod store;
mod text;
mod yaml;

pub use edit::PlanTransitionResult;
pub use error::PlanError;
pub use record::{Id, Transition};
pub use rules::IssueStatus;
#[cfg(feature = "postgres")]
pub use store::Database;
pub use store::PlanStore;

const INSTRUCTIONS: &str = "A plan of milestones and issues. To work: ask `next` for an issue, read it with `record`, \
    `transition` it to `start`, do the work, add `evidence` for each token that it requires, then `transition` it to \
    `done`. To plan: `create` a milestone, then `add` its issues in one batch. `render` shows the whole plan in few \
    words. Statuses are derived and cannot be set; a refusal names all that stands in the way.";

/// The planner: every capability of [`plan`], over the store that its arguments name.
pub fn app() -> onefold::App {
    onefold::app!()
        .name("planner")
        .tool_prefix("majordomus")
        .instructions(INSTRUCTIONS)
        .state_with(async |args: args::PlanArgs| args.open())
        .fixture(async || Ok(onefold::Fixture::new().state(PlanStore::sample()?)))
}
