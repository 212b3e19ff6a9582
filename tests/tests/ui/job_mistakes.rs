use onefold::capability;

#[capability(http = "POST /a", job, status = 201)]
fn answers_otherwise() {}

#[capability(job(retry = 3))]
fn misspelt() {}

#[capability(resource = "a://b", job)]
fn resource() {}

#[capability(http = "GET /b", idempotency = "24h")]
fn query() {}

fn main() {}
