//! The reference: what its pages say, how `docs` keeps a folder, and who is served what.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::process::{Server, test_app};

/// Runs `docs`, and gives its exit code and what it said.
fn docs(folder: &Path, flags: &[&str]) -> (i32, String) {
    let output = test_app("documents").args(["docs", "--out"]).arg(folder).args(flags).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn written(flags: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    let (exit, said) = docs(folder.path(), flags);
    assert_eq!(exit, 0, "{said}");
    folder
}

fn files(folder: &TempDir) -> BTreeMap<String, String> {
    let listing = fs::read_dir(folder).unwrap().map(Result::unwrap);
    listing.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn a_markdown_page_has_all_that_is_known_of_its_capability() {
    let pages = files(&written(&[]));
    for (page, expected) in [
        (
            "index.md",
            "| [`books.put`](books.put.md) | Replace a book's record. | command | `books_put` | `PUT /books/{isbn}` |",
        ),
        ("index.md", "What the shop has in stock."),
        ("index~.md", "# `index`"),
        (
            "books.put.md",
            "| Kind | `command` |\n| Stability | `implemented` |\n| Module | `books` |\n| Tags | `stock` |",
        ),
        ("books.put.md", "| Scopes | `books:write` |"),
        ("books.put.md", "| Command line | `documents books put <isbn>` |"),
        ("books.put.md", "## Output: `Book`\n\nA book, as `Shelf` holds it.\n\n| Property |"),
        (
            "books.put.md",
            "Rust examples</summary>\n\nA book, as `Shelf` holds it.\n\n```rust\nlet title = \"Emma\";\n```",
        ),
        ("books.put.md", "result = client.books.put(\n    isbn=\"0-14\",\n"),
        ("books.copies.md", "Type: map of integer. Each value: format `uint8`, each value: at most `255`."),
        ("books.cover.md", "curl http://127.0.0.1:8080/covers/path \\\n  -o output\n```\n\nThe values are made up"),
        ("books.put.md", "| `title` | string | yes | What is on the cover.<br>Length at most `200`. |"),
        ("books.put.md", "| `status` | [`Status`](#input-status) | yes |"),
        ("books.put.md", "| `\"out_of_print\"` | Sold out \\| for good. |"),
        ("books.put.md", "\"title\": \"Book\""),
        ("books.put.md", "| `not_found` | 404 | 3 |"),
        ("books.put.md", "| Benchmark | `required` |\n| Cache | `off` |"),
        ("books.put.md", "| `http` | covered | 2 | `retitle`, `unknown` |"),
        ("books.search.md", "| Cache | `\"30s\"` |"),
        ("books.shelves.md", "| MCP tool | absent |"),
        ("books.shelves.md", "| Benchmark | `waived(\"nobody calls it\")` |"),
        ("orders.pay.md", "| `(card).number` | string | yes |"),
        ("orders.note.md", "| `text` | string | yes | A Vec\\<img src=x\\> \\| of words,<br>in two paragraphs. |"),
        ("benchmark-matrix.md", "| `http` | waived: nobody calls it |"),
        ("benchmark-matrix.md", "| `cli` | absent: the attribute has no `cli` option |"),
        ("benchmark-matrix.md", "| `http` | missing: it has no case |"),
    ] {
        assert!(pages[page].contains(expected), "{page} lacks {expected}:\n{}", pages[page]);
    }
}

#[test]
fn the_site_is_the_same_each_time_and_leads_only_to_itself() {
    let site = files(&written(&["--format", "html"]));
    assert_eq!(site, files(&written(&["--format", "html"])));
    for (name, page) in site.iter().filter(|(name, _)| name.ends_with(".html")) {
        assert!(
            !page.contains("<img src=x") && !page.contains("<script>") && !page.contains("<form class=\"call"),
            "{name}"
        );
        let targets = page.split(" href=\"").skip(1).chain(page.split(" src=\"").skip(1));
        for target in targets.filter_map(|rest| rest.split('"').next()) {
            // The image in a doc comment has become a link, which fetches nothing.
            if target.starts_with("data:") || page.contains(&format!("<a href=\"{target}\">that</a>")) {
                continue;
            }
            let (file, anchor) = target.split_once('#').unwrap_or((target, "content"));
            let linked = if file.is_empty() { Some(page) } else { site.get(file) };
            let is_there = linked
                .is_some_and(|linked| !linked.starts_with("<!DOCTYPE") || linked.contains(&format!("id=\"{anchor}\"")));
            assert!(is_there, "{name} leads to {target}");
        }
    }
    assert!(site["llms.txt"].contains("- [books.search](books.search.md): Search the stock."));
}

#[test]
fn a_nested_type_opens_in_place_but_not_inside_itself() {
    let site = files(&written(&["--format", "html"]));
    let rows = |page: &str, member: &str| site[page].matches(&format!(r#"<code class="name">{member}</code>"#)).count();
    assert_eq!([rows("orders.last.html", "kind"), rows("orders.last.html", "title")], [1, 1]);
    assert_eq!([rows("books.shelves.html", "shelves"), rows("books.shelves.html", "title")], [1, 1]);
}

#[test]
fn check_names_each_page_that_is_stale_missing_or_left_over() {
    let folder = written(&[]);
    let (fresh, at) = (files(&folder), |name| folder.path().join(name));
    fs::write(at("index.md"), format!("\u{feff}{}", fresh["index.md"].replace('\n', "\r\n"))).unwrap();
    assert_eq!(docs(folder.path(), &["--check"]).0, 0, "a checkout on Windows is not stale");

    fs::write(at("index.md"), fresh["index.md"].replace("Search", "Find")).unwrap();
    fs::remove_file(at("books.put.md")).unwrap();
    fs::write(at("books.burn.md"), fresh["books.put.md"].replace("books.put", "books.burn")).unwrap();
    let before = files(&folder);
    let (exit, said) = docs(folder.path(), &["--check"]);
    assert_eq!((exit, files(&folder)), (1, before));
    for line in ["books.burn.md: left over\n", "books.put.md: missing\n", "index.md: stale\n"] {
        assert!(said.contains(line), "{said}");
    }
    assert_eq!((docs(folder.path(), &[]).0, files(&folder)), (0, fresh));
}

#[test]
fn a_folder_keeps_its_format_unless_another_is_asked_for() {
    let folder = written(&["--format", "html"]);
    let site = files(&folder);
    assert_eq!((docs(folder.path(), &["--check"]).0, docs(folder.path(), &[]).0, files(&folder)), (0, 0, site));

    let (exit, said) = docs(folder.path(), &["--format", "markdown"]);
    assert_eq!((exit, files(&folder)), (0, files(&written(&[]))));
    assert!(said.contains(&format!("deleted {}\n", folder.path().join("index.html").display())), "{said}");
}

#[test]
fn a_file_that_docs_did_not_write_is_never_lost() {
    let folder = written(&[]);
    let at = |name| folder.path().join(name);
    fs::write(at("notes.md"), "mine").unwrap();
    assert_eq!(docs(folder.path(), &["--check"]).0, 0);
    fs::copy(at("books.put.md"), at("draft.md")).unwrap();
    let before = files(&folder);
    assert_eq!((docs(folder.path(), &[]).0, files(&folder)), (0, before));

    fs::write(at("index.md"), "mine too").unwrap();
    fs::remove_file(at("books.put.md")).unwrap();
    let before = files(&folder);
    let (exit, said) = docs(folder.path(), &[]);
    assert_eq!((exit, files(&folder)), (4, before));
    assert!(said.contains("index.md, and will not replace it"), "{said}");
}

#[test]
fn timings_come_only_from_a_results_file_of_this_app() {
    let scratch = tempdir().unwrap();
    let path = scratch.path().join("results.json");
    let save = |app: &str| {
        let timing = json!({
            "name": "books.put/http/retitle", "capability": "books.put", "transport": "http", "case": "retitle",
            "runs": 9, "median_ns": 10_000, "p99_ns": 99_000, "spread": 0.1, "per_second": 1e5, "relative": 1.0, "waits": false,
        });
        let machine = json!({ "os": "linux", "arch": "x86_64", "cpus": 2, "profile": "release" });
        fs::write(&path, json!({ "version": 1, "app": app, "machine": machine, "targets": [timing] }).to_string())
            .unwrap();
    };
    let flags = ["--format", "html", "--results", path.to_str().unwrap()];
    save("documents");
    let site = files(&written(&flags));
    assert!(site["benchmark-matrix.html"].contains(r#"<circle cx="6.0%""#));
    assert!(site["benchmark-matrix.md"].contains("| `books.put/http/retitle` | 10.0 µs | 99.0 µs |"));
    assert!(!files(&written(&flags[..2]))["benchmark-matrix.html"].contains("<svg"));
    save("other");
    assert_eq!(docs(scratch.path(), &flags).0, 2);
}

#[test]
fn served_pages_have_a_form_and_a_strict_policy() {
    let server = Server::start("documents", &[]);
    assert!(server.get("/docs").text().contains(r#"<base href="docs/">"#));
    let page = server.get("/docs/books.put.html");
    assert!(page.text().contains(r#"<form class="call""#), "{}", page.text());
    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(server.get("/docs/nothing.html").status, 404);
    assert_eq!(server.get("/docs/..%2Fopenapi.json").json()["code"], "not_found");
    assert_eq!(server.send("POST /docs", &[], "").status, 405);
}

#[test]
fn with_authentication_the_site_tells_a_stranger_only_what_is_public() {
    let token = "all-of-the-shop-0123456789";
    let server = Server::of(test_app("documents").env("ONEFOLD_TOKENS", format!("ada {token} *")).arg("serve"));
    for file in [
        "",
        "all-types.html",
        "benchmark-matrix.html",
        "benchmark-matrix.md",
        "index.md",
        "llms.txt",
        "search-index.js",
    ] {
        let request = format!("GET /docs/{file}");
        let (known, stranger) = (
            server.send(&request, &[("authorization", &format!("Bearer {token}"))], ""),
            server.send(&request, &[], ""),
        );
        assert!(known.text().contains("orders.pay"), "{file}");
        assert!(stranger.text().contains("books.search") && !stranger.text().contains("orders.pay"), "{file}");
    }
    let (hidden, unknown) = (server.get("/docs/orders.pay.html"), server.get("/docs/orders.nothing.html"));
    assert_eq!((hidden.status, hidden.text()), (401, unknown.text()));
    assert!(hidden.text().contains(r#"id="token""#) && hidden.header("www-authenticate").starts_with("Bearer"));
}
