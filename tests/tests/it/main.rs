//! The one integration binary.

mod planner;
mod process;
