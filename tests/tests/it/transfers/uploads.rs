use std::io::Write;
use std::net::Shutdown;
use std::time::Duration;

use serde_json::json;

use super::{file_count, open, read_until, with_folder};
use crate::process::{Response, Server, eventually, test_app};
use crate::production::{logs, rest_of};

const FORM: (&str, &str) = ("content-type", "multipart/form-data; boundary=b");
const BYTES: (&str, &str) = ("content-type", "application/octet-stream");

/// Each part is its name with any further parameters, and its content.
fn form(parts: &[(&str, &str)]) -> String {
    let part = |(name, content): &(&str, &str)| {
        format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{content}\r\n")
    };
    parts.iter().map(part).collect::<String>() + "--b--\r\n"
}

#[track_caller]
fn assert_refused(response: &Response, status: u16, cause: &str) {
    assert!(response.status == status && response.text().contains(cause), "{} {}", response.status, response.text());
}

#[test]
fn the_raw_body_is_the_file_whatever_its_type() {
    let server = Server::start("transfers", &[]);
    let echoed = server.send("POST /echo?label=a+b", &[], "{}").json();
    assert_eq!(echoed, json!({ "label": "a b", "file": { "name": null, "type": "application/json", "text": "{}" } }));
    assert_eq!(server.send("POST /size", &[], "").json(), 0);
    assert_eq!(server.send("POST /size", &[BYTES], vec![0; 3 << 20]).json(), 3 << 20);
    assert_refused(&server.send("POST /several", &[BYTES], "a"), 415, "multipart/form-data");
    assert_refused(&server.send("POST /size", &[BYTES, ("content-encoding", "gzip")], "a"), 415, "Content-Encoding");
    assert_refused(&server.send("POST /note", &[FORM], form(&[("text", "a")])), 415, "JSON");
    assert_refused(
        &server.send("POST /echo", &[FORM, ("origin", "https://other.example")], form(&[("file", "a")])),
        403,
        "rigin",
    );
}

