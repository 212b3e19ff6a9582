//! The body of an operation that takes uploads.

use serde_json::{Value, json};
use utoipa::openapi::request_body::{RequestBody, RequestBodyBuilder};
use utoipa::openapi::{Content, Required};

use super::schemas::verbatim;
use crate::binding::{Field, Fields, Form};
use crate::model::OCTET_STREAM;

/// The other fields are described as parameters, which suits both a raw body and a form.
pub(super) fn body(fields: &Fields) -> RequestBody {
    // OpenAPI 3.1 has replaced `format: binary` with `contentMediaType`, but many generators know only the former.
    let bytes = json!({ "type": "string", "format": "binary", "contentMediaType": OCTET_STREAM });
    let part = |field: &Field| {
        let mut schema =
            if field.form == Form::List { json!({ "type": "array", "items": bytes }) } else { bytes.clone() };
        schema["description"] = field.description.as_str().into();
        (field.name.clone(), schema)
    };
    let required: Vec<_> = fields.iter().filter(|field| field.needs_file()).map(|field| &field.name).collect();
    let form =
        json!({ "type": "object", "properties": fields.uploads().map(part).collect::<Value>(), "required": required });
    let body = RequestBodyBuilder::new()
        .required(Some(if required.is_empty() { Required::False } else { Required::True }))
        .content("multipart/form-data", Content::new(Some(verbatim(form))));
    let as_form = "A form with a part for each file. A query parameter may be a part too.";
    match fields.uploads().count() {
        1 => body
            .description(Some(format!("{as_form} A body of any other media type is the file itself.")))
            .content(OCTET_STREAM, Content::new(Some(verbatim(bytes)))),
        _ => body.description(Some(as_form)),
    }
    .build()
}
