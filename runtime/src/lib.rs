#![doc = include_str!("guide.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
// The lower layers have code for every surface, so some of it is unused if a feature is off.
#![cfg_attr(
    not(all(
        feature = "mcp",
        feature = "http",
        feature = "cli",
        feature = "docs",
        feature = "bench",
        feature = "jobs",
        feature = "remote",
        feature = "otel",
        feature = "valkey"
    )),
    allow(dead_code, unused_imports)
)]

// A module imports only from the groups below its own.
mod app;

// The modules that run an app's cases.
#[cfg(feature = "bench")]
mod bench;
mod check;

pub mod testing;

#[cfg(feature = "http")]
mod server;

// The surfaces.
mod cli;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "http")]
mod routes;

#[cfg(any(feature = "mcp", feature = "http", feature = "remote"))]
mod remote;

#[cfg(feature = "jobs")]
mod jobs;

#[cfg(feature = "docs")]
mod reference;

// The other documents.
mod contract;
#[cfg(feature = "http")]
mod openapi;
#[cfg(feature = "http")]
mod packages;
#[cfg(feature = "cli")]
mod skill;

mod dispatch;
#[cfg(any(feature = "cli", feature = "docs", feature = "http"))]
mod generated;
mod targets;
mod text;

#[cfg(feature = "jobs")]
mod store;
#[cfg(feature = "valkey")]
mod valkey;

mod registry;

mod handler;

mod binding;

mod schema;
mod telemetry;

mod model;
#[cfg(any(feature = "jwt", feature = "otel", feature = "remote", feature = "valkey"))]
mod tls;

pub use app::{App, Service};
pub use dispatch::Next;
pub use handler::{Call, Fixture, Notices, Progress, Reply};
#[cfg(feature = "mcp")]
pub use mcp::McpHandler;
pub use model::{
    Answer, Caller, Capability, Case, Cases, Code, Content, Cursor, Download, Error, File, ItemSender, Items, Kind,
    LogFormat, Messages, Page, Patch, Rate, Settings, Skill, Stability, Surface, Upload,
};
pub use registry::Capabilities;
#[cfg(feature = "remote")]
pub use remote::{Remote, RemoteCall, RemoteItems};

#[cfg(feature = "http")]
pub use axum;
#[cfg(feature = "criterion")]
pub use criterion;
#[cfg(feature = "mcp")]
pub use rmcp;
pub use {anyhow, bytes, clap, futures_core, http, schemars, serde, serde_json, tokio, tracing};

#[doc = include_str!("capability.md")]
pub use onefold_macros::capability;

/// Sets the module name and the default options for the capabilities in this Rust module and its submodules.
///
/// You can set defaults for `tags`, `stability`, `benchmark`, `scopes`, `idempotent`, `destructive` and `open_world`.
///
/// ```standalone_crate
/// mod issues {
///     onefold::module! {
///         /// Issues and their lifecycle.
///         plan, tags = ["plan"], destructive = false, open_world = false,
///     }
///
///     /// Count the open issues. Its id is `plan.count`.
///     #[onefold::capability(mcp, kind = query)]
///     fn count() -> u32 {
///         3
///     }
/// }
/// # fn main() { assert!(onefold::app!().client().call(onefold::Surface::Direct, "plan.count", ()).is_ok()) }
/// ```
pub use onefold_macros::module;

/// Creates an [`App`] with this package's name, version, description and capabilities.
///
/// `app!(some::module)` takes only that module's capabilities, so one test binary can hold many apps.
#[macro_export]
macro_rules! app {
    ($($module:tt)*) => {
        $crate::App::__of_package(
            match ::core::option_env!("CARGO_BIN_NAME") {
                ::core::option::Option::Some(name) => name,
                ::core::option::Option::None => ::core::env!("CARGO_PKG_NAME"),
            },
            ::core::env!("CARGO_PKG_VERSION"),
            ::core::env!("CARGO_PKG_DESCRIPTION"),
            $crate::capabilities!($($module)*),
        )
    };
}

/// Returns this package's [`Capabilities`]. With a path, returns only those of that module and its submodules.
///
/// A library returns them from a function, and a binary passes them to [`App::include`]. This is the only way to add a
/// dependency's capabilities to an app.
///
/// ```
/// pub fn capabilities() -> onefold::Capabilities {
///     onefold::capabilities!()
/// }
/// ```
#[macro_export]
macro_rules! capabilities {
    () => {
        $crate::Capabilities::__select(::core::env!("CARGO_PKG_NAME"), ::core::option::Option::None)
    };
    ($($segment:ident)::+) => {
        $crate::Capabilities::__select(
            ::core::env!("CARGO_PKG_NAME"),
            ::core::option::Option::Some((::core::module_path!(), ::core::stringify!($($segment)::+))),
        )
    };
}

/// Items for generated code. They can change in any release, so the macro crate is pinned to this exact version.
#[doc(hidden)]
pub mod __private {
    pub use linkme;

    pub use crate::__needs_jobs as needs_jobs;
    pub use crate::__register as register;
    pub use crate::binding::Positional;
    pub use crate::handler::{
        Ask, Benchmark, CAPABILITIES, CaseSource, Declaration, Descriptor, FieldSlot, JobOptions, MODULES, Opt,
        Otherwise, ReplyAsJson, Shim, UiOptions, boxed, cases, completer, encoder, holds, rendered, state,
    };
    pub use crate::model::{Kind, Stability};
}
