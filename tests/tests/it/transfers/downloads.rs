use std::time::{Duration, UNIX_EPOCH};

use super::{LAST_CHUNK, open, with_folder};
use crate::process::Server;
use crate::production::{logs, rest_of};

#[test]
fn a_range_gives_exactly_its_bytes() {
    let (server, folder) = with_folder(&[]);
    std::fs::write(folder.path().join("a"), "0123456789").unwrap();
    for (range, status, text, content_range) in [
        ("bytes=2-4", 206, "234", "bytes 2-4/10"),
        ("bytes=7-", 206, "789", "bytes 7-9/10"),
        ("bytes=-2", 206, "89", "bytes 8-9/10"),
        ("bytes=-99", 206, "0123456789", "bytes 0-9/10"),
        ("Bytes=9-99999999999999999999999", 206, "9", "bytes 9-9/10"),
        ("bytes=10-", 416, "", "bytes */10"),
        ("bytes=-0", 416, "", "bytes */10"),
        ("bytes=4-2", 200, "0123456789", ""),
        ("bytes=0-1,4-5", 200, "0123456789", ""),
        ("bytes=+1-", 200, "0123456789", ""),
        ("lines=1-2", 200, "0123456789", ""),
    ] {
        let got = server.send("GET /files/a", &[("range", range)], "");
        let got_text = if got.status == 416 { "" } else { got.text() };
        assert_eq!((got.status, got_text, got.header("content-range")), (status, text, content_range), "{range}");
    }
    let head = server.send("HEAD /files/a", &[("range", "bytes=1-")], "");
    assert_eq!((head.status, head.header("content-length"), head.header("accept-ranges")), (200, "10", "bytes"));
    let unseekable = server.send("GET /letters?size=3", &[("range", "bytes=1-")], "");
    assert_eq!((unseekable.text(), unseekable.header("accept-ranges")), ("aaa", "none"));
    assert_eq!(server.get("/files/missing").status, 404);
}

#[test]
fn validators_tell_one_version_from_the_next() {
    let (server, folder) = with_folder(&[]);
    server.send("PUT /files/a", &[], "first");
    let file = std::fs::File::options().write(true).open(folder.path().join("a")).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(86_400)).unwrap();
    let first = server.get("/files/a");
    let (tag, date) = (first.header("etag"), first.header("last-modified"));
    assert_eq!(date, "Fri, 02 Jan 1970 00:00:00 GMT");
    let statuses = || {
        [
            ("if-range", tag),
            ("if-range", date),
            ("if-range", &format!("W/{tag}")),
            ("if-none-match", tag),
            ("if-modified-since", date),
            ("if-match", tag),
        ]
        .map(|condition| server.send("GET /files/a", &[("range", "bytes=1-"), condition], "").status)
    };
    assert_eq!(statuses(), [206, 206, 200, 304, 304, 206]);
    assert_eq!(
        server.send("GET /files/a", &[("if-unmodified-since", "Fri, 01 Jan 2100 00:00:00 GMT")], "").status,
        200
    );
    server.send("PUT /files/a", &[], "later");
    assert_eq!(statuses(), [200, 200, 200, 206, 206, 412]);
    assert_eq!(server.send("GET /files/a", &[("if-unmodified-since", date)], "").status, 412);
}

#[test]
fn any_name_is_safe_and_a_page_is_never_run() {
    let (server, _folder) = with_folder(&[]);
    server.send("PUT /files/a", &[], "<script>");
    let got = server.get("/files/a?save_as=%22%0D%0AX:%20%C3%A9.html");
    assert_eq!(
        ["content-disposition", "content-type", "content-security-policy", "x-content-type-options"]
            .map(|it| got.header(it)),
        [
            r#"attachment; filename="___X_ _.html"; filename*=UTF-8''%22%0D%0AX%3A%20%C3%A9%2Ehtml"#,
            "text/html",
            "sandbox",
            "nosniff"
        ]
    );
}

#[test]
fn a_broken_download_never_passes_for_a_whole_one() {
    let server = Server::start("transfers", &[]);
    let get = |query| rest_of(open(&server, &format!("GET /letters?{query}"), ""));
    let at_once = get("size=0&fails=true");
    assert!(at_once.starts_with("HTTP/1.1 500") && !at_once.contains("secret"), "{at_once}");
    assert!(get("size=3").ends_with(LAST_CHUNK) && !get("size=3&fails=true").ends_with(LAST_CHUNK));
    assert!(get("size=3&claimed=3").ends_with("\r\naaa"));
    for query in ["size=2&claimed=3", "size=4&claimed=3", "size=3&claimed=3&fails=true"] {
        assert!(get(query).ends_with("\r\naa"), "{query}");
    }
    logs(&server, "should have 3");
}

#[test]
fn a_file_may_grow_while_it_is_sent_but_not_be_overwritten() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let sent_despite = |later| {
        std::fs::write(&file, "old").unwrap();
        file.as_file().set_modified(UNIX_EPOCH).unwrap();
        let download = onefold::Download::open(&file).unwrap();
        std::fs::write(&file, later).unwrap();
        std::io::read_to_string(download.into_reader()).ok()
    };
    assert_eq!(["old, and more", "new", ""].map(sent_despite), [Some("old".into()), None, None]);
    assert_eq!(
        std::io::read_to_string(onefold::Download::open("/proc/sys/kernel/ostype").unwrap().into_reader()).unwrap(),
        "Linux\n"
    );
}
