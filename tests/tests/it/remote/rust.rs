use std::sync::mpsc;

use futures_util::StreamExt;
use onefold::{Code, File, Remote};
use serde_json::{Value, json};

use super::{TOKEN, nobody_listens};
use crate::process::{Server, signal, test_app};

fn served(app: &str) -> (Server, Remote) {
    let server = Server::start(app, &[]);
    let remote = onefold_tests::app(app).unwrap().remote(&server.url()).unwrap();
    (server, remote)
}

#[tokio::test]
async fn a_tool_is_called_with_progress_questions_and_every_digit() {
    let (_server, remote) = served("protocol");
    assert_eq!(remote.call::<u128>("shop.next", json!({ "number": u64::MAX })).await.unwrap(), 1 << 64);

    let (report, reports) = mpsc::channel();
    let count = remote.request("shop.count", json!({ "to": 2, "pause_ms": 150 }));
    assert_eq!(count.on_progress(move |progress| report.send(progress).unwrap()).call::<u8>().await.unwrap(), 2);
    let last = reports.try_iter().last().unwrap();
    assert_eq!((last.done, last.total, last.message.as_str()), (2, Some(2), "counting"));

    let build =
        || remote.request("shop.build", json!({ "item": "bench" })).answering("material", json!({ "wood": "oak" }));
    assert_eq!(build().call::<Value>().await.unwrap_err().code(), Code::InputRequired);
    let built: Value = build().answering("confirm", json!({ "sure": true })).call().await.unwrap();
    assert_eq!(built, json!({ "item": "bench", "count": null, "wood": "oak", "built": true }));
}

#[tokio::test]
async fn files_go_both_ways() {
    let (_server, remote) = served("transfers");
    let file = File::new("text/plain", "a\r\n--b").with_name("ré\"sumé.txt");
    let echoed: Value =
        remote.request("transfers.echo", json!({ "label": "x" })).with_file("file", file).call().await.unwrap();
    assert_eq!(echoed["file"], json!({ "name": "ré\"sumé.txt", "type": "text/plain", "text": "a\r\n--b" }));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("letters");
    let save = async |input| remote.request("transfers.letters", input).download().await?.save(&path).await;
    assert!(save(json!({ "size": 30, "fails": true })).await.is_err() && !path.exists());
    assert_eq!(save(json!({ "size": 30 })).await.unwrap(), 30);
}

#[tokio::test]
async fn a_stream_ends_with_its_error_or_with_the_loss_of_the_server() {
    let (server, remote) = served("transfers");
    let mut rows =
        remote.request("transfers.rows", json!({ "count": 1, "then": "fail" })).items::<Value>().await.unwrap();
    assert_eq!(rows.try_next().await.unwrap().unwrap()["n"], 0);
    assert_eq!(rows.try_next().await.unwrap_err().code(), Code::Refused);

    let rows = remote.request("transfers.rows", json!({ "count": 1, "then": "fail" })).items::<Value>().await.unwrap();
    let seen: Vec<_> = rows.into_stream().map(|row| row.map(drop).map_err(|error| error.code())).collect().await;
    assert_eq!(seen, [Ok(()), Err(Code::Refused)]);

    let mut feed =
        remote.request("transfers.feed", json!({ "count": 1000, "millis": 50 })).items::<u32>().await.unwrap();
    assert!(feed.try_next().await.unwrap().is_some());
    signal(server.process_id(), "KILL");
    let error = loop {
        match feed.try_next().await {
            Ok(item) => assert!(item.is_some(), "a cut stream looks whole"),
            Err(error) => break error,
        }
    };
    assert_eq!((error.code(), error.reason()), (Code::Unavailable, Some("connection_lost")));
}

#[tokio::test]
async fn a_mistake_is_found_before_anything_is_sent() {
    let remote = onefold_tests::app("transfers").unwrap().remote(&nobody_listens()).unwrap();
    let size = json!({ "size": 1 });
    assert_eq!(remote.call::<Value>("unknown", json!({})).await.unwrap_err().code(), Code::NotFound);
    let error = remote.request("transfers.letters", &size).items::<Value>().await.err().unwrap();
    assert!(error.message().contains("does not return a stream"), "{error}");
    let error = remote.request("transfers.letters", &size).download().await.unwrap_err();
    assert_eq!((error.code(), error.reason()), (Code::Unavailable, Some("unreachable")));
}

#[tokio::test]
async fn the_token_names_the_caller_and_is_never_printed() {
    let server = Server::of(test_app("guarded").env("ONEFOLD_TOKENS", format!("ada {TOKEN} *")).arg("serve"));
    let remote = onefold_tests::app("guarded").unwrap().remote(&server.url()).unwrap();
    assert_eq!(remote.call::<String>("notes.read", json!({})).await.unwrap_err().code(), Code::Unauthenticated);
    let remote = remote.with_token(TOKEN);
    assert_eq!(remote.call::<String>("notes.hello", json!({})).await.unwrap(), "ada");
    assert!(!format!("{remote:?}").contains(TOKEN));
}
