use onefold::capability;

#[capability(mcp)]
fn ping(_: u32) {}

fn main() {}
