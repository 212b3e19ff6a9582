onefold::module! { tags = ["plan"] }

fn main() {}
