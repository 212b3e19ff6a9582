//! The attributes of serde and schemars on structs.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serializer};

types! {
    #[serde(rename_all = "camelCase")]
    struct Renamed { dry_run: bool, #[serde(rename = "type")] kind: String, #[serde(rename(serialize = "out", deserialize = "in"))] way: u8 }
    struct Aliased {
        #[serde(alias = "max", alias = "top")]
        #[schemars(range(max = 100))]
        limit: u32,
        #[serde(default)]
        items: Vec<AliasedItem>,
    }
    struct AliasedItem { #[serde(alias = "colour")] color: Color }
    #[serde(rename_all = "snake_case")]
    enum Color { #[serde(alias = "grey")] Gray, Red }
    struct Skipped {
        #[serde(skip)]
        #[expect(dead_code, reason = "being skipped is all that it is for")]
        hidden: u8,
        #[serde(skip_serializing)]
        #[expect(dead_code, reason = "it is only ever read from the wire")]
        secret: String,
        #[serde(skip_deserializing)]
        computed: u8,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }
    struct Defaults { #[serde(default)] page: u32, #[serde(default = "fifty")] limit: u32, #[serde(default = "yes")] color: bool }
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct AllDefault { name: String, size: u8 }
    struct Paging { offset: u32, #[serde(alias = "max")] #[schemars(range(max = 100))] limit: Option<u8> }
    struct Flattened { query: String, #[serde(flatten)] paging: Paging }
    struct WithRest { id: u8, #[serde(flatten)] rest: BTreeMap<String, String> }
    #[serde(transparent)]
    struct Slug(#[schemars(regex(pattern = r"^[a-z]+\d*$"))] String);
    struct Meters(f64);
    struct Point(i8, i8);
    struct Newtypes { slug: Slug, height: Meters, point: Point }
    struct Constrained {
        #[schemars(range(min = 1, max = 100))]
        count: u32,
        #[schemars(length(min = 2, max = 4))]
        code: String,
        #[schemars(length(max = 2), inner(length(min = 1)))]
        tags: Vec<String>,
        #[schemars(contains(pattern = "x"))]
        marked: Option<String>,
        #[schemars(extend("multipleOf" = 5, "exclusiveMinimum" = 0))]
        step: Option<u8>,
    }
    struct Contact { #[schemars(email)] email: String, #[schemars(url)] site: String, #[schemars(required)] name: Option<String> }
    struct Wrapper<T> { value: T }
    struct Generic { number: Wrapper<u8>, text: Wrapper<String> }
    struct Step { title: String, #[serde(default)] children: Vec<Step> }
    struct Ping { pong: Option<Box<Pong>> }
    struct Pong { ping: Ping, n: u8 }
    struct Filter { tag: String, since: Option<u16> }
    struct Nested { filter: Filter, others: Vec<Filter>, maybe: Option<Filter> }
    struct Empty {}
    #[derive(Clone)]
    #[serde(try_from = "u8", into = "u8")]
    struct Even(u8);
    struct Converted {
        even: Even,
        #[serde(serialize_with = "as_text", deserialize_with = "from_text")]
        #[schemars(with = "String")]
        big: u64,
    }
    struct Statuses { plan: plan::Status, job: job::Status }
}

pub mod plan {
    types! { pub enum Status { Ready, Done } }
}

pub mod job {
    types! { pub struct Status { code: u8 } }
}

fn fifty() -> u32 {
    50
}

fn yes() -> bool {
    true
}

impl TryFrom<u8> for Even {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err(format!("{number} is odd")) }
    }
}

impl From<Even> for u8 {
    fn from(even: Even) -> Self {
        even.0
    }
}

fn as_text<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

echo! { /// Renamed fields.
    "GET /renamed" renamed(Renamed): { "dryRun": true, "type": "a", "in": 1 } => { "dryRun": true, "type": "a", "out": 1 }
}
echo! { /// Fields and variants with aliases.
    "POST /aliased" aliased(Aliased): { "limit": 7, "items": [{ "color": "gray" }] }
}
echo! { /// Fields that go one way, or neither.
    "POST /skipped" skipped(Skipped): { "secret": "s" } => { "computed": 0 }, { "secret": "s", "note": "n" } => { "note": "n" }
}
echo! { /// Fields with defaults.
    "GET /defaults" defaults(Defaults): {} => { "page": 0, "limit": 50, "color": true }, { "page": 2, "limit": 0, "color": false }
}
echo! { /// A struct with a default.
    "PUT /all-default" all_default(AllDefault): {} => { "name": "", "size": 0 }, { "size": 3 }
}
echo! { /// A flattened struct.
    "GET /flattened" flattened(Flattened): { "query": "12", "offset": 3, "limit": 10 }
}
echo! { /// A flattened map.
    "PATCH /with-rest/{id}" with_rest(WithRest): { "id": 1, "a": "x", "b": "2" }, { "id": 2 }
}
echo! { /// Newtypes and a tuple struct.
    "GET /newtypes/{slug}" newtypes(Newtypes): { "slug": "abc1", "height": 1.5, "point": [1, -1] }
}
echo! { /// Constraints that only the schema knows.
    "GET /constrained" constrained(Constrained): { "count": 100, "code": "ñé", "tags": ["a"], "marked": "axe", "step": 10 }
}
echo! { /// Formats of text.
    "POST /contact" contact(Contact): { "email": "ada@example.com", "site": "https://example.com/a", "name": "Ada" }
}
echo! { /// One generic type, used twice.
    "POST /generic" generic(Generic): { "number": { "value": 1 }, "text": { "value": "a" } }
}
echo! { /// A type that holds itself.
    "POST /recursive" recursive(Step): { "title": "a", "children": [{ "title": "b", "children": [{ "title": "c" }] }] }
}
echo! { /// Two types that hold each other.
    "POST /mutual" mutual(Ping): { "pong": { "n": 1, "ping": { "pong": null } } }
}
echo! { /// Structs within a struct, in a query.
    "GET /nested" nested(Nested): { "filter": { "tag": "a" }, "others": [{ "tag": "b", "since": 1 }], "maybe": null }
}
echo! { /// A struct with no fields.
    "POST /empty" empty(Empty): {}
}
echo! { /// Types that convert themselves.
    "POST /converted" converted(Converted): { "even": 2, "big": "18446744073709551615" }
}
echo! { /// Two types of one name.
    "POST /statuses" statuses(Statuses): { "plan": "Ready", "job": { "code": 1 } }
}
