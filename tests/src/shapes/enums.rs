//! Every form of enum.

types! {
    #[serde(rename_all = "kebab-case")]
    enum Plain { FirstOne, SecondOne }
    /// How loud.
    #[serde(rename_all = "lowercase")]
    enum Level {
        /// Say little.
        Quiet,
        /// Say everything.
        Loud,
    }
    struct Words { plain: Plain, level: Option<Level>, levels: Vec<Level> }
    enum External { Unit, Newtype(u8), Tuple(u8, String), Struct { size: u8 } }
    struct HoldsExternal { value: External }
    #[serde(rename_all = "snake_case")]
    enum Order { Buy { amount: u8 }, Sell { amount: u8, limit: Option<u8> } }
    struct Circle { #[serde(alias = "r")] #[schemars(range(max = 100))] radius: u8 }
    #[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
    enum Internal { Dot, Circle(Circle), Square { side_length: u8 }, Label { radius: String } }
    #[serde(tag = "t", content = "c")]
    enum Adjacent { None, Number(i32), Pair(u8, u8), Named { name: String } }
    #[serde(untagged)]
    enum Key { Number(u32), Name(String), Path(Vec<String>) }
    struct HoldsKey { key: Key }
    #[serde(untagged)]
    enum Lookup { Both { id: u8, name: String }, ById { id: u8 }, ByName { name: String } }
    struct Drawing { title: String, #[serde(flatten)] shape: Internal }
    struct Trade { #[serde(flatten)] order: Order, #[serde(flatten)] shape: Internal }
    struct Search { page: u8, #[serde(flatten)] by: Lookup }
    struct Scene { shapes: Vec<Internal>, focus: Option<Circle> }
    #[serde(rename_all = "lowercase")]
    enum Expression { Number(i16), Sum(Vec<Expression>), Negate(Box<Expression>) }
    #[serde(rename_all = "lowercase")]
    enum Size { Auto, #[serde(untagged)] Exact(u16) }
    struct HoldsSize { size: Size }
}

echo! { /// Enums of words.
    "GET /words/{plain}" words(Words): { "plain": "first-one", "level": "loud", "levels": ["quiet", "loud"] }
}
echo! { /// An externally tagged enum.
    "GET /external" external(HoldsExternal):
    { "value": "Unit" }, { "value": { "Newtype": 1 } }, { "value": { "Tuple": [1, "a"] } }, { "value": { "Struct": { "size": 1 } } },
}
echo! { /// An externally tagged enum as the whole input.
    "POST /order" order(Order): { "buy": { "amount": 1 } }, { "sell": { "amount": 2, "limit": 3 } }
}
echo! { /// An internally tagged enum as the whole input.
    "GET /internal" internal(Internal):
    { "type": "dot" }, { "type": "circle", "radius": 2 }, { "type": "square", "sideLength": 3 }, { "type": "label", "radius": "2" },
}
echo! { /// An adjacently tagged enum as the whole input.
    "POST /adjacent" adjacent(Adjacent):
    { "t": "None" }, { "t": "Number", "c": -1 }, { "t": "Pair", "c": [1, 2] }, { "t": "Named", "c": { "name": "a" } },
}
echo! { /// An untagged enum of scalars.
    "GET /key" key(HoldsKey): { "key": 7 }, { "key": "7" }, { "key": "seven" }, { "key": ["a", "b"] }
}
echo! { /// An untagged enum as the whole input.
    "POST /lookup" lookup(Lookup): { "id": 1 }, { "name": "a" }, { "id": 1, "name": "a" }
}
echo! { /// A flattened enum.
    "PUT /drawings/{title}" drawing(Drawing): { "title": "a/b c", "type": "circle", "radius": 1 }, { "title": "7", "type": "dot" }
}
echo! { /// Two flattened enums.
    "POST /trade" trade(Trade): { "buy": { "amount": 1 }, "type": "square", "sideLength": 1 }
}
echo! { /// A flattened untagged enum.
    "GET /search" search(Search): { "page": 1, "id": 2 }, { "page": 1, "id": 2, "name": "3" }
}
echo! { /// A struct that is both a variant and a field.
    "POST /scene" scene(Scene): { "shapes": [{ "type": "circle", "radius": 1 }, { "type": "dot" }], "focus": { "radius": 2 } }
}
echo! { /// An enum that holds itself.
    "POST /expression" expression(Expression): { "sum": [{ "number": 1 }, { "negate": { "number": 2 } }] }
}
echo! { /// An enum with one untagged variant.
    "GET /size" size(HoldsSize): { "size": "auto" }, { "size": 12 }
}