#[test]
fn a_form_gives_its_parts_in_any_order() {
    let (server, folder) = with_folder(&[]);
    let text = "é\r\n--a\r\n".repeat(50_000);
    let (file, label) = ((r#"file; filename="C:\dir/../a%22b.txt""#, &*text), ("label", "é"));
    for parts in [[file, label], [label, file]] {
        let echoed = server.send("POST /echo", &[FORM], form(&parts)).json();
        assert!(echoed["label"] == "é" && echoed["file"]["name"] == "a\"b.txt" && echoed["file"]["text"] == text);
    }
    let no_cover = (r#"cover; filename="""#, "");
    let several = |parts| server.send("POST /several", &[FORM], form(parts)).json();
    assert_eq!(several(&[("pages", "1"), ("cover", "c"), ("pages", ""), ("pages", "3")]), json!(["3", "", "1", "c"]));
    assert_eq!(several(&[no_cover, ("pages", "1")]), json!(["1"]));
    assert_eq!(file_count(&folder), 0);
}

#[test]
fn a_bad_form_is_refused_with_its_cause() {
    let (server, folder) = with_folder(&[]);
    let (whole, large) = (form(&[("file", "abc")]), "a".repeat(300_000));
    for (line, body, status, cause) in [
        ("POST /echo", form(&[("label", "x")]), 400, "`file`"),
        ("POST /echo", form(&[("file", "a"), ("lable", "x")]), 400, "did you mean `label`"),
        ("POST /echo", form(&[("file", "a"), ("file", "b")]), 400, "`file`"),
        ("POST /echo", form(&[("fiel", &large)]), 413, "goes in the part `file`"),
        ("POST /echo", form(&[("file", &large.repeat(4))]), 413, "max_body"),
        ("POST /echo", whole.replace("--b--\r\n", ""), 400, "not a whole"),
        ("POST /echo", large.repeat(2), 400, "boundary"),
        ("POST /several", form(&[("pages", ""); 1001]), 413, "1000 parts"),
        ("PUT /files/a", whole.replace("--b--\r\n", ""), 400, "not a whole"),
        ("PUT /files/a", whole.replace("--b--\r\n", "--b"), 400, "not a whole"),
        ("PUT /files/a", form(&[("file", "a"), ("name", "a")]), 400, "given twice"),
        ("PUT /files/a", form(&[("name", "a"), ("file", "a")]), 400, "given twice"),
        ("PUT /files/a", form(&[("upload", "a")]), 400, "a part of that name"),
        ("PUT /files/a", form(&[("file", "a"), ("other", "b")]), 400, "`other`"),
    ] {
        assert_refused(&server.send(line, &[FORM], body), status, cause);
    }
    assert_eq!(file_count(&folder), 0);
}

#[test]
fn the_last_file_of_a_form_reaches_the_handler_while_it_arrives() {
    let (server, _folder) = with_folder(&[]);
    let body = form(&[("file", "abcdef")]);
    let mut stream =
        open(&server, "PUT /files/a", &format!("{}: {}\ncontent-length: {}\n", FORM.0, FORM.1, body.len()));
    let (start, rest) = body.split_at(body.find("def").unwrap());
    stream.write_all(start.as_bytes()).unwrap();
    logs(&server, "the handler reads");
    stream.write_all(rest.as_bytes()).unwrap();
    assert!(rest_of(stream).ends_with("\r\n6"));
}

#[test]
fn a_refusal_comes_before_the_body_is_asked_for() {
    let mut app = test_app("transfers");
    let server = Server::of(app.env("ONEFOLD_TOKENS", "ada one *; bob two other").arg("serve"));
    for (line, token, size, status) in [
        ("POST /echo", "none", 9, 401),
        ("POST /echo", "two", 9, 403),
        ("POST /echo", "one", 2 << 20, 413),
        ("POST /echo?then=never", "one", 9, 400),
        ("PUT /files/a-b", "one", 9, 404),
        ("POST /echo", "one", 9, 100),
    ] {
        let headers = format!("expect: 100-continue\nauthorization: Bearer {token}\ncontent-length: {size}\n");
        let answer = read_until(&mut open(&server, line, &headers), "\r\n");
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{line}: {answer}");
    }
}

#[test]
fn an_upload_that_ends_badly_is_an_error_and_leaves_the_old_file() {
    let (server, folder) = with_folder(&["--body-timeout", "1s"]);
    std::fs::write(folder.path().join("a"), "old").unwrap();
    let begin = |headers, start: &str| {
        let mut stream = open(&server, "PUT /files/a", headers);
        stream.write_all(start.as_bytes()).unwrap();
        stream
    };
    begin("content-length: 9\n", "abc").shutdown(Shutdown::Both).unwrap();
    logs(&server, "the handler saw: the body broke off");
    assert!(rest_of(begin("content-length: 9\n", "abc")).starts_with("HTTP/1.1 408"));
    logs(&server, "the handler saw: the upload sent nothing for 1s");
    let chunk = format!("100000\r\n{}\r\n", "a".repeat(1 << 20));
    assert!(rest_of(begin("transfer-encoding: chunked\n", &chunk.repeat(17))).starts_with("HTTP/1.1 413"));
    logs(&server, "the handler saw: the body is larger than 16.0 MiB");
    eventually("no other file is left", || file_count(&folder) == 1);
    assert_eq!(server.get("/files/a").text(), "old");
}

#[test]
fn a_slow_and_steady_upload_outlasts_both_timeouts() {
    let server = Server::start("transfers", &["--body-timeout", "1s", "--timeout", "500ms"]);
    let mut stream = open(&server, "POST /size", "content-length: 25\n");
    for _ in 0..25 {
        stream.write_all(b"a").unwrap();
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(rest_of(stream).ends_with("\r\n25"));
}

#[test]
fn max_body_sets_the_limit_of_a_json_body_too() {
    let server = Server::start("transfers", &["--max-body", "1KiB"]);
    assert_eq!(server.post("/note", json!({ "text": "a".repeat(4 << 20) })).json(), 4 << 20);
    assert_refused(&server.post("/note", json!({ "text": "a".repeat(5 << 20) })), 413, "`max_body`");
    assert_refused(&server.send("POST /size", &[BYTES], [0; 1025]), 413, "`--max-body`");
}

#[test]
fn a_partial_or_conditional_upload_is_refused_and_not_taken_for_a_plain_one() {
    let (server, folder) = with_folder(&[]);
    for header in [("Content-Range", "bytes 5-5/6"), ("if-match", "\"1\""), ("if-none-match", "*")] {
        assert_refused(&server.send("PUT /files/a", &[BYTES, header], "a"), 400, header.0);
    }
    assert_eq!(file_count(&folder), 0);
}

#[test]
fn a_killed_server_leaves_no_partial_file() {
    let (server, folder) = with_folder(&[]);
    let mut stream = open(&server, "PUT /files/a", "expect: 100-continue\ncontent-length: 9\n");
    read_until(&mut stream, "100 Continue");
    drop(server);
    assert_eq!(file_count(&folder), 0);
}

#[test]
fn reading_text_from_a_file_that_is_not_utf8_is_the_callers_mistake() {
    let upload = || onefold::Upload::from(onefold::File::new("text/csv", *b"20\xb0\n"));
    for cause in [std::io::read_to_string(upload()), std::io::BufRead::lines(upload()).next().unwrap()] {
        let error = onefold::Error::from(cause.unwrap_err());
        assert_eq!(error, onefold::Error::invalid_input("the file is not UTF-8 text; save it in that encoding"));
    }
}
