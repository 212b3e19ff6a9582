use onefold::{Code, Surface};
use serde_json::{Value, json};

use super::{Deployment, printed};

const SURFACES: [Surface; 4] = [Surface::Direct, Surface::Http, Surface::Mcp, Surface::Cli];

#[test]
fn check_and_bench_run_jobs_to_their_end_in_a_store_of_their_own() {
    let site = Deployment::on_sqlite();
    let report = printed(site.run("check"));
    assert!(
        report.ends_with("failures: 0, warnings: 0") && report.replace(' ', "").contains("t.once8runs"),
        "{report}"
    );
    let matrix = printed(site.run("bench --list"));
    assert!(matrix.replace(' ', "").contains("t.againhttpcovered"), "{matrix}");
    assert!(printed(site.run("bench t.largest/http")).contains("t.largest/http/default"));
    assert_eq!(site.folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_test_client_follows_a_job_and_cancels_it_on_every_surface() {
    let client = onefold_tests::durable::app().client();
    for surface in SURFACES {
        let mut running = client.start(surface, "t.once", json!({ "label": "a", "gated": true }));
        assert_eq!(running.next_progress().unwrap().message, "started");
        let observed = running.cancel();
        assert_eq!((observed.result.unwrap_err().code(), observed.was_cancelled), (Code::Cancelled, true), "{surface}");
        assert_eq!(observed.status.map(u16::from), (surface == Surface::Http).then_some(202));
    }
}

#[test]
fn openapi_types_the_result_of_each_job() {
    let site = Deployment::on_sqlite();
    let document: Value = printed(site.run("openapi")).parse().unwrap();
    let once = &document["paths"]["/once"]["post"];
    assert_eq!(Vec::from_iter(once["responses"].as_object().unwrap().keys()), ["202", "400", "422", "503", "default"]);
    assert_eq!(once["parameters"][0]["name"], "Idempotency-Key");
    let mut schema = once["responses"]["202"]["content"]["application/json"]["schema"].clone();
    assert_eq!(schema["properties"]["result"]["$ref"], "#/components/schemas/Done");

    schema["components"] = document["components"].clone();
    let server = site.server("");
    let ended = super::settled(&server, &super::start(&server, "/once", json!({ "label": "a" })));
    jsonschema::validate(&schema, &ended).unwrap();
}

#[test]
fn the_reference_says_what_a_job_answers() {
    let site = Deployment::on_sqlite();
    printed(site.run(&format!("docs --out {}", site.folder.path().display())));
    let page = std::fs::read_to_string(site.folder.path().join("t.once.md")).unwrap();
    for text in ["It is a job", "outcome_unknown", "Answers 202", "Answers 400", "Idempotency key"] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
}

mod rivals {
    use onefold::capability;

    #[capability(job)]
    fn export() {}

    #[capability(id = "jobs.list")]
    fn own_list() {}

    #[capability(mcp = "jobs_get", http = "GET /jobs/{number}", cli = "jobs cancel")]
    fn vacancy(_number: u8) {}
}

#[test]
fn the_built_in_capabilities_yield_each_name_to_the_app() {
    let client = onefold::app!(rivals).client();
    assert_eq!(client.call(Surface::Direct, "jobs.list", ()), Ok(Value::Null));
    for surface in SURFACES {
        assert_eq!(client.call(surface, "rivals.vacancy", json!({ "number": 1 })), Ok(Value::Null));
    }
    for (surface, id) in [(Surface::Cli, "jobs.get"), (Surface::Mcp, "jobs.cancel")] {
        assert_eq!(client.call(surface, id, json!({ "id": "x" })).unwrap_err().code(), Code::NotFound);
    }
}

mod unfit {
    use onefold::{Items, Upload, capability};

    #[capability(job(retries = 1))]
    fn unsafe_retry() {}

    #[capability(job)]
    fn stream() -> Items<'static, u8> {
        Items::iter([])
    }

    #[capability(idempotency = "1h")]
    fn upload(_file: Upload) {}
}

#[test]
fn what_cannot_be_stored_or_repeated_stops_the_start() {
    let problems = onefold::app!(unfit).command().unwrap_err().to_string();
    for text in ["add `idempotent`", "`job` cannot work with a stream", "`idempotency` cannot work with an upload"] {
        assert!(problems.contains(text), "{problems}");
    }
}
