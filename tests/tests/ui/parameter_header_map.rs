use onefold::capability;

#[capability(http = "GET /agent")]
fn agent(headers: onefold::http::HeaderMap) -> usize {
    headers.len()
}

fn main() {}
