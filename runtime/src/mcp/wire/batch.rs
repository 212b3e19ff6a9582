//! JSON-RPC batches, which only protocol 2025-03-26 has.

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{ProtocolVersion, ServerJsonRpcMessage};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::envelope::{self, Envelope};

const MAX_MESSAGES: usize = 64;

pub fn is_batch(message: &[u8]) -> bool {
    message.trim_ascii_start().starts_with(b"[")
}

/// The messages of a batch, or the response that refuses all of it.
pub fn split(batch: &Bytes, version: Option<&ProtocolVersion>) -> Result<Vec<Bytes>, Box<ServerJsonRpcMessage>> {
    let refusal = |why: String| Err(Box::new(ServerJsonRpcMessage::error(ErrorData::invalid_request(why, None), None)));
    let count = serde_json::from_slice::<Vec<IgnoredAny>>(batch).map_err(|cause| envelope::not_json(&cause))?.len();
    if version != Some(&ProtocolVersion::V_2025_03_26) {
        return refusal("only protocol 2025-03-26 has batches; send one message at a time".into());
    }
    if !(1..=MAX_MESSAGES).contains(&count) {
        return refusal(format!("a batch holds 1 to {MAX_MESSAGES} messages, and this one has {count}"));
    }
    let messages: Vec<&RawValue> = serde_json::from_slice(batch).map_err(|cause| envelope::not_json(&cause))?;
    if messages.iter().any(|it| Envelope::read(it.get().as_bytes()).is_ok_and(|it| it.method == "initialize")) {
        return refusal("`initialize` cannot be in a batch".into());
    }
    Ok(messages.into_iter().map(|message| batch.slice_ref(message.get().as_bytes())).collect())
}

/// The responses as one array. If no message needed a response, there is no array either.
pub fn joined(responses: &[Bytes]) -> Option<Vec<u8>> {
    (!responses.is_empty()).then(|| [b"[", &responses.join(&b","[..])[..], b"]"].concat())
}
