use serde_json::{Value, json};

use super::{Deployment, id_of, job, settled, start};
use crate::process::eventually;
use crate::production::logs;

#[test]
fn a_job_is_acknowledged_by_one_process_and_run_by_another() {
    let site = Deployment::new();
    let server = site.server("--workers 0 --timeout 1s --log-level info");
    let response = server.send("POST /once", &[("x-request-id", "first")], r#"{"label":"a","gated":true}"#);
    let (id, accepted) = (id_of(&response), response.json());
    assert_eq!(response.header("location"), format!("/jobs/{id}"));
    assert_eq!(
        Vec::from_iter(accepted.as_object().unwrap().keys()),
        ["id", "capability", "status", "created_at", "updated_at"]
    );
    assert_eq!([&accepted["capability"], &accepted["status"]], ["t.once", "queued"]);
    assert_eq!(job(&server, &id), accepted);
    assert!(server.get("/metrics").text().contains("onefold_jobs_queued{capability=\"t.once\"} 1\n"));
    logs(&server, &format!("job_id=\"{id}\" request_id=\"first\""));

    let worker = site.worker("--timeout 1ms --log-level info");
    let progress = json!({ "done": 1, "total": 2, "message": "started" });
    eventually("the progress is stored", || job(&server, &id)["progress"] == progress);
    assert_eq!(settled(&server, &id)["status"], "running", "the wait ends before the deadline");
    site.open_gate("a");
    eventually("it succeeds", || settled(&server, &id)["status"] == "succeeded");
    let ended = job(&server, &id);
    let result =
        json!({ "label": "a", "process": worker.process_id(), "caller": "local", "has_headers": false, "starts": 1 });
    assert_eq!([&ended["result"], &ended["progress"]["done"]], [&result, &json!(2)]);
    logs(&worker, &format!("request_id=\"first\" job_id=\"{id}\""));
}

#[test]
fn invalid_input_is_refused_before_it_is_stored() {
    let site = Deployment::new();
    let server = site.server("");
    for input in [json!({}), json!({ "label": "a", "_address": "nowhere" })] {
        assert_eq!(server.post("/once", input).status, 400);
    }
    assert_eq!(server.post("/launch", json!({})).status, 428);
    assert_eq!(server.get("/jobs").json(), json!({ "items": [] }));
    for id in ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "%00", "'%20OR%201=1"] {
        assert_eq!(server.get(&format!("/jobs/{id}")).status, 404);
    }
}

#[test]
fn cancelling_works_in_every_status_and_across_processes() {
    let site = Deployment::new();
    let server = site.server("--workers 0");
    let cancel = |id: &str| server.post(&format!("/jobs/{id}/cancel"), json!({})).json();
    let queued = start(&server, "/once", json!({ "label": "queued" }));
    assert_eq!(cancel(&queued)["error"], json!({ "code": "cancelled", "message": "the job was cancelled" }));

    let _worker = site.worker("");
    let asking = start(&server, "/wipe", json!({}));
    assert_eq!(settled(&server, &asking)["status"], "input_required");
    assert_eq!((&cancel(&asking)["status"], job(&server, &asking).get("questions")), (&json!("cancelled"), None));

    let stubborn = start(&server, "/once", json!({ "label": "stubborn", "gated": true, "stubborn": true }));
    let running = start(&server, "/once", json!({ "label": "running", "gated": true }));
    site.sees("start stubborn");
    site.sees("start running");
    assert_eq!([&cancel(&stubborn)["status"], &cancel(&running)["status"]], ["running"; 2]);
    let ended = settled(&server, &running);
    assert_eq!([&ended["status"], &ended["error"]["message"]], ["cancelled", "stopped early"]);
    site.open_gate("stubborn");
    let ended = settled(&server, &stubborn);
    assert_eq!((&ended["status"], &cancel(&stubborn)), (&json!("succeeded"), &ended));
    assert_eq!(site.count("start queued"), 0);
}

#[test]
fn questions_wait_for_answers_that_fit() {
    let site = Deployment::new();
    let (server, _worker) = (site.server("--workers 0"), site.worker(""));
    let id = start(&server, "/wipe", json!({}));
    let keys = |job: Value| Vec::from_iter(job["questions"].as_array().unwrap().iter().map(|it| it["key"].clone()));
    assert_eq!(keys(settled(&server, &id)), ["first", "second"]);

    let answer = |answers| server.post(&format!("/jobs/{id}/answer"), json!({ "answers": answers }));
    for (wrong, cause) in [(json!({ "frist": null }), "`first`"), (json!({ "first": { "sure": 3 } }), "`sure`")] {
        let refusal = answer(wrong);
        assert!(refusal.status == 400 && refusal.text().contains(cause), "{}", refusal.text());
    }
    assert_eq!(keys(answer(json!({ "second": { "sure": true } })).json()), ["first"]);
    assert_eq!(answer(json!({ "first": { "sure": true } })).status, 200);
    assert_eq!(settled(&server, &id)["result"], "wiped");
    assert_eq!(answer(json!({ "first": null })).json()["reason"], "no_question");
}

