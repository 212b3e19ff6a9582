//! The JSON that the store holds. A later release must still read all of it, so a new member needs a default.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytesize::ByteSize;
use http::{HeaderValue, StatusCode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::handler::{Origin, Reply, RequestId};
use crate::model::{Answers, Caller, CallerKind, Code, Error, Surface};

/// The most that is kept of a result or an error.
const MAX_OUTCOME_BYTES: usize = 64 << 20;

/// What a worker needs to make a call as its caller did. The request's headers are left out, since they hold tokens.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredCall {
    caller: CallerKind,
    surface: Surface,
    request_id: String,
    traceparent: Option<String>,
    pub answers: Answers,
    /// How often it has been retried after a failure.
    pub retries: u32,
    /// JSON text.
    pub input: String,
}

impl StoredCall {
    pub fn new(origin: &Origin, input: &[u8]) -> Self {
        Self {
            caller: origin.caller.kind.clone(),
            surface: origin.surface,
            request_id: origin.request_id.as_str().into(),
            traceparent: origin.traceparent.as_ref().and_then(|value| value.to_str().ok()).map(String::from),
            answers: origin.answers.clone(),
            retries: 0,
            input: String::from_utf8_lossy(input).into(),
        }
    }

    pub fn origin(&self, job: &str) -> Origin {
        let id = HeaderValue::try_from(&self.request_id).map_or_else(|_| RequestId::new(), RequestId::Received);
        Origin {
            request_id: id,
            traceparent: self.traceparent.as_ref().and_then(|text| text.try_into().ok()),
            answers: self.answers.clone(),
            job: Some(job.into()),
            ..Origin::local(self.surface, Caller { kind: self.caller.clone(), address: None })
        }
    }
}

/// The output is a string, and not a part of this JSON, so that it is never parsed and keeps every digit.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredOutcome<'a> {
    Reply { output: Cow<'a, str>, text: Option<Cow<'a, str>>, headers: Vec<(String, Vec<u8>)> },
    Error { error: Error, status: u16 },
}

pub fn write_outcome(outcome: Result<&Reply, &Error>) -> String {
    let stored = match outcome {
        Ok(reply) => StoredOutcome::Reply {
            output: String::from_utf8_lossy(reply.json()),
            text: reply.text.as_deref().map(Cow::from),
            headers: reply.headers.0.iter().map(|(name, value)| (name.to_string(), value.as_bytes().into())).collect(),
        },
        Err(error) => StoredOutcome::Error { error: error.clone(), status: error.status().as_u16() },
    };
    json(&stored)
}

/// Replaces an outcome that is too large to keep with an error that says so.
pub fn storable(outcome: Result<Reply, Error>) -> Result<Reply, Error> {
    let size = outcome.as_ref().map_or_else(|error| json(error).len(), Reply::size);
    if size <= MAX_OUTCOME_BYTES {
        return outcome;
    }
    let [size, limit] = [size, MAX_OUTCOME_BYTES].map(|bytes| ByteSize(bytes as u64));
    Err(Error::too_large(format!("the call has run, but its outcome is {size}, and at most {limit} can be kept"))
        .with_reason("output_too_large"))
}

pub fn read_outcome(text: &str) -> Result<Reply, Error> {
    match parse(text.as_bytes())? {
        StoredOutcome::Reply { output, text, headers } => {
            let mut reply = Reply::of_json(output.into_owned().into());
            let header = |(name, value): (String, Vec<u8>)| Some((name.try_into().ok()?, value.try_into().ok()?));
            reply.headers.0 = headers.into_iter().filter_map(header).collect();
            reply.text = text.map(Cow::into_owned);
            Ok(reply)
        }
        StoredOutcome::Error { error, status } => {
            Err(StatusCode::from_u16(status).into_iter().fold(error, Error::with_status))
        }
    }
}

/// The final status that goes with an outcome.
pub fn status_of(outcome: Result<&Reply, &Error>) -> &'static str {
    match outcome.map_err(Error::code) {
        Ok(_) => "succeeded",
        Err(Code::Cancelled) => "cancelled",
        Err(_) => "failed",
    }
}

/// Like a command that passes its deadline, this one may have taken effect.
pub fn outcome_unknown(why: &str) -> Error {
    Error::timeout(format!("{why}; it may have taken effect, in whole or in part, so it was not run again"))
        .with_reason("outcome_unknown")
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the store's types are JSON")
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|cause| Error::internal(format!("the jobs store holds damaged JSON: {cause}")))
}

/// A short name for a list of texts, which any database can index.
pub fn digest(texts: &[&str]) -> String {
    let add = |hash: Sha256, text: &&str| hash.chain_update((text.len() as u64).to_le_bytes()).chain_update(text);
    BASE64_URL_SAFE_NO_PAD.encode(texts.iter().fold(Sha256::new(), add).finalize())
}
