//! Binds fields to the placeholders of a resource's URI.

use super::field::placeholder_problem;
use super::percent::{decoded, encoded};
use super::{Fields, uri};
use crate::model::Error;
use crate::schema::{Json, RawInput};

/// An RFC 6570 template of `{field}` and `{+field}` placeholders, or a plain URI.
#[derive(Clone, Copy, Debug)]
pub struct Template(pub &'static str);

struct Placeholder {
    name: &'static str,
    holds_slashes: bool,
    /// The literal text up to the next placeholder.
    after: &'static str,
}

impl Template {
    pub fn is_plain(self) -> bool {
        !self.0.contains('{')
    }

    pub fn placeholders(self) -> impl Iterator<Item = &'static str> {
        self.parts().1.map(|placeholder| placeholder.name)
    }

    /// The template without its placeholder names. Two templates with the same outline would match the same URIs.
    pub fn outline(self) -> String {
        let (head, placeholders) = self.parts();
        placeholders.fold(head.into(), |outline, placeholder| outline + "{}" + placeholder.after)
    }

    pub fn problems(self, fields: &Fields) -> Vec<String> {
        let unreachable =
            fields.iter().filter(|field| field.required && self.placeholders().all(|name| name != field.name));
        let unreachable = unreachable
            .map(|field| format!("`{}` is required, and `{}` has no placeholder for it", field.name, self.0));
        let all: Vec<_> = self.parts().1.collect();
        let problem = |(at, Placeholder { name, holds_slashes, after }): (usize, &Placeholder)| match all.get(at + 1) {
            _ if all[..at].iter().any(|earlier| earlier.name == *name) => {
                Some(format!("`{{{name}}}` stands twice in `{}`", self.0))
            }
            Some(_) if *holds_slashes && *after == "/" => {
                Some(format!("`{{+{name}}}` would end at its first slash; put it last"))
            }
            Some(next) if after.is_empty() => {
                Some(format!("nothing tells `{{{name}}}` from `{{{}}}`; put a `/` between them", next.name))
            }
            _ => placeholder_problem(name, fields),
        };
        all.iter().enumerate().filter_map(problem).chain(unreachable).collect()
    }

    /// Why a URL parser refuses the URIs of this template, if it does.
    pub fn flaw(self) -> Option<&'static str> {
        uri::flaw(&self.outline().replace("{}", "1"))
    }

    /// Reads the input from a URI. Returns `None` if the URI does not match this template.
    pub fn read(self, uri: &str) -> Option<Result<RawInput, Error>> {
        let head = self.parts().0;
        self.read_with(uri, head, |text| text.into()).or_else(|| {
            // The client may have parsed the URI, and written it in its normal form.
            let is_whole = head.len() == self.0.len();
            let head =
                if is_whole { uri::normal(head) } else { uri::normal(&format!("{head}~")).rsplit_once('~')?.0.into() };
            self.read_with(&uri::normal(uri), &head, uri::normal_escapes)
        })
    }

    fn read_with(self, uri: &str, head: &str, spelled: fn(&str) -> String) -> Option<Result<RawInput, Error>> {
        let (mut rest, mut found, mut placeholders) = (uri.strip_prefix(head)?, Vec::new(), self.parts().1.peekable());
        while let Some(Placeholder { name, holds_slashes, after }) = placeholders.next() {
            let after = &*spelled(after);
            let text;
            (text, rest) =
                if placeholders.peek().is_some() { rest.split_once(after)? } else { (rest.strip_suffix(after)?, "") };
            if text.is_empty() || (!holds_slashes && text.contains(['/', '?', '#'])) {
                return None;
            }
            found.push(decoded(name, text).map(|text| (name.to_owned(), Json::Text(text))));
        }
        rest.is_empty()
            .then(|| found.into_iter().collect::<Result<_, _>>().map(|found| RawInput::Fields(Json::Object(found))))
    }

    /// Builds the URI for an input, if the input has a value for every placeholder and no other fields.
    pub fn write(self, fields: &Fields, input: &Json) -> Option<String> {
        let is_bound =
            |(name, value): &(String, Json)| *value == Json::Null || self.placeholders().any(|known| known == name);
        input.members().iter().all(is_bound).then_some(())?;
        let (head, mut placeholders) = self.parts();
        let uri = placeholders.try_fold(head.to_owned(), |uri, Placeholder { name, holds_slashes, after }| {
            let text = fields.write(name, input.get(name)?)?.pop().filter(|text| !text.is_empty())?;
            let text = encoded(&text);
            Some(uri + &if holds_slashes { text.replace("%2F", "/") } else { text } + after)
        })?;
        // Read the URI back, because a value may contain its own delimiter, as `a.b` does in `{name}.{extension}`.
        let RawInput::Fields(read) = self.read(&uri)?.ok()? else { return None };
        let is_kept = |name| {
            fields
                .write(name, input.get(name)?)?
                .pop()
                .filter(|text| read.get(name).and_then(Json::as_str) == Some(text))
        };
        self.placeholders().all(|name| is_kept(name).is_some()).then_some(uri)
    }

    fn parts(self) -> (&'static str, impl Iterator<Item = Placeholder>) {
        let mut pieces = self.0.split('{');
        let head = pieces.next().unwrap_or_default();
        let placeholder = |(name, after): (&'static str, _)| Placeholder {
            name: name.trim_start_matches('+'),
            holds_slashes: name.starts_with('+'),
            after,
        };
        (head, pieces.filter_map(|piece| piece.split_once('}')).map(placeholder))
    }
}
