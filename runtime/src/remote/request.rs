//! Writes the HTTP request for a capability's route.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};

use super::Extras;
use crate::binding::{ANSWERS, Fields, HttpCall, IDEMPOTENCY_KEY, Route};
use crate::handler::RequestId;
use crate::model::{Attachments, Chunks, File, write_answers};
use crate::schema::Json;

pub enum Payload {
    Whole(Bytes),
    Streamed(Chunks),
}

/// The error explains why the route cannot carry this input. No upload has been touched then.
pub fn to_route(
    route: Route,
    fields: &Fields,
    input: &Json,
    extras: &Extras,
) -> Result<http::Request<Payload>, String> {
    let call = route.write(fields, input)?;
    let mut request = http::Request::builder().method(route.method).uri(&call.target);
    for (name, value) in &call.headers {
        request = request.header(*name, value);
    }
    // In quotes, a key keeps the spaces at its ends.
    let key = extras.idempotency_key.as_deref().map(|key| Json::String(key.into()).to_string());
    for (name, value) in [(ANSWERS, write_answers(&extras.answers)), (IDEMPOTENCY_KEY, key)] {
        request = value.into_iter().fold(request, |request, value| request.header(&name, value));
    }
    let mut request = request.body(Payload::Whole(Bytes::new())).map_err(|cause| cause.to_string())?;
    if let Some((media_type, size, payload)) = body(call, fields, &extras.uploads) {
        request.headers_mut().extend(media_type.try_into().map(|media_type| (CONTENT_TYPE, media_type)));
        request.headers_mut().extend(size.map(|size| (CONTENT_LENGTH, size.into())));
        *request.body_mut() = payload;
    }
    Ok(request)
}

/// The media type, the size and the content.
fn body(call: HttpCall, fields: &Fields, uploads: &Attachments) -> Option<(String, Option<u64>, Payload)> {
    match call.raw_file(fields) {
        Some(file) => {
            let (size, content) = uploads.content_of(file);
            Some((file.media_type.clone(), size, Payload::Streamed(content)))
        }
        None if fields.has_uploads => Some(form(&call.files, uploads)),
        None => call.body.map(|json| ("application/json".into(), None, Payload::Whole(json.into()))),
    }
}

fn form(files: &[(String, File)], uploads: &Attachments) -> (String, Option<u64>, Payload) {
    let boundary = format!("onefold-{}", RequestId::new().as_str());
    let text = |text: String| (Some(text.len() as u64), Chunks::of_bytes(text.into()));
    let part = |(field, file): &(String, File)| {
        let name = file.name().map(|name| format!("; filename=\"{name}\"")).unwrap_or_default();
        let disposition = format!("Content-Disposition: form-data; name=\"{field}\"{name}");
        let head = format!("--{boundary}\r\n{disposition}\r\nContent-Type: {}\r\n\r\n", file.media_type);
        [text(head), uploads.content_of(file), text("\r\n".into())]
    };
    let pieces = files.iter().flat_map(part).chain([text(format!("--{boundary}--\r\n"))]);
    let (sizes, contents): (Vec<_>, Vec<_>) = pieces.unzip();
    let content = Chunks::of_stream(stream::iter(contents).flat_map(Chunks::into_stream));
    (format!("multipart/form-data; boundary={boundary}"), sizes.into_iter().sum(), Payload::Streamed(content))
}
