//! The bodies that the HTTP driver writes and reads.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::{CallResult, DriverError};
use crate::binding::{Fields, HttpCall};
use crate::dispatch::{Gathered, MAX_GATHERED_BYTES};
use crate::handler::{ItemLines, RequestId};
use crate::model::{Case, File, Kind};
use crate::routes::ProblemDocument;

/// The media type and the bytes of a request's body, if it has one.
pub fn of_request(call: &HttpCall, fields: &Fields) -> Option<(String, Bytes)> {
    match call.raw_file(fields) {
        Some(file) => Some((file.media_type.clone(), file.data.clone())),
        None if fields.has_uploads => Some(form(&call.files)),
        None => call.body.clone().map(|json| ("application/json".into(), json.into())),
    }
}

fn form(files: &[(String, File)]) -> (String, Bytes) {
    let (boundary, mut body) = (format!("onefold-{}", RequestId::new().as_str()), Vec::new());
    for (field, file) in files {
        let name = file.name().map(|name| format!("; filename=\"{name}\"")).unwrap_or_default();
        body.extend(format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{field}\"{name}\r\n").bytes());
        body.extend(format!("Content-Type: {}\r\n\r\n", file.media_type).bytes());
        body.extend_from_slice(file.bytes());
        body.extend(b"\r\n");
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    (format!("multipart/form-data; boundary={boundary}"), body.into())
}

/// Reads server-sent events, which are the only format that says why a stream has failed.
pub async fn events(mut body: Incoming, kind: Kind, case: &Case) -> Result<CallResult, DriverError> {
    let (mut items, mut unread) = (Gathered::new(MAX_GATHERED_BYTES, case.take), Vec::new());
    while let Some(frame) = body.frame().await {
        let searched = unread.len().saturating_sub(1);
        unread.extend_from_slice(&frame?.into_data().unwrap_or_default());
        let Some(last) = unread[searched..].windows(2).rposition(|pair| pair == b"\n\n") else { continue };
        let whole = String::from_utf8(unread.drain(..searched + last + 2).collect())?;
        for event in whole.split_terminator("\n\n") {
            match event.split_once("data: ") {
                Some(("event: end\n", _)) => return Ok(body.collect().await.map(|_| items.into_whole())?),
                Some(("event: error\n", json)) => {
                    return Ok(Err(serde_json::from_str::<ProblemDocument>(json)?.into_error()));
                }
                Some((_, json)) if items.cut.is_none() => items.add(&ItemLines(format!("{json}\n").into())),
                _ => {}
            }
            // A command runs to its end, and the next case must not start before that.
            if items.cut.is_some() && kind == Kind::Query {
                return Ok(items.into_whole());
            }
        }
    }
    Err(DriverError("the events ended with neither `end` nor `error`".into()))
}
