use onefold::capability;

struct Store(std::cell::Cell<u32>);

#[capability]
impl Store {
    #[capability(mcp)]
    fn count(&self) -> u32 {
        self.0.get()
    }
}

fn main() {}
