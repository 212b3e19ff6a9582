use onefold::capability;

#[capability(cli = "greet <name> <name>")]
fn greet(name: String) -> String {
    name
}

fn main() {}
