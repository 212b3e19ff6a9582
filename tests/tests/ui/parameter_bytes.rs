use onefold::capability;

#[capability(http = "POST /hook")]
fn hook(body: onefold::axum::body::Bytes) -> usize {
    body.len()
}

fn main() {}
