use onefold::capability;

struct Store;

#[capability]
impl Store {
    #[capability(mcp)]
    fn count(&mut self) -> u32 {
        0
    }
}

fn main() {}
