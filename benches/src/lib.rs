//! Benchmarks of Onefold and the planner.
