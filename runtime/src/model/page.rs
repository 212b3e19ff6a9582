//! The standard page of a long list.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Error;

/// One page of a longer list.
///
/// ```
/// use onefold::Page;
///
/// let first = Page::of(1..=5, None, 2)?;
/// let second = Page::of(1..=5, first.next_cursor.as_ref(), 2)?;
/// assert_eq!((second.items, second.total), (vec![3, 4], Some(5)));
/// # Ok::<(), onefold::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
#[non_exhaustive]
pub struct Page<T> {
    /// The items of this page.
    pub items: Vec<T>,
    /// How many items all the pages hold, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    /// Pass this as `cursor` for the next page. The last page has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<Cursor>,
}

impl<T> Page<T> {
    /// Creates a page from items that are already paginated, for example by a database.
    pub fn new(items: Vec<T>, next_cursor: Option<Cursor>) -> Self {
        Self { items, total: None, next_cursor }
    }

    /// Sets the total number of items in all pages.
    #[must_use]
    pub fn with_total(mut self, total: u64) -> Self {
        self.total = Some(total);
        self
    }

    /// Takes the page that starts at `cursor` from a complete list. The cursor holds an index into the list.
    ///
    /// # Errors
    /// `invalid_input` for a limit of zero, or a cursor that this function did not make.
    pub fn of(all: impl IntoIterator<Item = T>, cursor: Option<&Cursor>, limit: usize) -> Result<Self, Error> {
        if limit == 0 {
            return Err(Error::invalid_input("`limit` must be at least 1"));
        }
        let start: usize = cursor.map_or(Ok(0), Cursor::position)?;
        let wanted = start..start.saturating_add(limit);
        let mut total = 0;
        let numbered = all.into_iter().enumerate().inspect(|_| total += 1);
        let items = numbered.filter(|(index, _)| wanted.contains(index)).map(|(_, item)| item).collect();
        Ok(Self::new(items, (wanted.end < total).then(|| Cursor::new(&wanted.end))).with_total(total as u64))
    }
}

/// Where a page starts, as the page before it gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Cursor(String);

impl Cursor {
    /// Wraps a position, such as the last key seen. It is opaque but not secret: a caller can read or forge one.
    ///
    /// # Panics
    /// If the position cannot be written as JSON.
    #[track_caller]
    pub fn new(position: &(impl Serialize + ?Sized)) -> Self {
        Self(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(position).expect("a cursor's position must be JSON")))
    }

    /// The position that [`Cursor::new`] wrapped.
    ///
    /// # Errors
    /// `invalid_input` if it holds anything else.
    pub fn position<P: DeserializeOwned>(&self) -> Result<P, Error> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(&self.0).ok();
        json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or_else(|| {
            Error::invalid_input("`cursor` is not a `next_cursor` of this list; leave it out to start again")
                .with_reason("invalid_cursor")
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
