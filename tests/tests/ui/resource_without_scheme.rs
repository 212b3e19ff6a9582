use onefold::capability;

#[capability(resource = "/issues/{id}")]
fn issue(id: String) -> String {
    id
}

fn main() {}
