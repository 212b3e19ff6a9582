use onefold::capability;

#[capability(mcp)]
struct Ping;

fn main() {
    let _ = Ping;
}
