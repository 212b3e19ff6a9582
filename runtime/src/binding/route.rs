//! Binds fields to the path, query string, headers and body of an HTTP request.

use std::fmt;

use bytes::Bytes;
use http::HeaderMap;

use super::field::placeholder_problem;
use super::percent::{decoded, encoded};
use super::{Field, Fields, Form, NULL, RequestHeaders};
use crate::model::{Error, File, InlineFile};
use crate::schema::{Json, OuterField, RawInput};

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub headers: RequestHeaders,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Path,
    Query,
    Header(&'static str),
    Body,
}

/// What a route reads from a request, apart from its body.
pub struct RequestParts<'a> {
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a HeaderMap,
    /// The text for the field of `if_match`.
    pub version: Option<&'a str>,
    /// The name and text of each part of a form. A file's text is its placeholder.
    pub form: &'a [(String, String)],
}

/// The request that carries an input.
#[derive(Clone, Debug)]
pub struct HttpCall {
    /// The path and query string, percent-encoded.
    pub target: String,
    pub headers: Vec<(&'static str, String)>,
    /// The body, if it is JSON.
    pub body: Option<String>,
    /// The uploads, each with its field.
    pub files: Vec<(String, File)>,
}

impl Route {
    fn has_body(&self) -> bool {
        !matches!(self.method, "GET" | "DELETE")
    }

    /// Whether the fields are in a JSON body. If not, they are in the query string, and any uploads are the body.
    pub fn takes_json(&self, fields: &Fields) -> bool {
        self.has_body() && !fields.has_uploads
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &'static str> {
        self.path.split('/').filter_map(placeholder)
    }

    pub fn place(&self, fields: &Fields, field: &str) -> Place {
        match self.headers.iter().find(|(name, _)| *name == field) {
            _ if self.placeholders().any(|name| name == field) => Place::Path,
            Some((_, header)) => Place::Header(header),
            None if self.takes_json(fields) || fields.uploads().any(|upload| upload.name == field) => Place::Body,
            None => Place::Query,
        }
    }

    /// Whether `null=FIELD` in the query string sends null. It does not if `null` can be the name of a field.
    pub fn has_null_key(&self, fields: &Fields) -> bool {
        !self.takes_json(fields) && !fields.open && fields.get(NULL).is_none()
    }

    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let names: Vec<_> = self.placeholders().collect();
        let problem = |(at, name): (usize, &&str)| match self.headers.iter().find(|(field, _)| field == name) {
            _ if names[..at].contains(name) => Some(format!("`{{{name}}}` stands twice in `{self}`")),
            Some((_, header)) => Some(format!("`{name}` comes from both the path and the header `{header}`; keep one")),
            None => placeholder_problem(name, fields),
        };

        let lacks_body = fields.has_uploads && !self.has_body();
        let lacks_body =
            lacks_body.then(|| format!("an upload is the request's body, and `{self}` has none; use POST or PUT"));
        names.iter().enumerate().filter_map(problem).chain(lacks_body).collect()
    }

