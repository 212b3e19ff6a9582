//! A result that is sent item by item.

use std::fmt;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};

use super::Error;
use super::running::wait;

/// A result that is sent item by item, as the items come. It may borrow the handler's state.
///
/// HTTP sends a JSON array, NDJSON, server-sent events or CSV, and the command line prints each item. MCP has no
/// partial results, so it returns the items that fit. A slow reader slows the producer, so memory stays flat.
///
/// ```
/// use onefold::{Items, capability};
///
/// /// List the square numbers.
/// #[capability(mcp, http = "GET /squares", cli)]
/// fn squares(count: u32) -> Items<'static, u64> {
///     Items::iter((0..u64::from(count)).map(|n| n * n))
/// }
///
/// assert_eq!(squares(1000).take(3).collect_blocking(), Ok(vec![0, 1, 4]));
/// ```
#[must_use = "no item is made until the handler returns this"]
pub struct Items<'a, T> {
    pub(crate) producer: Producer<'a, T>,
    pub(crate) is_feed: bool,
}

pub(crate) enum Producer<'a, T> {
    /// Runs on the blocking pool.
    Blocking(Produce<'a, T>),
    Async(BoxStream<'a, Result<T, Error>>),
}

type Produce<'a, T> = Box<dyn FnOnce(&mut ItemSender<T>) -> Result<(), Error> + Send + 'a>;

/// Takes the items of [`Items::produce`].
pub struct ItemSender<'a, T>(pub(crate) &'a mut dyn FnMut(T) -> Result<(), Error>);

impl<T> ItemSender<'_, T> {
    /// Sends an item. This blocks while the reader is behind.
    ///
    /// # Errors
    /// `cancelled` if the reader of a query wants no more, and `internal` if the item cannot be written as JSON. Pass
    /// the error on with `?`.
    pub fn send(&mut self, item: T) -> Result<(), Error> {
        (self.0)(item)
    }
}

impl<'a, T: 'a> Items<'a, T> {
    /// Sends the items of an iterator, which may block.
    pub fn iter(items: impl IntoIterator<Item = T, IntoIter: Send + 'a>) -> Self {
        Self::try_iter(items.into_iter().map(Ok::<T, Error>))
    }

    /// Like [`Self::iter`]. The first error ends the call.
    pub fn try_iter<E: Into<Error>>(items: impl IntoIterator<Item = Result<T, E>, IntoIter: Send + 'a>) -> Self {
        let mut items = items.into_iter();
        Self::produce(move |out| items.try_for_each(|item| out.send(item.map_err(Into::into)?)))
    }

    /// Sends the items of an async stream, which must not block. It takes no thread while it waits, so use it for a
    /// live feed.
    pub fn stream(items: impl Stream<Item = T> + Send + 'a) -> Self {
        Self::try_stream(items.map(Ok::<T, Error>))
    }

    /// Like [`Self::stream`]. The first error ends the call.
    pub fn try_stream<E: Into<Error>>(items: impl Stream<Item = Result<T, E>> + Send + 'a) -> Self {
        Self { producer: Producer::Async(items.map(|item| item.map_err(Into::into)).boxed()), is_feed: false }
    }

    /// Sends the items that a blocking closure makes. Use it if the items borrow from a local value, as the rows of a
    /// prepared statement do.
    ///
    /// ```
    /// let words = onefold::Items::produce(|out| {
    ///     let text = String::from("one two");
    ///     text.split(' ').try_for_each(|word| out.send(word.to_uppercase()))
    /// });
    /// assert_eq!(words.collect_blocking().unwrap(), ["ONE", "TWO"]);
    /// ```
    pub fn produce(produce: impl FnOnce(&mut ItemSender<T>) -> Result<(), Error> + Send + 'a) -> Self {
        Self { producer: Producer::Blocking(Box::new(produce)), is_feed: false }
    }

    /// Marks a stream that may be quiet for long, even before its first item.
    ///
    /// It begins as soon as the function returns: HTTP sends the headers, and the default deadline no longer applies.
    /// So subscribe to your source before you return. On MCP, a feed with no item by the deadline is an empty result.
    pub fn into_feed(self) -> Self {
        Self { is_feed: true, ..self }
    }

    /// Ends after `count` items.
    pub fn take(self, count: usize) -> Self {
        let taken = match self.producer {
            _ if count == 0 => Self::produce(|_| Ok(())),
            Producer::Async(items) => Self::try_stream(items.take(count)),
            Producer::Blocking(produce) => Self::produce(move |out| {
                let mut left = count;
                let result = produce(&mut ItemSender(&mut |item| {
                    if left > 0 {
                        out.send(item)?;
                        left -= 1;
                    }
                    if left > 0 { Ok(()) } else { Err(no_more_wanted()) }
                }));
                if left == 0 { Ok(()) } else { result }
            }),
        };
        Self { is_feed: self.is_feed, ..taken }
    }

    /// Gathers all items, for a unit test. An iterator or a closure runs on the current thread.
    ///
    /// # Errors
    /// The producer's error.
    pub async fn collect(self) -> Result<Vec<T>, Error> {
        match self.producer {
            Producer::Async(items) => items.try_collect().await,
            Producer::Blocking(produce) => collected(produce),
        }
    }

    /// [`Self::collect`] for a plain `fn`.
    ///
    /// # Errors
    /// The producer's error.
    ///
    /// # Panics
    /// In async code, if the items come from an async stream.
    pub fn collect_blocking(self) -> Result<Vec<T>, Error> {
        match self.producer {
            Producer::Async(items) => wait(items.try_collect()),
            Producer::Blocking(produce) => collected(produce),
        }
    }
}

fn collected<T>(produce: Produce<T>) -> Result<Vec<T>, Error> {
    let mut all = Vec::new();
    produce(&mut ItemSender(&mut |item| {
        all.push(item);
        Ok(())
    }))?;
    Ok(all)
}

pub(crate) fn no_more_wanted() -> Error {
    Error::cancelled("the reader wants no more items")
}

impl<T> fmt::Debug for Items<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ItemSender<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ItemSender").finish_non_exhaustive()
    }
}
