use onefold::capability;
use onefold::axum::extract::State;

#[capability(http = "GET /motto")]
fn motto(State(text): State<String>) -> String {
    text
}

fn main() {}
