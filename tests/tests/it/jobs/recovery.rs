use serde_json::json;

use super::{Deployment, job, settled, start};
use crate::process::{Server, eventually, signal};
use crate::production::logs;

#[test]
fn the_job_of_a_dead_worker_runs_again_only_if_that_is_safe() {
    let site = Deployment::new();
    let (server, worker) = (site.server("--workers 0 --job-lease 2s"), site.worker("--job-lease 2s"));
    let [once, again] = ["once", "again"].map(|label| {
        let id = start(&server, &format!("/{label}"), json!({ "label": label, "gated": true }));
        site.sees(&format!("start {label}"));
        id
    });
    assert_eq!(server.get(&format!("/jobs/{once}?wait=4s")).json()["status"], "running", "a live worker keeps its job");
    drop(worker);
    let error = &settled(&server, &once)["error"];
    assert_eq!([&error["code"], &error["reason"]], ["timeout", "outcome_unknown"]);
    eventually("the other is queued", || job(&server, &again)["status"] == "queued");

    ["once", "again"].iter().for_each(|label| site.open_gate(label));
    let _worker = site.worker("");
    assert_eq!(settled(&server, &again)["result"]["starts"], 2);
    assert_eq!(site.count("start once"), 1);
}

#[test]
fn a_worker_that_was_only_paused_cannot_overwrite_the_outcome() {
    let site = Deployment::new();
    let (server, paused) = (site.server("--workers 0 --job-lease 2s"), site.worker("--job-lease 2s"));
    let ids = ["once", "again"].map(|label| {
        let id = start(&server, &format!("/{label}"), json!({ "label": label, "gated": true, "stubborn": true }));
        site.sees(&format!("start {label}"));
        id
    });
    // A process that is paused while it writes to SQLite blocks all others, so try again until it holds no lock.
    eventually("it is paused", || {
        signal(paused.process_id(), "STOP");
        let is_free = server.get("/largest").status == 202;
        if !is_free {
            signal(paused.process_id(), "CONT");
            std::thread::sleep(std::time::Duration::from_millis(750));
        }
        is_free
    });
    ["once", "again"].iter().for_each(|label| site.open_gate(label));
    let other = site.worker("--job-lease 2s");
    let outcomes = ids.each_ref().map(|id| settled(&server, id));
    assert_eq!(outcomes[0]["error"]["reason"], "outcome_unknown");
    assert_eq!(outcomes[1]["result"]["process"], other.process_id());

    drop(other);
    signal(paused.process_id(), "CONT");
    eventually("its runs have ended", || [site.count("end once"), site.count("end again")] == [1, 2]);
    logs(&paused, "was taken for dead");
    let later = start(&server, "/once", json!({ "label": "later" }));
    assert_eq!(settled(&server, &later)["result"]["process"], paused.process_id());
    assert_eq!(ids.map(|id| job(&server, &id)), outcomes);
}

#[test]
fn sigterm_finishes_the_running_job_and_leaves_the_queued_one() {
    for command in ["worker", "serve"] {
        let site = Deployment::new();
        let front = site.server("--workers 0");
        let mut process = if command == "worker" { site.worker("--workers 1") } else { site.server("--workers 1") };
        let running = start(&front, "/once", json!({ "label": "a", "gated": true }));
        site.sees("start a");
        let queued = start(&front, "/once", json!({ "label": "b" }));
        process.terminate();
        assert_eq!(front.get(&format!("/jobs/{running}?wait=500ms")).json()["status"], "running");
        site.open_gate("a");
        assert!(process.wait().success());
        assert_eq!([&job(&front, &running)["status"], &job(&front, &queued)["status"]], ["succeeded", "queued"]);
    }
}

#[test]
fn sigterm_waits_only_until_the_drain_timeout() {
    let site = Deployment::new();
    let mut worker = site.worker("--drain-timeout 100ms");
    super::printed(site.run("once a --gated --detach"));
    site.sees("start a");
    worker.terminate();
    assert!(worker.wait().success());
    logs(&worker, "jobs still running");
}

#[test]
fn a_worker_leaves_the_jobs_that_it_lacks_until_nobody_has_them() {
    let site = Deployment::new();
    let old = site.server("--workers 0 --job-lease 1s");
    let [stale, kept] = ["/once", "/again"].map(|path| start(&old, path, json!({ "label": "a" })));
    let gone = start(&old, "/wipe", json!({}));
    let new = Server::of(&mut site.command_of("durable_changed", "serve --job-lease 1s"));
    let error = &settled(&new, &stale)["error"];
    assert_eq!([&error["code"], &error["reason"]], ["invalid_input", "stale_input"]);
    assert!(error["message"].as_str().unwrap().contains("`label`"), "{error}");

    assert_eq!(new.get(&format!("/jobs/{kept}?wait=12s")).json()["status"], "queued", "ten leases have passed");
    let chosen = site.worker("--tag again --job-lease 1s");
    assert_eq!([&settled(&new, &kept)["status"], &job(&new, &gone)["status"]], ["succeeded", "queued"]);
    drop((old, chosen));
    let error = &settled(&new, &gone)["error"];
    assert!(error["reason"] == "capability_gone" && error["message"].as_str().unwrap().contains("`t.wipe`"), "{error}");
}
