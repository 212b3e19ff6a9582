//! Signs the answers collected so far. The client holds them between the rounds of a call and sends them back.

use std::time::Duration;

use rmcp::model::{RequestStateCodec, SealOptions};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::mcp::wire::without_bom;
use crate::model::{Answers, Caller, Error, Settings};
use crate::registry::Entry;
use crate::schema::RawInput;

/// There is no flag for the key itself, because other users can read a process's arguments.
const KEY_VARIABLE: &str = "ONEFOLD_STATE_KEY";

pub struct StateSigner {
    codec: RequestStateCodec,
    lifetime: Duration,
}

/// A hash of the call that signed state belongs to. It stays the same if a client writes the same arguments
/// differently.
pub struct SignedCall([u8; 32]);

impl SignedCall {
    pub fn of(caller: &Caller, entry: &Entry, input: &RawInput, max_depth: usize) -> Self {
        let mut hash = Sha256::new_with_prefix(json!([caller.principal(), entry.id()]).to_string());
        // Input that is not JSON is rejected later, by the decoder.
        let _not_json = input.write_canonical(max_depth, &mut |piece| hash.update(piece));
        Self(hash.finalize().into())
    }
}

impl StateSigner {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let (key, source) = match (&settings.state_key_file, std::env::var_os(KEY_VARIABLE)) {
            (Some(path), _) => {
                let source = format!("`--state-key-file` {}", path.display());
                let unreadable = |cause| Error::invalid_input(format!("{source} cannot be read: {cause}"));
                (trimmed(&std::fs::read(path).map_err(unreadable)?), source)
            }
            (None, Some(key)) => (trimmed(key.as_encoded_bytes()), KEY_VARIABLE.into()),
            (None, None) => {
                let mut key = vec![0; RequestStateCodec::MIN_KEY_LENGTH];
                getrandom::fill(&mut key).map_err(|cause| Error::internal(format!("no key can be made: {cause}")))?;
                (key, String::new())
            }
        };
        let codec = RequestStateCodec::try_new(key).map_err(|_| {
            Error::invalid_input(format!("{source} holds fewer than 32 bytes; make a key with `openssl rand -hex 32`"))
        })?;
        Ok(Self { codec, lifetime: settings.question_timeout })
    }

    pub fn sign(&self, answers: &Answers, call: &SignedCall) -> String {
        let options = SealOptions::new().associated_data(&call.0).ttl(self.lifetime);
        self.codec.seal_with(json!(answers).to_string().as_bytes(), &options)
    }

    pub fn verify(&self, state: &str, call: &SignedCall) -> Result<Answers, Error> {
        self.codec.open_json_with(state, &call.0).map_err(|_| {
            let causes = "has expired, was changed, or belongs to another call or to a server with another key";
            Error::invalid_input(format!("`requestState` {causes}; call again without it")).with_reason("invalid_state")
        })
    }
}

/// Removes a byte order mark and surrounding whitespace, which an editor may add when it saves a key file.
fn trimmed(key: &[u8]) -> Vec<u8> {
    without_bom(key).trim_ascii().to_vec()
}
