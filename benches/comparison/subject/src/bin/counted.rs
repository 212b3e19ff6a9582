//! The app, which says as it exits how often it has allocated.

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

fn main() -> std::process::ExitCode {
    let exit = subject::app().run();
    let stats = ALLOCATOR.stats();
    eprintln!("allocations: {}", stats.allocations + stats.reallocations);
    exit
}
