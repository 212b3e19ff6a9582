onefold::module! { plan, http = "GET /plan" }

fn main() {}
