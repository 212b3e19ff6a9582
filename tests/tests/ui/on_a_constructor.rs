use onefold::capability;

struct Store;

impl Store {
    #[capability(mcp)]
    fn open() -> Self {
        Self
    }
}

fn main() {}
