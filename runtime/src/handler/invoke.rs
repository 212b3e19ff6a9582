//! How a call invokes another capability.

use std::any::type_name;

use bytes::Bytes;
use futures_util::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Call, InvokeAs, Reply};
use crate::model::Error;
use crate::schema::first_non_finite;

impl Call {
    /// Calls another capability as the same caller. Pass `()` for an empty input.
    ///
    /// Calling its function would skip its scopes, validation, middleware, log line and metrics. They all apply here.
    /// The inner call shares this call's slot, deadline, cancellation, progress and answers. A stream comes back as a
    /// `Vec`, and a download as a [`File`](crate::File), if it fits in `--max-body`. A job runs here and now, like any
    /// other capability, and is not stored.
    ///
    /// ```standalone_crate
    /// use onefold::{Call, Error, Surface, capability, serde_json::json};
    ///
    /// /// Double a number.
    /// #[capability(mcp, kind = query)]
    /// fn double(n: u32) -> u32 {
    ///     n * 2
    /// }
    ///
    /// /// Double a number twice.
    /// #[capability(mcp, kind = query)]
    /// async fn quadruple(call: &Call, n: u32) -> Result<u32, Error> {
    ///     let n: u32 = call.invoke("double", json!({ "n": n })).await?;
    ///     call.invoke("double", json!({ "n": n })).await
    /// }
    ///
    /// # fn main() {
    /// assert_eq!(onefold::app!().client().call(Surface::Direct, "quadruple", json!({ "n": 2 })), Ok(json!(8)));
    /// # }
    /// ```
    ///
    /// # Errors
    /// The inner call's error. It is `internal` if no capability has the id, if its output is not a `T`, if a query
    /// invokes a command, or if calls nest more than 8 deep.
    pub fn invoke<T: DeserializeOwned>(
        &self,
        id: &str,
        input: impl Serialize,
    ) -> impl Future<Output = Result<T, Error>> + Send {
        self.invoke_as(InvokeAs::Call, id, input_of(id, &input))
    }

    /// [`Self::invoke`] for a plain `fn`.
    ///
    /// # Errors
    /// The same as for [`Self::invoke`].
    ///
    /// # Panics
    /// If it is called from an `async fn` or an `inline` function, which must not block.
    pub fn invoke_blocking<T: DeserializeOwned>(&self, id: &str, input: impl Serialize) -> Result<T, Error> {
        self.block_on(self.invoke(id, input))
    }

    /// Starts a capability that is a `job`, as the same caller, and returns the job's id once it is stored.
    ///
    /// # Errors
    /// The error with which the job was refused. It is `internal` if no job has the id, or if a query starts a command.
    #[cfg(feature = "jobs")]
    pub fn start_job(&self, id: &str, input: impl Serialize) -> impl Future<Output = Result<String, Error>> + Send {
        self.invoke_as(InvokeAs::Job, id, input_of(id, &input))
    }

    /// [`Self::start_job`] for a plain `fn`.
    ///
    /// # Errors
    /// The same as for [`Self::start_job`].
    ///
    /// # Panics
    /// As [`Self::invoke_blocking`].
    #[cfg(feature = "jobs")]
    pub fn start_job_blocking(&self, id: &str, input: impl Serialize) -> Result<String, Error> {
        self.block_on(self.start_job(id, input))
    }

    async fn invoke_as<T: DeserializeOwned>(
        &self,
        mode: InvokeAs,
        id: &str,
        input: Result<Bytes, Error>,
    ) -> Result<T, Error> {
        output_of(id, &self.context().invoker.clone().invoke(self, id, input?, mode).await?)
    }

    fn block_on<T>(&self, inner: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        match self.context().invoker.runtime() {
            Some(runtime) => runtime.block_on(inner),
            None => inner.now_or_never().unwrap_or_else(|| Err(Error::internal("the app has no Tokio runtime"))),
        }
    }
}

pub(crate) fn input_of(id: &str, input: &impl Serialize) -> Result<Bytes, Error> {
    let unfit = |cause: String| Error::internal(format!("the input for `{id}` cannot be written as JSON: {cause}"));
    if let Some(float) = first_non_finite(input) {
        return Err(unfit(format!("it holds {float}")));
    }
    let json = serde_json::to_vec(input).map_err(|cause| unfit(cause.to_string()))?;
    Ok(if json == b"null" { "{}".into() } else { json.into() })
}

pub(crate) fn output_of<T: DeserializeOwned>(id: &str, reply: &Reply) -> Result<T, Error> {
    serde_json::from_slice(reply.json())
        .map_err(|cause| Error::internal(format!("the output of `{id}` is not a `{}`: {cause}", type_name::<T>())))
}
