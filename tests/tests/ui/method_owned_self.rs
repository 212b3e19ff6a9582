use onefold::capability;

struct Store;

#[capability]
impl Store {
    #[capability(mcp)]
    fn count(self) -> u32 {
        0
    }
}

fn main() {}
