use onefold::capability;

#[capability(mcp)]
fn whoami(call: onefold::Call) -> String {
    call.caller().id().to_string()
}

fn main() {}
