//! The attribute and macros of Onefold.
