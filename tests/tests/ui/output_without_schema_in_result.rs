use onefold::capability;

#[derive(serde::Serialize)]
struct Report;

#[capability(mcp)]
async fn report() -> Result<Vec<Report>, onefold::Error> {
    Ok(vec![Report])
}

fn main() {}
