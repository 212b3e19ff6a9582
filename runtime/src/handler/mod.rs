//! What a handler sees, and what the macro leaves beside it.

mod call;
mod descriptor;
mod invocation;
mod notices;
mod origin;
mod reply;
mod shim;
mod state;

pub use call::Call;
pub use descriptor::{
    Benchmark, CAPABILITIES, CaseSource, Completer, Declaration, Described, Descriptor, MODULES, Opt, Shim,
};
pub use invocation::Invocation;
pub use notices::Notices;
pub use reply::Reply;
pub use shim::{Ask, FieldSlot, Otherwise, boxed, cases, completer, encoder, field, holds, rendered, state};
pub use state::{Fixture, StateKey, States};

pub(crate) use call::Context;
pub(crate) use notices::{Addressed, Notice};
pub(crate) use origin::{Observer, Origin, Progress, RequestId, header};
pub(crate) use state::Erased;
