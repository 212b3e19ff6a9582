use onefold::capability;

#[capability(http = "GET /items/:id")]
fn item(id: u32) -> u32 {
    id
}

fn main() {}
