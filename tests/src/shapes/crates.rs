//! The types of the crates that real services use, alone and where serde buffers them.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use indexmap::{IndexMap, IndexSet};
use rust_decimal::Decimal;
use serde_with::{DisplayFromStr, DurationSeconds, serde_as};
use url::Url;
use uuid::Uuid;

types! {
    struct Ids { id: Uuid, parent: Option<Uuid>, others: Vec<Uuid> }
    struct Chrono { at: DateTime<Utc>, day: Option<NaiveDate>, local: NaiveDateTime, time: NaiveTime }
    struct Jiff { at: jiff::Timestamp, day: jiff::civil::Date, pause: jiff::SignedDuration }
    struct Time {
        #[serde(with = "time::serde::rfc3339")]
        #[schemars(with = "String", extend("format" = "date-time"))]
        at: time::OffsetDateTime,
    }
    struct Money { price: Decimal, discount: Option<Decimal>, #[serde(default)] parts: Vec<Decimal> }
    struct Link { url: Url }
    struct Ordered { map: IndexMap<String, u8>, set: IndexSet<String> }
    struct Peer { address: IpAddr, port: NonZeroU16, timeout: Duration, folder: PathBuf, ratio: Option<f64> }
    struct Stamp { by: Uuid, on: NaiveDate, #[serde(alias = "remark")] note: Option<String> }
    struct Audited { title: String, #[serde(flatten)] stamp: Stamp, #[serde(flatten)] peer: Peer }
    struct Draft { title: String, #[serde(flatten)] stamp: Option<Stamp> }
    struct Drafts { drafts: Vec<Draft> }
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Event { Paid { amount: Decimal, ids: Vec<Uuid> }, Stamped(Stamp), Ranked { by_place: BTreeMap<u32, String> } }
    struct MaybeEvent { title: String, #[serde(flatten)] event: Option<Event> }
    #[serde(untagged)]
    enum Owner { User { user: Uuid, since: NaiveDate }, Team { team: String } }
    struct Owners { owners: Vec<Owner> }
    struct Ranking { title: String, #[serde(flatten)] places: Places }
    struct Places { by_place: BTreeMap<u32, String> }
    struct Codes {
        #[schemars(regex(pattern = r"^\d{3}\-\d{4}$"))]
        phone: String,
        #[schemars(regex(pattern = r"(?i)^[a-z]+$"))]
        word: String,
    }
    struct Clearable {
        #[serde(default, skip_serializing_if = "Option::is_none", with = "serde_with::rust::double_option")]
        #[schemars(with = "Option<String>")]
        note: Option<Option<String>>,
    }
    struct Rate {
        #[serde(default = "tenth")]
        #[schemars(range(min = tenth(), max = 0.7_f32))]
        rate: f32,
    }
}

fn tenth() -> f32 {
    0.1
}

#[serde_as]
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Adapted {
    #[serde_as(as = "DisplayFromStr")]
    big: u64,
    #[serde_as(as = "DurationSeconds<u64>")]
    wait: Duration,
    #[serde_as(as = "serde_with::SetPreventDuplicates<_>")]
    marks: BTreeSet<u8>,
}

const ID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

echo! { /// UUIDs.
    "GET /ids/{id}" ids(Ids): { "id": super::ID, "parent": null, "others": [super::ID] }
}
echo! { /// The times of chrono.
    "GET /chrono" chrono_times(Chrono):
    { "at": "2030-01-31T09:30:00Z", "day": "2030-01-31", "local": "2030-01-31T09:30:00", "time": "09:30:00" }
}
echo! { /// The times of jiff.
    "GET /jiff" jiff_times(Jiff): { "at": "2030-01-31T09:30:00.5Z", "day": "2030-01-31", "pause": "-PT0.5S" }
}
echo! { /// The times of time.
    "POST /time" time_times(Time): { "at": "2030-01-31T09:30:00+02:00" }
}
echo! { /// Decimals.
    "GET /money" money(Money): { "price": "12345678901234567.89", "discount": "-1.10", "parts": ["0.10", "7"] }
}
echo! { /// A URL that RFC 3986 does not allow.
    "GET /link" link(Link): { "url": "https://example.com/a|b?q={x}" }
}
echo! { /// Collections that keep their order.
    "POST /ordered" ordered(Ordered): { "map": { "b": 1, "a": 2 }, "set": ["z", "y"] }
}
echo! { /// Types that serde_with adapts.
    "GET /adapted" adapted(Adapted): { "big": "18446744073709551615", "wait": 90, "marks": [1, 2] }
}
echo! { /// Types that check themselves, in flattened structs.
    "POST /audited" audited(Audited): {
        "title": "a", "by": super::ID, "on": "2030-01-31", "note": null,
        "address": "::1", "port": 1, "timeout": { "secs": 1, "nanos": 0 }, "folder": "a/b", "ratio": 1.5,
    }
}
echo! { /// Flattened structs that may be left out.
    "POST /drafts" drafts(Drafts): { "drafts": [{ "title": "a" }, { "title": "b", "by": super::ID, "on": "2030-01-31" }] }
}
echo! { /// Types that check themselves, in a tagged enum.
    "POST /event" event(Event):
    { "kind": "paid", "amount": "1.10", "ids": [super::ID] }, { "kind": "ranked", "by_place": { "1": "a" } },
}
echo! { /// A flattened enum that may be left out.
    "POST /maybe-event" maybe_event(MaybeEvent): { "title": "a" }, { "title": "a", "kind": "paid", "amount": "1", "ids": [] }
}
echo! { /// Types that check themselves, in an untagged enum.
    "POST /owners" owners(Owners): { "owners": [{ "user": super::ID, "since": "2030-01-31" }, { "team": "a" }] }
}
echo! { /// Integer keys in a flattened struct.
    "POST /ranking" ranking(Ranking): { "title": "a", "by_place": { "1": "a", "20": "b" } }
}
echo! { /// Patterns that JavaScript cannot compile.
    "GET /codes" codes(Codes): { "phone": "555-0100", "word": "aB" }
}
echo! { /// An `Option` within an `Option`.
    "GET /clearable" clearable(Clearable): {}, { "note": null }, { "note": "a" }
}
echo! { /// An `f32` with a default and limits.
    "GET /rate" rate(Rate): {} => { "rate": 0.1 }, { "rate": 0.1 }, { "rate": 0.7 }
}
