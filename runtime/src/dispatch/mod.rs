//! The path that every call takes.
//!
//! ```text
//! authorize -> limit -> decode and validate -> middleware -> cache -> handler -> encode
//! ```

mod batch;
mod buffered;
mod cache;
mod chain;
mod complete;
mod definition;
mod dispatcher;
#[cfg(feature = "jobs")]
mod durable;
mod gather;
mod histogram;
mod hooks;
mod invoke;
#[cfg(feature = "jobs")]
mod job_access;
#[cfg(feature = "jobs")]
mod job_metrics;
#[cfg(feature = "jobs")]
mod job_run;
mod lifetime;
mod metrics;
mod observe;
mod offload;
mod own_route;
mod quota;
mod rate;
mod request;
mod stream;
mod transfer;
mod weighted;

pub(crate) use buffered::{buffer_quota, holding};
pub use chain::Next;
pub(crate) use definition::AppDefinition;
pub(crate) use dispatcher::Dispatcher;
pub(crate) use gather::{Gathered, Limit, MAX_GATHERED_BYTES};
pub(crate) use hooks::Hooks;
pub(crate) use invoke::MAX_NESTING;
pub(crate) use metrics::count_dropped_log_line;
pub(crate) use observe::{for_remote, log_failure, reported, reported_for};
pub(crate) use offload::{MAX_INLINE_SCAN, MAX_INLINE_WALK};
pub(crate) use own_route::is_in_own_route;
pub(crate) use quota::{Quota, Share};
pub(crate) use rate::{Spending, is_large};
pub(crate) use request::CallRequest;
pub(crate) use stream::ItemStream;
pub(crate) use weighted::{WeightedCache, weighted_cache};
#[cfg(feature = "jobs")]
pub(crate) use {durable::shown, job_run::JobRun};
