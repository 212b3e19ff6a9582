use onefold::capability;

#[capability(mcp)]
fn feed() -> impl futures_util::Stream<Item = u8> {
    futures_util::stream::iter([1])
}

#[capability(mcp)]
fn rows() -> Result<impl Iterator<Item = u8>, onefold::Error> {
    Ok(0..9)
}

#[capability(mcp, max_body = "plenty")]
fn put(_file: onefold::Upload) {}

fn main() {}
