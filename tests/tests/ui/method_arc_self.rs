use onefold::capability;

struct Store;

#[capability]
impl Store {
    #[capability(mcp)]
    fn count(self: std::sync::Arc<Self>) -> u32 {
        0
    }
}

fn main() {}
