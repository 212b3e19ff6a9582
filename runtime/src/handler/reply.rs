//! A handler's result, encoded once for every surface.

use bytes::Bytes;
use serde::Serialize;

use crate::model::Error;
use crate::schema::first_non_finite;

/// A successful result, as middleware sees it.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) json: Bytes,
    /// What `render` made of it, if the capability has one and the surface shows text.
    pub(crate) text: Option<String>,
}

impl Reply {
    /// A reply of middleware's own. It should fit the capability's output schema.
    ///
    /// # Errors
    /// `internal` if the value cannot be written as JSON, as a NaN cannot.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::encode(value, true)
    }

    /// The output, as JSON text.
    pub fn json(&self) -> &[u8] {
        &self.json
    }

    pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, may_hold_floats: bool) -> Result<Self, Error> {
        let mut json = Vec::with_capacity(512);
        let written = serde_json::to_writer(&mut json, value);
        Self::checked(json, written, if may_hold_floats { first_non_finite(value) } else { None })
    }

    /// The part of encoding that is compiled once, and not for each type.
    fn checked(json: Vec<u8>, written: serde_json::Result<()>, non_finite: Option<f64>) -> Result<Self, Error> {
        written.map_err(|cause| Error::internal(format!("the output cannot be written as JSON: {cause}")))?;
        match non_finite {
            Some(float) => Err(Error::internal(format!("the output holds {float}, for which JSON has no number"))),
            None => Ok(Self { json: json.into(), text: None }),
        }
    }

    pub(super) fn with_text(reply: Result<Self, Error>, text: String) -> Result<Self, Error> {
        Ok(Self { text: Some(text), ..reply? })
    }
}
