use onefold::capability;

#[capability(cli = "copy [from] <to>")]
fn copy(from: Option<String>, to: String) -> String {
    from.unwrap_or(to)
}

fn main() {}
