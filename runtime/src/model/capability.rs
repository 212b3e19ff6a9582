//! What a capability is, apart from its types and where it is exposed.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// The name that the attribute and the documents use.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

named_enum! {
    /// Whether a capability changes anything.
    Kind {
        /// It only reads, so it may be cached, repeated or cancelled at any point.
        Query = "query",
        /// It may change something, so once it has started, it runs until it returns.
        Command = "command",
    }
}

named_enum! {
    /// How far callers can rely on a capability.
    Stability {
        /// It may change or be removed.
        Experimental = "experimental",
        /// It works, and is meant to stay.
        Implemented = "implemented",
        /// `check` has seen one of its cases succeed on every surface.
        BehaviorallyVerified = "behaviorally_verified",
        /// It still works, but will be removed.
        Deprecated = "deprecated",
    }
}

named_enum! {
    /// The interface through which a call arrives.
    Surface {
        /// A direct call to the dispatcher, from a test or a benchmark.
        Direct = "direct",
        /// An MCP tool, resource or prompt.
        Mcp = "mcp",
        /// An HTTP route.
        Http = "http",
        /// A subcommand on the command line.
        Cli = "cli",
    }
}

impl Surface {
    pub(crate) const ALL: [Self; 4] = [Self::Direct, Self::Mcp, Self::Http, Self::Cli];
}

/// MCP's hints, with the defaults filled in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hints {
    pub idempotent: bool,
    pub destructive: bool,
    pub open_world: bool,
}

/// A capability as middleware and handlers see it.
#[derive(Debug)]
pub struct Capability {
    pub(crate) id: String,
    pub(crate) module: &'static str,
    pub(crate) kind: Kind,
    pub(crate) stability: Stability,
    pub(crate) tags: &'static [&'static str],
    pub(crate) hints: Hints,
    pub(crate) scopes: Vec<String>,
    pub(crate) public: bool,
}

impl Capability {
    /// Describes an operation that has no attribute, such as one of the app's own routes.
    pub(crate) fn unlisted(id: String, kind: Kind, scopes: Vec<String>) -> Self {
        let hints = Hints { idempotent: kind == Kind::Query, destructive: kind == Kind::Command, open_world: true };
        Self { id, module: "", kind, stability: Stability::Implemented, tags: &[], hints, scopes, public: false }
    }

    /// Whether it is safe to run it again when nobody knows how its last run ended.
    pub(crate) fn is_repeatable(&self) -> bool {
        self.kind == Kind::Query || self.hints.idempotent
    }

    /// The id, such as `plan.transition`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The module's name, which is empty at the crate root.
    pub fn module(&self) -> &str {
        self.module
    }

    /// Whether it changes anything.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How far callers can rely on it.
    pub fn stability(&self) -> Stability {
        self.stability
    }

    /// Whether a second call with the same input changes nothing more.
    pub fn is_idempotent(&self) -> bool {
        self.hints.idempotent
    }

    /// Whether it may destroy or overwrite something.
    pub fn is_destructive(&self) -> bool {
        self.hints.destructive
    }

    /// Whether it interacts with anything outside the app's own data.
    pub fn is_open_world(&self) -> bool {
        self.hints.open_world
    }

    /// Its tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().copied()
    }

    /// The scopes that a caller needs when authentication is on. All of them are required.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(String::as_str)
    }

    /// Whether it can be called without credentials.
    pub fn is_public(&self) -> bool {
        self.public
    }
}
