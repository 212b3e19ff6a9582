use onefold::capability;

fn ids() -> Vec<u32> {
    Vec::new()
}

#[capability(resource = "plan://issue/{id}", complete(id = ids))]
fn issue(id: String) -> String {
    id
}

fn main() {}
