use onefold::capability;

#[capability(mcp, alias(cli = "old"))]
fn without_the_surface() {}

#[capability(http = "POST /a", alias(http = "GET /a"))]
fn command_on_get() {}

#[capability(mcp, alias = "old")]
fn bare() {}

fn main() {}
