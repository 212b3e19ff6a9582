use onefold::capability;

struct Store<T>(T);

#[capability]
impl<T> Store<T> {
    #[capability(mcp)]
    fn count(&self) -> u32 {
        0
    }

    #[capability(mcp)]
    fn clear(&self) {}
}

fn main() {}
