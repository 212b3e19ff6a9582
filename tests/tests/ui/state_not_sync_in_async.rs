use onefold::capability;

trait Store {
    fn count(&self) -> u32;
}

#[capability(mcp)]
async fn count(store: &dyn Store) -> u32 {
    store.count()
}

fn main() {}