    /// The fields that a form can still give, after the path, the headers and this query string.
    pub fn left_to_form<'a>(&self, fields: &'a Fields, query: &str) -> Result<Vec<&'a Field>, Error> {
        let pairs = query_pairs(query)?;
        let is_left = |field: &&Field| match self.place(fields, &field.name) {
            Place::Path | Place::Header(_) => false,
            Place::Query | Place::Body => field.form == Form::List || pairs.iter().all(|(key, _)| *key != field.name),
        };
        Ok(fields.iter().filter(is_left).collect())
    }

    /// Reads the input from a request whose path matched this route.
    pub fn read(&self, fields: &Fields, request: &RequestParts, body: Bytes) -> Result<RawInput, Error> {
        let (query, is_blank) = (request.query, body.trim_ascii().is_empty());
        if self.takes_json(fields) && !query.is_empty() {
            let name = query.split(['=', '&']).next().unwrap_or_default();
            return Err(Error::invalid_input(format!(
                "`{name}`: {} takes its fields in a JSON body, not the query",
                self.method
            )));
        }
        if !self.has_body() && !is_blank {
            return Err(Error::invalid_input(format!("{} takes its fields in the query, not a body", self.method)));
        }
        if !is_blank && !self.path.contains('{') && self.headers.is_empty() {
            return Ok(RawInput::Strict(body));
        }

        let mut outer = self.outer_fields(fields, request)?;
        let is_written_as = |name, value: &Json, text: &str| fields.write(name, value).is_some_and(|all| all == [text]);
        if !is_blank {
            for OuterField { name, text, repeats, .. } in &mut outer {
                let Some(text) = text else { continue };
                let readings = [Some(Json::String(text.clone())), Json::parse(text.as_bytes(), 0).ok()];
                repeats.extend(readings.into_iter().flatten().filter(|value| is_written_as(name, value, text)));
            }
            return Ok(RawInput::WithOuter(body, outer));
        }

        let mut members = self.query_members(fields, request)?;
        for field in outer {
            let is_repeat = |value| field.text.as_ref().is_some_and(|text| is_written_as(field.name, value, text));
            if members.iter().any(|(key, value)| key == field.name && !is_repeat(value)) {
                return Err(field.conflict());
            }
            members.retain(|(key, _)| key != field.name);
            members.extend(field.text.map(|text| (field.name.into(), Json::Text(text))));
        }
        if !self.takes_json(fields) {
            fields.fill_empty(&mut members);
        }
        Ok(RawInput::Fields(Json::Object(members)))
    }

    fn query_members(&self, fields: &Fields, request: &RequestParts) -> Result<Vec<(String, Json)>, Error> {
        let mut pairs = query_pairs(request.query)?;
        pairs.extend_from_slice(request.form);
        let nulls: Vec<_> = pairs.extract_if(.., |(key, _)| key == NULL && self.has_null_key(fields)).collect();
        let mut members = fields.read(pairs);
        nulls.iter().try_for_each(|(_, name)| fields.set_null(name, "null=", &mut members))?;
        Ok(members)
    }

    fn outer_fields(&self, fields: &Fields, request: &RequestParts) -> Result<Vec<OuterField>, Error> {
        let in_path = |(name, text)| OuterField { name, header: None, text: Some(text), repeats: Vec::new() };
        let mut outer: Vec<_> = self.path_fields(request.path).map(|it| it.map(in_path)).collect::<Result<_, _>>()?;
        for (name, header) in self.headers.iter() {
            let text = RequestHeaders::read(header, request.headers, request.version)?;
            if text.is_none() && fields.get(name).is_some_and(|field| field.required) {
                return Err(Error::invalid_input(format!(
                    "`{name}`: missing; send its value in the header `{header}`"
                )));
            }
            outer.push(OuterField { name, header: Some(header), text, repeats: Vec::new() });
        }
        Ok(outer)
    }

    /// The name and the decoded text of each placeholder.
    fn path_fields(&self, path: &str) -> impl Iterator<Item = Result<(&'static str, String), Error>> {
        let mut rest = path;
        let field = move |pattern: &'static str| {
            let segment;
            (segment, rest) = rest.split_once('/').filter(|_| !pattern.starts_with("{*")).unwrap_or((rest, ""));
            placeholder(pattern).map(|name| Ok((name, decoded(name, segment)?)))
        };
        self.path.split('/').filter_map(field)
    }

    /// Builds the request for an input, or explains why this route cannot carry it.
    pub fn write(&self, fields: &Fields, input: &Json) -> Result<HttpCall, String> {
        let segment = |pattern: &str| {
            let Some(name) = placeholder(pattern) else { return Ok(pattern.to_owned()) };
            let value = input.get(name).ok_or_else(|| format!("`{name}`: missing, and the path needs it"))?;
            match fields.write(name, value).as_deref() {
                Some([text]) if !text.is_empty() => Ok(encoded(text)),
                _ => Err(format!("`{name}`: a path has no way to say {value}")),
            }
        };
        let mut target = self.path.split('/').map(segment).collect::<Result<Vec<_>, _>>()?.join("/");

        let (mut headers, mut pairs, mut members, mut files) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (name, value) in input.members() {
            let unwritable = |place| format!("`{name}`: {place} has no way to say {value}");
            match (self.place(fields, name), fields.write(name, value).as_deref()) {
                (Place::Path, _) | (Place::Header(_), Some([])) => {}
                (Place::Body, _) if fields.has_uploads => {
                    let found = files_of(value, fields.get(name)).ok_or_else(|| unwritable("a form"))?;
                    files.extend(found.into_iter().map(|file| (name.clone(), file)));
                }
                (Place::Body, _) => members.push((name.clone(), value.clone())),
                (Place::Header(header), Some([text])) if *value != Json::Null => {
                    headers.push((header, RequestHeaders::write(header, text).ok_or_else(|| unwritable("a header"))?));
                }
                (Place::Header(_), _) => return Err(unwritable("a header")),
                (Place::Query, _)
                    if *value == Json::Null
                        && self.has_null_key(fields)
                        && fields.get(name).is_some_and(Field::needs_null) =>
                {
                    pairs.push(format!("{NULL}={}", encoded(name)));
                }
                (Place::Query, Some(texts)) if name != NULL || !self.has_null_key(fields) => {
                    pairs.extend(texts.iter().map(|text| format!("{}={}", encoded(name), encoded(text))));
                }
                (Place::Query, _) => return Err(unwritable("a query")),
            }
        }
        if !pairs.is_empty() {
            target = format!("{target}?{}", pairs.join("&"));
        }

        let body = match (self.takes_json(fields), input) {
            (true, Json::Object(_)) => Some(Json::Object(members).to_string()),
            (true, _) => Some(input.to_string()),
            (false, Json::Object(_)) => None,
            (false, _) => return Err("a query can only hold an object's fields".into()),
        };
        Ok(HttpCall { target, headers, body, files })
    }
}

