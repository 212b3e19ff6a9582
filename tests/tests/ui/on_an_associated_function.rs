use onefold::capability;

struct Store;

impl Store {
    #[capability(mcp)]
    fn version() -> u32 {
        1
    }
}

fn main() {}
