//! The examples of each capability, and the archive that they run against.

use onefold::serde_json::json;
use onefold::{Case, Code, Error, File};

use crate::document::NewDocument;
use crate::store::Archive;

/// Documents 1 and 2 are filed, and 3 is in the trash. The second has a file.
pub fn sample() -> Result<Archive, Error> {
    with_sample(Archive::temporary()?)
}

pub fn with_sample(archive: Archive) -> Result<Archive, Error> {
    let documents = [
        ("Lease of the flat", "home", "The rent is due on the first."),
        ("Lease, page two", "contract", "Pets are welcome."),
        ("Old leaflet", "home", "Pizza."),
    ];
    for (title, tag, text) in documents {
        let correspondent = Some("Harbour Lettings".into());
        archive.create(NewDocument {
            title: title.into(),
            correspondent,
            tags: vec![tag.into()],
            text: text.into(),
        })?;
    }
    archive.attach(2, File::new("text/plain", "Pets are welcome.").with_name("page-2.txt").into())?;
    archive.delete(3, None)?;
    Ok(archive)
}

pub fn get() -> Vec<Case> {
    vec![
        Case::new("filed", json!({ "id": 1 })).returns(json!({ "title": "Lease of the flat", "version": 1 })),
        Case::new("in_the_trash", json!({ "id": 3 })).fails(Code::NotFound),
    ]
}

pub fn list() -> Vec<Case> {
    vec![
        Case::new("by_tag", json!({ "tag": "home" })).returns(json!({ "items": [{ "id": 1 }] })),
        Case::new("first_page", json!({ "limit": 1 })).returns(json!({ "items": [{ "id": 1 }], "next_cursor": "MQ" })),
    ]
}

pub fn search() -> Vec<Case> {
    vec![Case::new("two_words", json!({ "words": "lease pets" })).returns(json!({ "items": [{ "id": 2 }] }))]
}

pub fn create() -> Vec<Case> {
    vec![Case::new("tagged", json!({ "title": "Gas bill", "tags": ["home", "bill"] })).returns(json!({ "id": 4 }))]
}

pub fn update() -> Vec<Case> {
    vec![
        Case::new("retitle", json!({ "id": 1, "version": 1, "title": "Lease" }))
            .returns(json!({ "version": 2, "correspondent": "Harbour Lettings" })),
        Case::new("clear", json!({ "id": 1, "correspondent": null, "tags": [] }))
            .returns(json!({ "correspondent": null, "tags": [] })),
        Case::new("stale", json!({ "id": 1, "version": 7, "title": "Lease" })).fails(Code::Refused),
    ]
}

pub fn merge() -> Vec<Case> {
    vec![
        Case::new("two_pages", json!({ "id": 1, "other": 2 })).returns(json!({ "tags": ["contract", "home"] })),
        Case::new("unknown", json!({ "id": 1, "other": 9 })).fails(Code::NotFound),
    ]
}

pub fn delete() -> Vec<Case> {
    vec![
        Case::new("as_read", json!({ "id": 2, "version": 2 })).returns(json!({ "id": 2 })),
        Case::new("unknown", json!({ "id": 9 })).fails(Code::NotFound),
    ]
}

pub fn restore() -> Vec<Case> {
    vec![
        Case::new("from_the_trash", json!({ "id": 3 })).returns(json!({ "title": "Old leaflet" })),
        Case::new("not_deleted", json!({ "id": 1 })).fails(Code::NotFound),
    ]
}

pub fn empty_trash() -> Vec<Case> {
    vec![Case::new("old_only", ()).returns(0), Case::new("all", json!({ "days": 0 })).returns(1)]
}

pub fn attach() -> Vec<Case> {
    vec![
        Case::new("named", json!({ "id": 1, "file": File::new("text/plain", "Rent").with_name("lease.txt") }))
            .returns(json!({ "name": "lease.txt", "size": 4 })),
        Case::new("unknown", json!({ "id": 9, "file": "data:text/plain,Rent" })).fails(Code::NotFound),
    ]
}

pub fn download() -> Vec<Case> {
    vec![
        Case::new("attached", json!({ "id": 2 })).returns(json!({ "name": "page-2.txt" })),
        Case::new("no_file", json!({ "id": 1 })).fails(Code::NotFound),
    ]
}

pub fn export() -> Vec<Case> {
    vec![Case::new("all", ()).returns(json!([{ "id": 1, "tags": ["home"] }, { "id": 2 }]))]
}

pub fn changes() -> Vec<Case> {
    vec![
        Case::new("so_far", json!({ "after": 3 })).returns(json!([{ "event": "changed" }, { "event": "deleted" }])),
        Case::new("feed", json!({ "after": 4, "follow": true }))
            .take(2)
            .returns(json!([{ "event": "deleted", "document": 3 }, { "event": "caught_up", "number": 5 }])),
    ]
}

pub fn reindex() -> Vec<Case> {
    vec![Case::new("all", ()).returns(json!({ "documents": 3 }))]
}
