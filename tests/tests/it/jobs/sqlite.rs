use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Deployment, complaint, id_of, printed, settled};
use crate::process::Server;

fn database(site: &Deployment) -> rusqlite::Connection {
    rusqlite::Connection::open(site.folder.path().join("jobs.db")).unwrap()
}

#[test]
fn the_default_store_is_a_private_file_that_many_processes_can_create_at_once() {
    let site = Deployment::on_sqlite();
    let home = site.folder.path().join("a home");
    let spawn = |_| {
        let mut command = site.command("once a --detach");
        command.env_remove("ONEFOLD_JOBS_URL").env_remove("XDG_STATE_HOME").env("HOME", &home);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    (0..8)
        .map(spawn)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|child| drop(printed(child.wait_with_output().unwrap())));
    let path = home.join(".local/state").join(site.folder.path().file_name().unwrap()).join("jobs.db");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let listed = printed(
        site.command("jobs list --json")
            .env("ONEFOLD_JOBS_URL", format!("sqlite://{}", path.display()))
            .output()
            .unwrap(),
    );
    assert_eq!(listed.matches("queued").count(), 8);
}

#[test]
fn a_newer_store_is_refused_by_its_number() {
    let site = Deployment::on_sqlite();
    printed(site.run("once a --detach"));
    database(&site).execute("UPDATE onefold_schema SET version = 7", []).unwrap();
    for line in ["jobs list", "worker", "serve --bind 127.0.0.1:0"] {
        let (code, said) = complaint(site.run(line));
        assert!(code == 4 && said.contains("has version 7, and this program knows only up to version 1"), "{said}");
    }
}

#[test]
fn a_full_disk_is_unavailable_and_loses_no_acknowledged_job() {
    let site = Deployment::on_sqlite();
    let app = site.command("");
    let mut limited = Command::new("sh");
    limited.envs(app.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 4000; exec "$@""#, "sh"]).arg(app.get_program());
    let server = Server::of(limited.args(["serve", "--workers", "0"]));
    let input = json!({ "label": "a", "_padding": "x".repeat(200_000) });
    let (accepted, refused): (Vec<_>, Vec<_>) =
        (0..40).map(|_| server.post("/once", input.clone())).partition(|response| response.status == 202);
    assert!(!accepted.is_empty() && !refused.is_empty());
    for response in refused {
        assert_eq!((response.status, &response.json()["reason"]), (503, &json!("store_unavailable")));
        assert!(!response.text().contains("disk"), "{}", response.text());
    }
    crate::production::logs(&server, "disk");
    drop(server);

    let server = site.server("");
    assert!(accepted.iter().all(|response| settled(&server, &id_of(response))["status"] == "succeeded"));
    assert_eq!(site.count("start a"), accepted.len());
}

#[test]
fn what_has_expired_leaves_the_store() {
    let site = Deployment::on_sqlite();
    printed(site.run("again a --job-retention 1s"));
    let server = site.server("--job-lease 1s");
    server.send("POST /fail", &[("idempotency-key", "k")], r#"{"label":"b","code":"refused","times":0}"#);
    let sql = "SELECT (SELECT count(*) FROM onefold_jobs) + (SELECT count(*) FROM onefold_keys) + (SELECT count(*) FROM Jobs)";
    let rows = || database(&site).query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap();
    assert!(rows() > 0);
    crate::process::eventually("no row is left", || rows() == 0);
}

/// The file is a dump of a store in which each status occurs.
#[test]
fn a_store_of_version_1_opens_whole() {
    let own = Deployment::on_sqlite();
    database(&own).execute_batch(include_str!("../../../releases/0.2/stored/jobs.sql")).unwrap();
    let journal = own.folder.path().join("stored");
    std::fs::create_dir(&journal).unwrap();
    let server = Server::of(own.command("serve --job-lease 1s").env("JOURNAL", &journal));
    let listed = server.get("/jobs").json();
    let ended = |job: &Value| settled(&server, job["id"].as_str().unwrap());
    let jobs: Vec<_> = listed["items"].as_array().unwrap().iter().rev().map(ended).collect();
    let seen = jobs.iter().map(|job| json!([job["status"], job["result"]["label"], job["error"]["reason"]]));
    let expected = json!([
        ["succeeded", "done", null],
        ["failed", null, "asked_for"],
        ["input_required", null, null],
        ["failed", null, "outcome_unknown"],
        ["cancelled", null, null],
        ["succeeded", "queued", null],
    ]);
    assert_eq!(seen.collect::<Value>(), expected);

    crate::process::eventually("the job of another caller has run", || {
        std::fs::read_to_string(journal.join("journal")).unwrap().contains("end of-ada")
    });
    let asking = jobs[2]["id"].as_str().unwrap();
    server.post(&format!("/jobs/{asking}/answer"), json!({ "answers": { "second": { "sure": true } } }));
    assert_eq!(settled(&server, asking)["result"], "wiped");
    let retry = |line, body| server.send(line, &[("idempotency-key", "k")], body);
    assert_eq!(id_of(&retry("POST /once", r#"{"label":"done"}"#)), jobs[0]["id"]);
    assert_eq!(retry("POST /charge", r#"{"label":"charged"}"#).header("x-receipt"), "first");
}