#[test]
fn only_a_passing_failure_is_retried_and_only_so_often() {
    let site = Deployment::new();
    let server = site.server("");
    let table = [
        ("recovers", "timeout", 1, json!(2), Value::Null, 2),
        ("gives-up", "unavailable", 9, Value::Null, json!("a secret cause"), 3),
        ("refused", "refused", 1, Value::Null, json!("a secret cause"), 1),
        ("broken", "internal", 1, Value::Null, json!("internal error; the server's log has the cause"), 1),
    ];
    let ids = table.each_ref().map(|(label, code, times, ..)| {
        start(&server, "/flaky", json!({ "label": label, "code": code, "times": times }))
    });
    for (id, (label, _, _, result, message, starts)) in ids.iter().zip(table) {
        let ended = settled(&server, id);
        assert_eq!((&ended["result"], &ended["error"]["message"]), (&result, &message), "{label}");
        assert_eq!(site.count(&format!("start {label}")), starts, "{label}");
    }
    let metrics = server.get("/metrics");
    for line in [
        r#"onefold_job_runs_total{capability="t.flaky",outcome="unavailable"} 3"#,
        r#"onefold_job_wait_seconds_count{capability="t.flaky"} 7"#,
        r#"onefold_job_run_seconds_count{capability="t.flaky"} 7"#,
        r#"onefold_calls_total{capability="t.flaky",surface="http",outcome="ok"} 4"#,
    ] {
        assert!(metrics.text().lines().any(|other| other == line), "{line} is not in {}", metrics.text());
    }
}

#[test]
fn a_job_that_times_out_keeps_its_slot_until_its_handler_returns() {
    let site = Deployment::new();
    let server = site.server("--workers 1");
    let slow = start(&server, "/brief", json!({ "label": "slow", "gated": true, "stubborn": true }));
    assert_eq!(settled(&server, &slow)["error"]["code"], "timeout");
    let next = start(&server, "/once", json!({ "label": "next" }));
    assert_eq!(server.get(&format!("/jobs/{next}?wait=300ms")).json()["status"], "queued");
    site.open_gate("slow");
    assert_eq!([&settled(&server, &next)["status"], &job(&server, &slow)["status"]], ["succeeded", "failed"]);
}

#[test]
fn a_handler_runs_a_job_as_a_part_of_itself_or_starts_it() {
    let site = Deployment::new();
    let server = site.server("--workers 1");
    let result = settled(&server, &start(&server, "/chain", json!({})))["result"].clone();
    assert_eq!(result[0]["label"], "part");
    assert_eq!(settled(&server, result[1].as_str().unwrap())["result"]["label"], "next");
    assert_eq!(server.get("/jobs").json()["items"].as_array().unwrap().len(), 2);
}

#[test]
fn a_result_keeps_every_digit() {
    let site = Deployment::new();
    let server = site.server("");
    let id = id_of(&server.get("/largest"));
    assert!(server.get(&format!("/jobs/{id}?wait=40s")).text().contains(&format!("\"result\":{},", u128::MAX)));
}

#[test]
fn a_full_queue_refuses_racing_requests_on_two_replicas() {
    let site = Deployment::new();
    let servers = [0, 1].map(|_| site.server("--workers 0 --max-queued-jobs 5"));
    let responses: Vec<_> = std::thread::scope(|scope| {
        let send = |n: usize| {
            let server = &servers[n % 2];
            scope.spawn(move || server.post("/once", json!({ "label": "a" })))
        };
        (0..24).map(send).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (accepted, refused): (Vec<_>, Vec<_>) = responses.into_iter().partition(|response| response.status == 202);
    assert_eq!(accepted.len(), 5);
    assert!(
        refused
            .iter()
            .all(|it| it.status == 503 && it.json()["reason"] == "queue_full" && it.header("retry-after") == "10")
    );
    servers[0].post(&format!("/jobs/{}/cancel", id_of(&accepted[0])), json!({}));
    start(&servers[1], "/once", json!({ "label": "a" }));
}

#[test]
fn the_list_pages_from_the_newest_and_leaves_results_out() {
    let site = Deployment::new();
    let server = site.server("");
    let ids = ["/again", "/wipe", "/again"].map(|path| {
        let id = start(&server, path, if path == "/wipe" { json!({}) } else { json!({ "label": "a" }) });
        settled(&server, &id);
        id
    });
    let listed = |page: &Value| Vec::from_iter(page["items"].as_array().unwrap().iter().map(|job| job["id"].clone()));
    let first = server.get("/jobs?limit=2").json();
    assert_eq!((listed(&first), first["items"][0].get("result")), (vec![json!(ids[2]), json!(ids[1])], None));
    let second = server.get(&format!("/jobs?limit=2&cursor={}", first["next_cursor"].as_str().unwrap())).json();
    assert_eq!((listed(&second), second.get("next_cursor")), (vec![json!(ids[0])], None));
    assert_eq!(listed(&server.get("/jobs?status=input_required").json()), [json!(ids[1])]);
}

#[test]
fn retention_ends_finished_and_unanswered_jobs_and_no_others() {
    let site = Deployment::new();
    let server = site.server("--job-retention 2s --job-lease 1s");
    let running = start(&server, "/again", json!({ "label": "running", "gated": true }));
    let (done, asking) = (start(&server, "/again", json!({ "label": "done" })), start(&server, "/wipe", json!({})));
    eventually("nobody has answered", || job(&server, &asking)["error"]["reason"] == "unanswered");
    eventually("both are gone", || [&done, &asking].iter().all(|id| job(&server, id)["code"] == "not_found"));
    site.open_gate("running");
    assert_eq!(settled(&server, &running)["status"], "succeeded");
}
