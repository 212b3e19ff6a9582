use onefold::capability;
use std::sync::Arc;

struct Store;

#[capability(mcp)]
fn count(store: Arc<Store>) -> usize {
    Arc::strong_count(&store)
}

fn main() {}
