//! Sends a download as an HTTP response: all of it, or a range as RFC 9110 defines it in section 14.

use std::future::poll_fn;
use std::ops::Range;
use std::time::{Duration, UNIX_EPOCH};

use axum::response::Response;
use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use http::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, ETAG, LAST_MODIFIED, RANGE};
use http::request::Parts;
use http::{Method, StatusCode};

use super::conditions;

use super::response::{self, set_headers};
use crate::binding::{Route, entity_tag};
use crate::dispatch::{log_failure, reported};
use crate::handler::{Reply, RequestId};
use crate::model::{Chunks, Download, Error};
use crate::registry::Entry;

/// `timeout` limits the wait for each piece. A failure before the first is an ordinary error response.
pub async fn respond(
    entry: &Entry,
    route: &Route,
    request: &Parts,
    reply: Reply,
    timeout: Duration,
    id: &RequestId,
) -> Result<Response, Error> {
    let failed = |error| reported(error, id.as_str(), entry.id());
    let download = reply.take_download().map_err(failed)?;
    let head = response::succeeded(head(&download, route), entry, reply.headers);
    let mut head = conditions::check_after(entry, route, request, head)?;
    // A date has whole seconds, so it identifies the content only once its second has passed.
    if download.modified.is_some_and(|at| at.elapsed().unwrap_or_default().as_secs() == 0) {
        head.headers_mut().remove(LAST_MODIFIED);
    }
    if head.status() == StatusCode::NOT_MODIFIED {
        return Ok(head);
    }
    let takes_range = request.method == Method::GET
        && head.status() == StatusCode::OK
        && download.can_seek()
        && conditions::range_applies(&request.headers, head.headers());
    let asked = request.headers.get(RANGE).filter(|_| takes_range).and_then(|range| range.to_str().ok());
    let range = asked.zip(download.size()).and_then(|(asked, size)| byte_range(asked, size));
    if let Some((Range { start, end }, size)) = range.clone().zip(download.size()) {
        if start >= end {
            return Ok(unsatisfiable(size));
        }
        *head.status_mut() = StatusCode::PARTIAL_CONTENT;
        set_headers(&mut head, [(CONTENT_RANGE, Some(format!("bytes {start}-{}/{size}", end - 1)))]);
    }
    let length = range.as_ref().map(|range| range.end - range.start).or(download.size());
    match length {
        Some(length) => drop(head.headers_mut().insert(CONTENT_LENGTH, length.into())),
        None => response::check_can_break_off(request)?,
    }
    if request.method == Method::HEAD {
        return Ok(head.map(|_| response::streamed(stream::empty())));
    }
    let mut content = supervised(download.into_chunks(range), length, timeout);
    poll_fn(|cx| content.poll_fill(cx).map_ok(drop)).await.map_err(failed)?;
    let (name, id) = (entry.id.clone(), id.clone());
    let pieces = content.into_stream().inspect_err(move |error| log_failure(error, id.as_str(), &name));
    Ok(head.map(|_| response::streamed(pieces)))
}

fn head(download: &Download, route: &Route) -> Response {
    let name = download.name().map(|name| format!("; {}", response::file_name_parameters(name))).unwrap_or_default();
    let mut head = response::file_head(download.media_type(), Some(format!("attachment{name}")));
    let modified = download.modified.filter(|&at| at >= UNIX_EPOCH);
    let ranges = if download.can_seek() && route.method == "GET" { "bytes" } else { "none" };
    let headers = [
        (ETAG, download.version.as_deref().map(entity_tag)),
        (LAST_MODIFIED, modified.map(httpdate::fmt_http_date)),
        (ACCEPT_RANGES, Some(ranges.into())),
    ];
    set_headers(&mut head, headers);
    head
}

pub fn supervised(content: Chunks, length: Option<u64>, timeout: Duration) -> Chunks {
    Chunks::of_stream(stream::try_unfold((content, 0), move |(mut content, before)| async move {
        let Some(piece) = next_within(timeout, &mut content).await? else { return Ok(None) };
        let sent = before + piece.len() as u64;
        // The last piece waits until the source has ended well. A client that has all bytes would ignore a failure.
        if Some(sent) == length {
            next_within(timeout, &mut content).await?;
        }
        Ok(Some((piece, (content, sent))))
    }))
}

async fn next_within(timeout: Duration, content: &mut Chunks) -> Result<Option<Bytes>, Error> {
    let silent =
        |_| Error::timeout(format!("the download's source gave nothing for {}", humantime::format_duration(timeout)));
    tokio::time::timeout(timeout, content.next()).await.map_err(silent)?
}

/// The bytes that a `Range` header asks for, which are none if it starts past the end. Returns `None` if the header is
/// to be ignored, because it is malformed or has several ranges.
fn byte_range(header: &str, size: u64) -> Option<Range<u64>> {
    let (_, range) = header.split_once('=').filter(|(unit, _)| unit.eq_ignore_ascii_case("bytes"))?;
    let number = |text: &str| {
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().unwrap_or(u64::MAX))
    };
    match range.trim().split_once('-')? {
        ("", _) if size == 0 => None,
        ("", suffix) => Some(size.saturating_sub(number(suffix)?)..size),
        (first, "") => Some(number(first)?..size),
        (first, last) => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}

fn unsatisfiable(size: u64) -> Response {
    let error = Error::invalid_input(format!("`Range` asks for none of the file's {size} bytes"))
        .with_reason("range_not_satisfiable")
        .with_status(StatusCode::RANGE_NOT_SATISFIABLE);
    let mut response = response::problem(&error);
    set_headers(&mut response, [(CONTENT_RANGE, Some(format!("bytes */{size}")))]);
    response
}
