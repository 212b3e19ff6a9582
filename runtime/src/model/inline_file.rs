//! Reads a file that is written in JSON: as a [`File`], or as a `data:` URI.

use std::fmt;

use data_url::DataUrl;
use percent_encoding::percent_decode_str;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

use super::File;

pub(crate) struct InlineFile(pub File);

impl InlineFile {
    pub const SCHEME: &str = "data:";
}

impl<'de> Deserialize<'de> for InlineFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm).map(Self)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = File;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a `data:` URI, or an object with `media_type` and `data`")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<File, A::Error> {
        File::deserialize(MapAccessDeserializer::new(members))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<File, E> {
        let uri = DataUrl::process(text).map_err(|_| {
            E::custom("send the file's content, as in `data:text/plain;base64,aGk=`; a path or a URL is never read")
        })?;
        let is_base64 = text.split(',').next().is_some_and(|head| head.to_ascii_lowercase().ends_with("base64"));
        // The rules for URLs would silently leave these out.
        if text.contains('#') || (!is_base64 && (text.contains(char::is_control) || text.ends_with(' '))) {
            return Err(E::custom(
                "percent-encode `#`, line breaks, tabs and a last space in a `data:` URI, or use base64",
            ));
        }
        let (bytes, _) = uri.decode_to_vec().map_err(|cause| E::custom(format!("it is not base64: {cause}")))?;
        let media_type = uri.mime_type();
        let name = media_type.get_parameter("name").map(|name| percent_decode_str(name).decode_utf8_lossy().into());
        let charset = media_type.get_parameter("charset").map(|name| format!(";charset={name}")).unwrap_or_default();
        Ok(File { name, ..File::new(format!("{}/{}{charset}", media_type.type_, media_type.subtype), bytes) })
    }
}
