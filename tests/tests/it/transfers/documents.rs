use onefold::{Download, Items, Upload, capability};
use serde_json::{Value, json};

use crate::process::test_app;

#[test]
fn openapi_describes_items_uploads_and_ranges() {
    let document: Value =
        serde_json::from_slice(&test_app("transfers").arg("openapi").output().unwrap().stdout).unwrap();
    let (paths, row) = (&document["paths"], json!({ "$ref": "#/components/schemas/Row" }));
    let formats = &paths["/rows"]["get"]["responses"]["200"]["content"];
    assert_eq!(formats["application/json"]["schema"]["items"], row);
    for format in ["application/x-ndjson", "application/jsonl", "text/event-stream"] {
        assert_eq!(formats[format], json!({ "schema": row, "itemSchema": row }));
    }
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let body = |path: &str| &paths[path]["post"]["requestBody"]["content"];
    assert!(body("/echo").get("application/octet-stream").is_some());
    assert_eq!(keys(body("/several")), ["multipart/form-data"]);
    assert_eq!(paths["/echo"]["post"]["parameters"][0]["name"], "label");
    assert_eq!(
        keys(&paths["/files/{name}"]["get"]["responses"]),
        ["200", "206", "304", "400", "412", "416", "default"]
    );
    assert!(!document.to_string().contains("x-onefold"));
}

#[test]
fn options_that_cannot_work_are_refused_with_the_reason() {
    mod unfit {
        use super::*;

        #[capability(http = "GET /a", cache = "1s")]
        fn a() -> Items<'static, u8> {
            Items::iter([1])
        }

        #[capability(http = "GET /b", etag = "name")]
        fn b() -> Download {
            Download::reader(std::io::empty())
        }

        #[capability(http = "DELETE /c", inline)]
        fn c(file: Upload) -> Option<u64> {
            file.size()
        }
    }
    let problems = crate::services::problems(onefold::app!(unfit));
    for problem in [
        "`cache` cannot work with a stream, which is never whole in memory",
        "`etag` cannot work with a download",
        "`inline` cannot work with an upload",
        "`DELETE /c` has none",
    ] {
        assert!(problems.contains(problem), "{problems}");
    }
}
