//! Jobs and idempotency keys.

use std::time::Duration;

use onefold::serde_json::{Value, json};
use onefold::{Call, Caller, Error, Surface, capability};

#[capability(mcp, http = "POST /slow", cli = "slow", job(retries = 3, precheck = is_allowed, requires_tasks), idempotent, idempotency = "24h")]
fn slow(call: &Call) -> Option<String> {
    call.job_id().map(String::from)
}

fn is_allowed(_: &Call) -> Result<(), Error> {
    Ok(())
}

#[capability(job)]
async fn starts(call: &Call) -> Result<String, Error> {
    call.start_job("durable.slow", ()).await
}

#[capability]
fn starts_blocking(call: &Call) -> Result<String, Error> {
    call.start_job_blocking("durable.slow", ())
}

pub fn holds() {
    let client = crate::app().client();
    for surface in [Surface::Mcp, Surface::Http, Surface::Cli] {
        let id = client.call(surface, "durable.slow", ()).unwrap();
        assert_eq!(client.call(surface, "jobs.get", json!({ "id": id, "wait": "1s" })).unwrap()["result"], id);
        assert_eq!(client.call(surface, "jobs.cancel", json!({ "id": id })).unwrap()["status"], "succeeded");
        assert!(client.call(surface, "jobs.answer", json!({ "id": id, "answers": {} })).is_err());
        assert!(client.call(surface, "jobs.list", json!({ "status": "succeeded", "limit": 1 })).is_ok());
    }
    for id in ["durable.starts", "durable.starts_blocking"] {
        assert!(client.call(Surface::Direct, id, ()).unwrap().is_string());
    }

    let folder = tempfile::tempdir().unwrap();
    let flags = format!(
        "--jobs-url sqlite://{}/a --workers 2 --job-lease 9s --job-retention 1h --max-queued-jobs 5",
        folder.path().display()
    );
    let parse = |line: String| crate::app().command().unwrap().try_get_matches_from(line.split(' ')).unwrap();
    parse(format!("release slow --detach --idempotency-key k {flags}"));
    onefold::tokio::runtime::Runtime::new().unwrap().block_on(async {
        let service = crate::app().start_with(&parse(format!("release worker {flags}"))).await.unwrap();
        let (settings, ada) = (service.settings(), Caller::new("ada").with_scopes(["*"]));
        assert_eq!((settings.jobs_url.is_some(), settings.workers, settings.max_queued_jobs), (true, 2, 5));
        assert_eq!([settings.job_lease, settings.job_retention], [9, 3600].map(Duration::from_secs));
        let id = service.start_job(&ada, "durable.slow", ()).await.unwrap();
        let job: Value = service.invoke(&ada, "jobs.get", json!({ "id": id, "wait": "30s" })).await.unwrap();
        assert_eq!(job["result"], id);
        assert!(service.invoke::<String>(&ada, "durable.slow", ()).await.is_ok());
        service.shutdown().await;
    });
}
