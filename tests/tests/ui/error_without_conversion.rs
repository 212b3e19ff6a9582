use onefold::capability;

enum PlanError {
    Locked,
}

type Outcome<T> = Result<T, PlanError>;

#[capability(mcp)]
async fn start() -> Outcome<()> {
    Err(PlanError::Locked)
}

fn main() {}
