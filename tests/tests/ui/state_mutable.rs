use onefold::capability;

struct Counter(u32);

#[capability(mcp)]
fn bump(counter: &mut Counter) {
    counter.0 += 1;
}

fn main() {}