impl HttpCall {
    /// Whether the path has a `.` or a `..`. A client would resolve that, and so ask for another path.
    pub fn has_dot_segment(&self) -> bool {
        self.target.split('?').take(1).flat_map(|path| path.split('/')).any(|segment| matches!(segment, "." | ".."))
    }

    /// The file, if it can be the whole body. Only a form can carry a name, or say which field a file is for.
    pub fn raw_file(&self, fields: &Fields) -> Option<&File> {
        match &self.files[..] {
            [(_, file)] if file.name().is_none() && fields.uploads().count() == 1 => Some(file),
            _ => None,
        }
    }
}

/// The files that an upload field's value holds. Returns `None` if it holds anything else.
fn files_of(value: &Json, field: Option<&Field>) -> Option<Vec<File>> {
    let file = |value: &Json| {
        let InlineFile(file) = serde_json::from_str(&value.to_string()).ok()?;
        let fits_header = |text: &str| !text.contains(|c: char| c.is_control() || c == '"');
        (file.media_type().is_ascii() && file.name().into_iter().chain([file.media_type()]).all(fits_header))
            .then_some(file)
    };
    match (value, field?) {
        (Json::Null, field) if field.is_nullable() && !field.needs_null() => Some(Vec::new()),
        (Json::Array(items), Field { form: Form::List, .. }) => items.iter().map(file).collect(),
        (_, Field { form: Form::List, .. }) => None,
        _ => file(value).map(|file| vec![file]),
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

fn placeholder(segment: &str) -> Option<&str> {
    Some(segment.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*'))
}

/// Parses a query string. The `form_urlencoded` crate would silently replace invalid UTF-8 with U+FFFD.
fn query_pairs(query: &str) -> Result<Vec<(String, String)>, Error> {
    let pair = |pair: &str| {
        let pair = pair.replace('+', " ");
        let (name, text) = pair.split_once('=').unwrap_or((&pair, ""));
        Ok((decoded(name, name)?, decoded(name, text)?))
    };
    query.split('&').filter(|pair| !pair.is_empty()).map(pair).collect()
}
