//! The public client.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::{Stream, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::{CallEvents, Extras, Server};
use crate::binding::{Delivery, Form};
use crate::dispatch::{Gathered, MAX_GATHERED_BYTES};
use crate::handler::{ItemSource, Observer, Progress, Reply, input_of, output_of};
use crate::model::{Answer, Download, Error, MAX_DEPTH};
use crate::registry::Entry;
use crate::schema::{Json, RawInput};

/// A client for a server of an app. [`App::remote`](crate::App::remote) makes one, and its clones share connections.
///
/// It calls a capability's route, or else its tool. A failure of the call is the same [`Error`] as in the server. A
/// failure to reach the server is `unavailable`. Nothing is retried.
///
/// ```no_run
/// use onefold::serde_json::{Value, json};
///
/// # async fn example(app: onefold::App) -> Result<(), onefold::Error> {
/// let remote = app.remote("https://archive.example.com")?.with_token("secret");
/// let document: Value = remote.call("documents.get", json!({ "id": 1 })).await?;
///
/// let mut all = remote.request("documents.export", ()).items::<Value>().await?;
/// while let Some(document) = all.try_next().await? {
///     println!("{}", document["title"]);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Remote(pub(crate) Server);

/// A call that has not been sent yet. See [`Remote::request`].
#[must_use = "nothing is sent until `call`, `items`, `download` or `start_job` is awaited"]
pub struct RemoteCall {
    server: Server,
    /// The first error of building the call is kept until it is sent.
    target: Result<(Arc<Entry>, Json), Error>,
    extras: Extras,
}

/// The items of a stream, while they come. Dropping it cancels a query.
pub struct RemoteItems<T> {
    entry: Arc<Entry>,
    events: CallEvents,
    arrived: VecDeque<String>,
    item: PhantomData<fn() -> T>,
}

impl Remote {
    /// Sends a bearer token with every call.
    #[must_use]
    pub fn with_token(self, token: impl Into<String>) -> Self {
        Self(self.0.with_token(&token.into()))
    }

    /// Calls a capability by its id. This is short for `self.request(id, input).call()`.
    ///
    /// # Errors
    /// As [`RemoteCall::call`].
    pub fn call<T: DeserializeOwned>(
        &self,
        id: &str,
        input: impl Serialize,
    ) -> impl Future<Output = Result<T, Error>> + Send {
        self.request(id, input).call()
    }

    /// Prepares a call that needs more than an input, or whose output is a stream or a file. `()` is the empty input.
    pub fn request(&self, id: &str, input: impl Serialize) -> RemoteCall {
        let target = || Ok((self.0.registry.get(id)?.clone(), Json::parse(&input_of(id, &input)?, MAX_DEPTH)?));
        RemoteCall { server: self.0.clone(), target: target(), extras: Extras::default() }
    }
}

impl RemoteCall {
    /// Answers the question that the handler asks under `key`. `()` declines it.
    pub fn answering(mut self, key: impl Into<String>, answer: impl Serialize) -> Self {
        match serde_json::to_string(&answer) {
            Ok(json) => drop(self.extras.answers.insert(key.into(), Answer::up_front(&json))),
            Err(cause) => self.target = Err(cause.into()),
        }
        self
    }

