//! The types of `std`, and of serde_json.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::net::{IpAddr, Ipv4Addr};
use std::num::{NonZeroI32, NonZeroU8, Wrapping};
use std::ops::{Bound, Range, RangeInclusive};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

types! {
    struct Signed { a: i8, b: i16, c: i32, d: i64, e: isize }
    struct Unsigned { a: u8, b: u16, c: u32, d: u64, e: usize }
    struct Wide { signed: i128, unsigned: u128 }
    struct Floats { single: f32, double: f64 }
    struct NonZero { small: NonZeroU8, signed: NonZeroI32, wrapping: Wrapping<u8> }
    struct Texts { text: String, letter: char, boxed: Box<str>, cow: Cow<'static, str>, path: PathBuf }
    struct Switches { force: bool, maybe: Option<bool> }
    struct Optional { count: Option<u32>, text: Option<String>, labels: Option<Vec<String>> }
    struct Lists { tag: Vec<String>, numbers: VecDeque<i32> }
    struct Sets { sorted: BTreeSet<u8>, hashed: HashSet<String> }
    struct Tuples { pair: (String, u8), three: [i16; 3], unit: () }
    struct Matrix { rows: Vec<Vec<u8>>, holes: Vec<Option<bool>> }
    struct Maps { by_name: HashMap<String, u8>, by_number: BTreeMap<u8, String>, by_side: BTreeMap<Side, bool> }
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Side { Left, Right }
    struct Anything { extra: Value, object: serde_json::Map<String, Value> }
    struct Addresses { any: IpAddr, four: Ipv4Addr }
    struct Spans { range: Range<u8>, inclusive: RangeInclusive<i8>, bound: Bound<u8> }
    struct Outcome { outcome: Result<u8, String> }
}

echo! { /// Signed integers.
    "GET /signed" signed(Signed):
    { "a": -128, "b": -32768, "c": i32::MIN, "d": i64::MIN, "e": -1 },
    { "a": 127, "b": 32767, "c": i32::MAX, "d": i64::MAX, "e": 0 },
}
echo! { /// Unsigned integers.
    "POST /unsigned" unsigned(Unsigned): { "a": 255, "b": 65535, "c": u32::MAX, "d": u64::MAX, "e": 0 }
}
echo! { /// Integers of 128 bits.
    "GET /wide" wide(Wide): { "signed": -7, "unsigned": u64::MAX }
}
echo! { /// Floats.
    "GET /floats" floats(Floats): { "single": 0.1, "double": -2.2250738585072014e-308 }, { "single": 3, "double": 1e300 }
}
echo! { /// Integers with a twist.
    "POST /non-zero" non_zero(NonZero): { "small": 1, "signed": -1, "wrapping": 255 }
}
echo! { /// Strings that look like something else.
    "GET /texts" texts(Texts):
    { "text": "007", "letter": "é", "boxed": "a b+c&d=%20#", "cow": "", "path": "--flag" },
    { "text": "null", "letter": "\"", "boxed": "line\nbreak", "cow": "{\"a\":1}", "path": "日本/語" },
}
echo! { /// Booleans.
    "GET /switches" switches(Switches): { "force": true }, { "force": false, "maybe": false }, { "force": false, "maybe": null }
}
echo! { /// Fields that may be left out.
    "GET /optional" optional(Optional):
    {} => { "count": null, "text": null, "labels": null },
    { "count": 0, "text": "", "labels": ["a"] },
    { "labels": [] },
}
echo! { /// Lists of none, one and two.
    "GET /lists" lists(Lists):
    { "tag": [], "numbers": [] },
    { "tag": ["a,b"], "numbers": [-1] },
    { "tag": ["[]", ""], "numbers": [1, 2] },
}
echo! { /// Sets.
    "POST /sets" sets(Sets): { "sorted": [2, 1], "hashed": ["a"] } => { "sorted": [1, 2], "hashed": ["a"] }
}
echo! { /// Tuples, arrays and the unit.
    "GET /tuples" tuples(Tuples): { "pair": ["a", 1], "three": [1, -2, 3], "unit": null }
}
echo! { /// Lists within lists.
    "GET /matrix" matrix(Matrix): { "rows": [[1], []], "holes": [null, true] }, { "rows": [], "holes": [] }
}
echo! { /// Maps, by each kind of key.
    "POST /maps" maps(Maps): { "by_name": { "": 1, "a b": 2 }, "by_number": { "7": "x" }, "by_side": { "Left": true } }
}
echo! { /// A map as the whole input.
    "GET /whole-map" whole_map(BTreeMap<String, u8>): { "a": 1, "b": 2 }, {}
}
echo! { /// Any JSON.
    "GET /anything" anything(Anything):
    { "extra": { "a": [1, 2.5, null] }, "object": { "k": "v" } },
    { "extra": "7", "object": {} },
    { "extra": "plain", "object": {} },
}
echo! { /// Network addresses.
    "GET /addresses" addresses(Addresses): { "any": "::1", "four": "127.0.0.1" }
}
echo! { /// Ranges and bounds.
    "POST /spans" spans(Spans):
    { "range": { "start": 1, "end": 3 }, "inclusive": { "start": -1, "end": 1 }, "bound": "Unbounded" },
    { "range": { "start": 0, "end": 0 }, "inclusive": { "start": 0, "end": 0 }, "bound": { "Included": 4 } },
}
echo! { /// A type of `std` as the whole input.
    "GET /duration" duration(Duration): { "secs": 90, "nanos": 5 }
}
echo! { /// A `Result` that is data.
    "POST /outcome" outcome(Outcome): { "outcome": { "Ok": 1 } }, { "outcome": { "Err": "no" } }
}

types! {
    struct Note { #[serde(default, skip_serializing_if = "onefold::Patch::is_keep")] note: onefold::Patch<String> }
}
echo! { /// A field that can be kept, cleared or set.
    "POST /patched" patched(Note): {}, { "note": null }, { "note": "a" }
}
echo! { /// The same in a query string.
    "GET /patched" patched_query(Note): {}, { "note": null }, { "note": "a" }
}
