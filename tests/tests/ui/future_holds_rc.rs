use onefold::capability;
use std::rc::Rc;

#[capability(mcp)]
async fn count() -> u32 {
    let shared = Rc::new(1);
    std::future::ready(()).await;
    *shared
}

fn main() {}
