//! Calling a server, and writing clients for it.

use std::process::Command;

use onefold::serde_json::{Value, json};
use onefold::{Code, Download, Error, File, Items, Progress, Remote, RemoteCall, RemoteItems};

pub fn holds() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("http://{address}");
    let remote: Remote = crate::app().remote(&url).unwrap().with_token("secret");
    onefold::tokio::runtime::Runtime::new().unwrap().block_on(calls(remote));

    let folder = std::env::temp_dir().join(format!("release-client-{}", std::process::id()));
    let succeeds = |line: &str| {
        let mut program = Command::new(std::env::current_exe().unwrap());
        program.args(line.split(' ')).current_dir(&folder).output().unwrap().status.success()
    };
    std::fs::create_dir_all(&folder).unwrap();
    for language in ["python", "typescript"] {
        let client = format!("client --lang {language} --out {language}");
        let check = format!("{client} --check");
        assert_eq!([succeeds(&check), succeeds(&client), succeeds(&check)], [false, true, true]);
    }
    std::fs::write(folder.join("token"), "secret").unwrap();
    assert!(succeeds(&format!("--remote {url} --token-file token mcp")));
    std::fs::remove_dir_all(&folder).unwrap();
}

/// Nothing listens at the address, so each way to call ends in an error.
async fn calls(remote: Remote) {
    let input = json!({ "name": "Ada" });
    let error: Error = remote.call::<String>("greet", &input).await.unwrap_err();
    assert_eq!((error.code(), error.reason()), (Code::Unavailable, Some("unreachable")));

    let request = || -> RemoteCall { remote.request("greet", &input) };
    let full = request()
        .answering("confirm", json!({ "sure": true }))
        .with_idempotency_key("key")
        .with_file("file", File::new("text/plain", "a"))
        .on_progress(|_: Progress| ());
    assert!(full.call::<Value>().await.is_err());
    let first = async |mut items: RemoteItems<Value>| -> Result<Option<Value>, Error> { items.try_next().await };
    assert!(async { first(request().items().await?).await }.await.is_err());
    let relayed = request().items::<Value>().await.map(|items| Items::try_stream(items.into_stream()));
    assert!(relayed.is_err());
    let (download, job): (Result<Download, Error>, Result<String, Error>) =
        (request().download().await, request().start_job().await);
    assert!(download.is_err() && job.is_err());
}
