//! Who is calling, and what they may call.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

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
    who: Who,
    pub(crate) address: Option<IpAddr>,
}

#[derive(Clone, Debug)]
enum Who {
    /// The user of stdio or the command line, or anyone while authentication is off.
    Trusted,
    Anonymous,
    Known(Arc<Identity>),
}

#[derive(Clone, Debug)]
struct Identity {
    id: String,
    scopes: Vec<String>,
    claims: Map<String, Value>,
}

impl Caller {
    pub(crate) const LOCAL: Self = Self { who: Who::Trusted, address: None };
    pub(crate) const ANONYMOUS: Self = Self { who: Who::Anonymous, address: None };

    /// An authenticated caller with no scopes yet.
    pub fn new(id: impl Into<String>) -> Self {
        let identity = Identity { id: id.into(), scopes: Vec::new(), claims: Map::new() };
        Self { who: Who::Known(Arc::new(identity)), address: None }
    }

    /// Grants scopes. `plan:*` grants every scope that starts with `plan:`, and `*` grants all.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Who::Known(identity) = &mut self.who {
            Arc::make_mut(identity).scopes.extend(scopes.into_iter().map(Into::into));
        }
        self
    }

    /// Records something else that is known of the caller, such as a tenant.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        if let Who::Known(identity) = &mut self.who {
            Arc::make_mut(identity).claims.insert(name.into(), value.into());
        }
        self
    }

    /// The authenticated name. It is `local` where nobody is asked for one, and `anonymous` for a caller of a
    /// `public` capability who gave none.
    pub fn id(&self) -> &str {
        match &self.who {
            Who::Trusted => "local",
            Who::Anonymous => "anonymous",
            Who::Known(identity) => &identity.id,
        }
    }

    /// Whether the caller gave valid credentials.
    pub fn is_authenticated(&self) -> bool {
        matches!(self.who, Who::Known(_))
    }

    /// Whether the caller holds a scope. The local user holds all.
    pub fn has_scope(&self, scope: &str) -> bool {
        let grants = |held: &String| match held.strip_suffix('*') {
            Some(prefix) if prefix.is_empty() || prefix.ends_with(':') => scope.starts_with(prefix),
            _ => held == scope,
        };
        match &self.who {
            Who::Trusted => true,
            Who::Anonymous => false,
            Who::Known(identity) => identity.scopes.iter().any(grants),
        }
    }

    /// A claim of the caller's JWT, or one that the app's authenticator recorded.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        match &self.who {
            Who::Known(identity) => identity.claims.get(name),
            _ => None,
        }
    }

    /// True where authentication does not apply, so that lists and documents are the same for everyone.
    pub(crate) fn is_trusted(&self) -> bool {
        matches!(self.who, Who::Trusted)
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.who, Who::Anonymous)
    }

    /// Whether they are one user, though perhaps with two tokens. A token named `local` is not the local user.
    pub(crate) fn is(&self, other: &Self) -> bool {
        (self.is_authenticated(), self.id()) == (other.is_authenticated(), other.id())
    }

    /// Text that is equal for two callers only if a handler cannot tell them apart. The order in which scopes and
    /// claims were given does not change it.
    pub(crate) fn stable_form(&self) -> String {
        let Who::Known(identity) = &self.who else { return self.id().into() };
        let mut form = json!([identity.id, BTreeSet::from_iter(&identity.scopes), identity.claims]);
        form.sort_all_objects();
        form.to_string()
    }

    pub(crate) fn may_call(&self, capability: &Capability) -> bool {
        capability.public || (!self.is_anonymous() && capability.scopes().all(|scope| self.has_scope(scope)))
    }

    /// The verdict on a call. A refusal names the scopes in its `data`, where a challenge finds them.
    pub(crate) fn authorize(&self, capability: &Capability) -> Result<(), Error> {
        if self.may_call(capability) {
            return Ok(());
        }
        let Capability { id, scopes, .. } = capability;
        let error = match self.is_anonymous() {
            true => Error::unauthenticated(format!("`{id}` needs a bearer token in the Authorization header")),
            false => Error::forbidden(format!("`{id}` needs the scopes `{}`", scopes.join(" ")))
                .with_reason("insufficient_scope"),
        };
        Err(error.with_data(json!({ "scopes": scopes })))
    }
}
