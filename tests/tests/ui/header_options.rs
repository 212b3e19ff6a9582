use onefold::capability;

#[capability(mcp, etag = "version")]
fn without_route() {}

#[capability(http = "POST /a", location = "/a b/{id", header(token = "Authorization"))]
fn malformed() {}

#[capability(http = "POST /b", header(version = "If-Match"), if_match = version)]
fn by_hand() {}

fn main() {}
