use onefold::serde_json::{Value, json};
use onefold::{Call, Caller, Code, Error, File, Surface};

use crate::{app, cases};

#[test]
fn every_case_holds_on_every_surface() {
    app().check_strict();
}

#[test]
fn a_stale_update_is_the_same_error_on_every_surface() {
    let client = app().client();
    let update =
        |surface| client.start(surface, "documents.update", json!({ "id": 1, "version": 1, "text": "" })).finish();
    assert_eq!(update(Surface::Http).headers["etag"], "\"2\"");

    assert_eq!(update(Surface::Http).status.unwrap(), 412);
    for surface in [Surface::Http, Surface::Mcp, Surface::Cli] {
        let expected = Error::precondition_failed("document 1 is at version 2, not 1; read it again");
        assert_eq!(update(surface).result, Err(expected));
    }
}

#[test]
fn merging_needs_the_scope_to_delete() {
    let client = app().client();
    let before = client.call(Surface::Direct, "documents.list", ());
    let merge = |surface, scopes: &[&str]| {
        let caller = Caller::new("ada").with_scopes(scopes.iter().copied());
        client.acting_as(caller).call(surface, "documents.merge", json!({ "id": 1, "other": 2 }))
    };
    for surface in [Surface::Http, Surface::Mcp, Surface::Cli] {
        assert_eq!(merge(surface, &["documents:merge"]).unwrap_err().code(), Code::Forbidden);
        assert_eq!(client.call(Surface::Direct, "documents.list", ()), before);
    }

    let merged = merge(Surface::Http, &["documents:merge", "documents:delete"]).unwrap();
    assert_eq!(merged["text"], "The rent is due on the first.\n\nPets are welcome.");
    assert_eq!(client.call(Surface::Direct, "documents.list", ()), Ok(json!({ "items": [merged] })));
}

#[test]
fn a_merge_whose_target_goes_away_gives_the_other_document_back() {
    let archive = std::sync::Arc::new(cases::sample().unwrap());
    let racing = archive.clone();
    let call = Call::test().with_stub("documents.delete", move |_| racing.delete(1, None).and(racing.delete(2, None)));

    assert_eq!(archive.merge(&call, 1, 2).unwrap_err().code(), Code::NotFound);
    assert_eq!(archive.get(2).unwrap().text, "Pets are welcome.");
}

#[test]
fn paging_skips_nothing_when_an_earlier_document_is_deleted() {
    let client = app().client();
    let first = client.call(Surface::Http, "documents.list", json!({ "limit": 1 })).unwrap();
    client.call(Surface::Http, "documents.delete", json!({ "id": 1 })).unwrap();
    let second =
        client.call(Surface::Http, "documents.list", json!({ "limit": 1, "cursor": first["next_cursor"] })).unwrap();
    assert_eq!((&second["items"][0]["id"], &second["next_cursor"]), (&json!(2), &Value::Null));
}

#[test]
fn search_follows_edits_and_reads_operators_as_words() {
    let client = app().client();
    let count = |words| {
        let found = client.call(Surface::Mcp, "documents.search", json!({ "words": words })).unwrap();
        found["items"].as_array().unwrap().len()
    };
    assert_eq!(
        ["lease", "lease NOT pets", "\"lease", "title:lease", "lease*(", "pizza"].map(count),
        [2, 0, 2, 0, 2, 0]
    );

    client.call(Surface::Mcp, "documents.update", json!({ "id": 2, "text": "No cats." })).unwrap();
    assert_eq!(["pets", "cats"].map(count), [0, 1]);
}

#[test]
fn only_the_files_of_present_documents_stay_on_disk() {
    let archive = cases::sample().unwrap();
    let count = || archive.files().read_dir().unwrap().count();
    archive.attach(2, File::new("text/plain", "new").into()).unwrap();
    assert_eq!(std::io::read_to_string(archive.download(2).unwrap().into_reader()).unwrap(), "new");
    assert_eq!(count(), 1);
    archive.delete(2, None).unwrap();
    assert_eq!((archive.empty_trash(Some(0)), count()), (Ok(2), 0));
}
