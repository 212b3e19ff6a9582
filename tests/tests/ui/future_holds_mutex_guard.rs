use onefold::capability;
use std::sync::Mutex;

#[capability(mcp)]
async fn count(total: &Mutex<u32>) -> u32 {
    let guard = total.lock().unwrap();
    std::future::ready(()).await;
    *guard
}

fn main() {}
