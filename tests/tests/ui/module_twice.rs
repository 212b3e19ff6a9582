onefold::module! { plan, scopes = ["admin"] }
onefold::module! { plan, tags = ["plan"] }

fn main() {}
