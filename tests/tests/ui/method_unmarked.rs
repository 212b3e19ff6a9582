use onefold::capability;

struct Store;

#[capability]
impl Store {
    pub fn count(&self) -> u32 {
        0
    }
}

fn main() {}
