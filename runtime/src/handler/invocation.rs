//! The argument of a shim.

use std::any::Any;

use super::{Call, Slot, StateValues};
use crate::model::Error;
use crate::schema::Arguments;

/// One run of a handler.
pub struct Invocation {
    pub(crate) call: Call,
    pub(crate) per_call: StateValues,
    pub(crate) wants_text: bool,
    pub(crate) may_hold_floats: bool,
    /// This permit is held until the handler returns, which may be long after its caller has disconnected.
    pub(crate) slot: Slot,
}

impl Invocation {
    /// The input, which the decoder has checked.
    pub fn arguments(&self) -> &Arguments {
        &self.call.context().arguments
    }

    /// The value of a `&T` parameter.
    pub fn state<T: ?Sized + 'static>(&self) -> Result<&T, Error> {
        // Check whether `T` is `Call`. An unsized `T` cannot be downcast to, so downcast a function that returns `&T`.
        let as_call: for<'a> fn(&'a Call) -> &'a Call = |call| call;
        match (&as_call as &dyn Any).downcast_ref::<for<'a> fn(&'a Call) -> &'a T>() {
            Some(as_call) => Ok(as_call(&self.call)),
            None => self.per_call.get().map_or_else(|| self.call.state(), Ok),
        }
    }
}
