use onefold::capability;

#[capability(mcp)]
fn feed() -> futures_util::stream::BoxStream<'static, u8> {
    Box::pin(futures_util::stream::iter([1]))
}

fn main() {}
