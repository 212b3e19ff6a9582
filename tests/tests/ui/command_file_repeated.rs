#[onefold::capability(cli = "join <@parts>...")]
fn join(parts: Vec<String>) -> String {
    parts.concat()
}

fn main() {}
