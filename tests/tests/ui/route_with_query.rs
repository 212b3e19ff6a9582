use onefold::capability;

#[capability(http = "GET /items?limit={limit}")]
fn items(limit: u32) -> u32 {
    limit
}

fn main() {}
