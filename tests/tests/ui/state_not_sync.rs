use onefold::capability;
use std::cell::Cell;

#[capability(mcp)]
fn read(counter: &Cell<u32>) -> u32 {
    counter.get()
}

fn main() {}