    /// Makes a retry safe, for a capability with the option `idempotency`.
    pub fn with_idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.extras.idempotency_key = Some(key.into().into());
        self
    }

    /// Sends a file for an [`Upload`](crate::Upload) field while it is read, as in
    /// `.with_file("scan", Download::open(path)?)`. Repeat it for a list of files.
    pub fn with_file(mut self, field: &str, file: impl Into<Download>) -> Self {
        let file = file.into();
        let (media_type, name, size) = (file.media_type().to_owned(), file.name().map(String::from), file.size());
        let placeholder = self.extras.uploads.add(&media_type, name.as_deref(), size, file.into_chunks(None));
        self.target = self.target.and_then(|(entry, input)| {
            let form = entry.shape().fields.uploads().find(|upload| upload.name == field).map(|upload| upload.form);
            let form = form.ok_or_else(|| Error::invalid_input(format!("`{}` has no upload `{field}`", entry.id)))?;
            let (placeholder, mut members) = (Json::parse(placeholder.as_bytes(), 1)?, input.members().to_vec());
            match members.iter_mut().find(|(name, _)| name == field) {
                Some((_, Json::Array(files))) => files.push(placeholder),
                _ => members.push((
                    field.into(),
                    if form == Form::List { Json::Array(vec![placeholder]) } else { placeholder },
                )),
            }
            Ok((entry, Json::Object(members)))
        });
        self
    }

    /// Calls `report` with each progress report. It must not block.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.extras.observer = Some(Arc::new(OnProgress(report)));
        self
    }

    /// Makes the call, and returns its whole output. A job is waited for. A stream becomes a list and a download becomes
    /// a [`File`](crate::File), of at most 64 MiB.
    ///
    /// # Errors
    /// The call's error. It is `internal` if the output is not a `T`.
    pub async fn call<T: DeserializeOwned>(self) -> Result<T, Error> {
        let (server, entry, input, extras) = self.into_parts()?;
        let reply = match entry.descriptor.output.delivery {
            Delivery::Items => {
                let mut items = Gathered::new(MAX_GATHERED_BYTES, None);
                items.read(server.stream(&entry, &input, &extras).await?, Ok).await?;
                Reply::of_json(items.into_whole()?)
            }
            Delivery::Download => {
                let file =
                    server.call(&entry, &input, &extras).await?.take_download()?.into_file(MAX_GATHERED_BYTES).await?;
                Reply::of_file(
                    file.ok_or_else(|| Error::too_large("the file is too large for `call`; use `download`"))?,
                )
            }
            Delivery::Whole => whole(&server, &entry, &input, &extras).await?,
        };
        output_of(entry.id(), &reply)
    }

    /// Starts a stream.
    ///
    /// # Errors
    /// The call's error, if it fails before its first item. It is `invalid_input` if the output is not a stream.
    pub async fn items<T: DeserializeOwned>(self) -> Result<RemoteItems<T>, Error> {
        let (server, entry, input, extras) = self.into_parts_if(Entry::streams, "does not return a stream")?;
        Ok(RemoteItems {
            events: server.stream(&entry, &input, &extras).await?,
            entry,
            arrived: VecDeque::new(),
            item: PhantomData,
        })
    }

    /// Starts a download. [`Download::save`] writes it to a file, and a handler can return it as it is.
    ///
    /// # Errors
    /// The call's error. It is `invalid_input` if the output is not a file.
    pub async fn download(self) -> Result<Download, Error> {
        let (server, entry, input, extras) = self.into_parts_if(Entry::returns_file, "does not return a file")?;
        whole(&server, &entry, &input, &extras).await?.take_download()
    }

    /// Starts a job and returns its id, for `jobs.get` and `jobs.cancel`.
    ///
    /// # Errors
    /// The error of storing the job. It is `invalid_input` if the capability is not a job.
    pub async fn start_job(self) -> Result<String, Error> {
        let (server, entry, input, extras) = self.into_parts_if(|entry| entry.job.is_some(), "is not a job")?;
        server.start_job(&entry, &input, &extras).await.map(|job| job.id)
    }

    fn into_parts(self) -> Result<Parts, Error> {
        let (entry, input) = self.target?;
        Ok((self.server, entry, RawInput::Fields(input), self.extras))
    }

    fn into_parts_if(self, fits: fn(&Entry) -> bool, problem: &str) -> Result<Parts, Error> {
        match &self.target {
            Ok((entry, _)) if !fits(entry) => {
                Err(Error::invalid_input(format!("`{}` {problem}; use `call`", entry.id)))
            }
            _ => self.into_parts(),
        }
    }
}

type Parts = (Server, Arc<Entry>, RawInput, Extras);

async fn whole(server: &Server, entry: &Entry, input: &RawInput, extras: &Extras) -> Result<Reply, Error> {
    match entry.job {
        Some(_) => {
            server.await_job(&server.start_job(entry, input, extras).await?, extras, &CancellationToken::new()).await
        }
        None => server.call(entry, input, extras).await,
    }
}

impl<T: DeserializeOwned> RemoteItems<T> {
    /// Waits for the next item. Returns `None` only at the end of a complete stream. It is cancel-safe.
    ///
    /// # Errors
    /// The stream's error, or `unavailable` if its connection breaks.
    pub async fn try_next(&mut self) -> Result<Option<T>, Error> {
        if self.arrived.is_empty() {
            self.arrived.extend(self.events.next().await?.unwrap_or_default().iter().map(|(json, _)| json.to_owned()));
        }
        self.arrived.pop_front().map(|json| output_of(self.entry.id(), &Reply::of_json(json.into()))).transpose()
    }

    /// The same items as a stream, which ends after an error. [`Items::try_stream`](crate::Items::try_stream) takes it.
    pub fn into_stream(self) -> impl Stream<Item = Result<T, Error>> + Send {
        stream::try_unfold(self, |mut items| async { Ok(items.try_next().await?.map(|item| (item, items))) })
    }
}

struct OnProgress<F>(F);

impl<F: Fn(Progress) + Send + Sync> Observer for OnProgress<F> {
    fn progress(&self, progress: Progress) {
        (self.0)(progress);
    }

    fn log(&self, level: Level, message: &str) {
        if level <= Level::WARN {
            tracing::warn!(target: "onefold", "{message}");
        }
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").field("url", &self.0.connection.url()).finish_non_exhaustive()
    }
}

impl fmt::Debug for RemoteCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteCall")
            .field("id", &self.target.as_ref().map(|(entry, _)| entry.id()))
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for RemoteItems<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteItems").finish_non_exhaustive()
    }
}
