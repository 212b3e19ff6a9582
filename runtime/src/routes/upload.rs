//! Reads the body of a route that takes an upload.

use axum::body::{Body, HttpBody};

use http::header::{CONTENT_RANGE, CONTENT_TYPE};
use http::request::Parts;

use super::arrival::arriving;
use super::body_rules::{BodyLimit, check_encoding};
use super::form::{Form, MAX_TEXT_BYTES};
use super::multipart::PartReader;
use crate::binding::Route;
use crate::dispatch::Dispatcher;
use crate::handler::{Origin, Slot, Transfers};
use crate::model::{Error, OCTET_STREAM};
use crate::registry::Entry;

/// What the body adds to a call.
#[derive(Default)]
pub struct Uploaded {
    /// Each field with its text. A file's text is its placeholder.
    pub fields: Vec<(String, String)>,
    pub transfers: Option<Box<Transfers>>,
    /// A form is admitted before it is read, because reading it can fill the disk.
    pub slot: Option<Slot>,
}

/// A raw body is left for the handler to read. So hyper answers `Expect: 100-continue` only if the handler wants it.
pub async fn receive(
    dispatcher: &Dispatcher,
    entry: &Entry,
    route: &Route,
    request: &Parts,
    body: Body,
    origin: &Origin,
) -> Result<Uploaded, Error> {
    let (settings, fields, mut transfers) = (&dispatcher.settings, &entry.shape().fields, Transfers::default());
    let (limit, size) = (BodyLimit::new(entry.max_body, settings), body.size_hint().exact());
    let media_type = request.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).filter(|it| !it.is_empty());
    check_encoding(&request.headers)?;
    if request.headers.contains_key(CONTENT_RANGE) {
        return Err(Error::invalid_input("an upload cannot be resumed; send the whole file, without `Content-Range`"));
    }
    let checked = |body, allowance| {
        let check = move |size: u64| limit.check(size.saturating_sub(allowance));
        check(size.unwrap_or(0))?;
        Ok::<_, Error>(arriving(body, settings, transfers.clock.clone()).counted(move |size, _| check(size)))
    };
    if let Some(media_type) = media_type.filter(|it| it.to_ascii_lowercase().starts_with("multipart/form-data")) {
        let parts = PartReader::new(checked(body, MAX_TEXT_BYTES)?, media_type)?;
        let awaited = route.left_to_form(fields, request.uri.query().unwrap_or_default())?;
        let slot = Some(dispatcher.admit(entry, origin).await?);
        let fields = Form::new(fields, awaited, limit, &mut transfers.uploads).read(parts).await?;
        return Ok(Uploaded { fields, transfers: Some(transfers.into()), slot });
    }
    let field = match fields.uploads().collect::<Vec<_>>()[..] {
        [field] if field.required || size != Some(0) => field,
        _ if size == Some(0) => return Ok(Uploaded::default()),
        _ => {
            return Err(Error::unsupported_media_type("send the files as `multipart/form-data`, with a part for each"));
        }
    };
    let content = checked(body, 0)?;
    let placeholder = transfers.uploads.add(media_type.unwrap_or(OCTET_STREAM), None, size, content);
    Ok(Uploaded { fields: vec![(field.name.clone(), placeholder)], transfers: Some(transfers.into()), slot: None })
}
