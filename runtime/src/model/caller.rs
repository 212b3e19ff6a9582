//! Who is calling, and what they may call.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Capability, Error};

/// Who is calling.
///
/// ```
/// let ada = onefold::Caller::new("ada").with_scopes(["plan:*"]);
/// assert!(ada.has_scope("plan:write") && !ada.has_scope("billing:read"));
/// ```
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) kind: CallerKind,
    pub(crate) address: Option<IpAddr>,
    /// Whether MCP's lists show what this caller may not call yet, so that a client tries it and then signs in.
    pub(crate) is_invited: bool,
}

/// A job stores this as JSON, so a name here cannot change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallerKind {
    /// The user of stdio or the command line, or anyone while authentication is off.
    Trusted,
    Anonymous,
    Known(Arc<Identity>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    id: String,
    scopes: Vec<String>,
    claims: Map<String, Value>,
}

impl Caller {
    pub(crate) const LOCAL: Self = Self::of(CallerKind::Trusted);
    pub(crate) const ANONYMOUS: Self = Self::of(CallerKind::Anonymous);

    pub(crate) const fn of(kind: CallerKind) -> Self {
        Self { kind, address: None, is_invited: false }
    }

    /// An authenticated caller with no scopes yet.
    pub fn new(id: impl Into<String>) -> Self {
        let identity = Identity { id: id.into(), scopes: Vec::new(), claims: Map::new() };
        Self::of(CallerKind::Known(Arc::new(identity)))
    }

    /// A caller that sent no credentials, and so may call only `public` capabilities. It cannot be given scopes or
    /// claims.
    pub fn anonymous() -> Self {
        Self::ANONYMOUS
    }

    /// Grants scopes. `plan:*` grants every scope that starts with `plan:`, and `*` grants all.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let CallerKind::Known(identity) = &mut self.kind {
            Arc::make_mut(identity).scopes.extend(scopes.into_iter().map(Into::into));
        }
        self
    }

    /// Adds a claim: another fact about the caller, such as its tenant.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        if let CallerKind::Known(identity) = &mut self.kind {
            Arc::make_mut(identity).claims.insert(name.into(), value.into());
        }
        self
    }

    /// The authenticated name. It is `local` where authentication does not apply, and `anonymous` for a caller of a
    /// `public` capability who sent no credentials.
    pub fn id(&self) -> &str {
        match &self.kind {
            CallerKind::Trusted => "local",
            CallerKind::Anonymous => "anonymous",
            CallerKind::Known(identity) => &identity.id,
        }
    }

    /// Whether the caller gave valid credentials.
    pub fn is_authenticated(&self) -> bool {
        matches!(self.kind, CallerKind::Known(_))
    }

    /// Whether the caller has a scope. The local user has every scope.
    pub fn has_scope(&self, scope: &str) -> bool {
        let grants = |held: &String| match held.strip_suffix('*') {
            Some(prefix) if prefix.is_empty() || prefix.ends_with(':') => scope.starts_with(prefix),
            _ => held == scope,
        };
        match &self.kind {
            CallerKind::Trusted => true,
            CallerKind::Anonymous => false,
            CallerKind::Known(identity) => identity.scopes.iter().any(grants),
        }
    }

    /// A claim of the caller's JWT, or one that the app's authenticator recorded.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        match &self.kind {
            CallerKind::Known(identity) => identity.claims.get(name),
            _ => None,
        }
    }

    /// True where authentication does not apply, so that lists and documents are the same for everyone.
    pub(crate) fn is_trusted(&self) -> bool {
        matches!(self.kind, CallerKind::Trusted)
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.kind, CallerKind::Anonymous)
    }

    /// The caller's identity, which stays the same when a token is refreshed. Stored jobs are found by it.
    pub(crate) fn principal(&self) -> String {
        json!([self.is_authenticated(), self.id(), self.claim("iss")]).to_string()
    }

    /// Returns a text that is equal for two callers only if a handler cannot distinguish them. The order of scopes and
    /// claims does not affect it.
    pub(crate) fn stable_form(&self) -> String {
        let CallerKind::Known(identity) = &self.kind else { return self.id().into() };
        let mut form = json!([identity.id, BTreeSet::from_iter(&identity.scopes), identity.claims]);
        form.sort_all_objects();
        form.to_string()
    }

    /// What limits are counted by: the name of an authenticated caller, and the address of any other.
    pub(crate) fn limit_key(&self) -> (Option<&str>, Option<IpAddr>) {
        if self.is_authenticated() { (Some(self.id()), None) } else { (None, self.address) }
    }

    /// Whether no other caller can be told apart from this one, as on stdio.
    pub(crate) fn is_alone(&self) -> bool {
        self.is_trusted() && self.address.is_none()
    }

    pub(crate) fn may_call(&self, capability: &Capability) -> bool {
        capability.public || (!self.is_anonymous() && capability.scopes().all(|scope| self.has_scope(scope)))
    }

    pub(crate) fn may_list(&self, capability: &Capability) -> bool {
        self.is_invited || self.may_call(capability)
    }

    /// Checks that the caller may call a capability. The error's `data` lists the required scopes, which the
    /// `WWW-Authenticate` challenge uses.
    pub(crate) fn authorize(&self, capability: &Capability) -> Result<(), Error> {
        if self.may_call(capability) {
            return Ok(());
        }
        let Capability { id, scopes, .. } = capability;
        let is_misread =
            matches!(&self.kind, CallerKind::Known(it) if it.scopes.is_empty() && it.claims.contains_key("iss"));
        let hint =
            if is_misread { ", and the token has none that `--scope-claim` and `--scope-prefix` find" } else { "" };
        let error = match self.is_anonymous() {
            true => Error::unauthenticated(format!("`{id}` needs a bearer token in the Authorization header")),
            false => Error::forbidden(format!("`{id}` needs the scopes `{}`{hint}", scopes.join(" ")))
                .with_reason("insufficient_scope"),
        };
        Err(error.with_data(json!({ "scopes": scopes })))
    }
}
