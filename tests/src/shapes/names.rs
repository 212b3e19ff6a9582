//! Names that a client's language reserves or cannot spell, and text that could end a string or a comment there.

types! {
    struct Keywords {
        class: String,
        from: u8,
        r#in: bool,
        #[serde(rename = "self")] this: u8,
        options: u8,
        list: Vec<String>,
        model_config: u8,
        constructor: u8,
        nested: Spellings,
    }
    struct Spellings {
        #[serde(rename = "a-b")] dashed: u8,
        #[serde(rename = "a_b")] underscored: u8,
        #[serde(rename = "2nd")] second: u8,
        #[serde(rename = "größe")] size: u8,
        #[serde(rename = "_id")] id: u8,
        #[serde(rename = "$")] sign: u8,
        lambda: Option<Box<Spellings>>,
    }
    #[schemars(rename = "None")]
    struct Nothing { any: Literal }
    struct Text { text: String }
    enum Literal { True, False }
    #[doc = "Ends with a quote: \"a\""]
    struct Breakout {
        #[doc = "\"\"\"; raise SystemExit(3); \"\"\" and a backslash: \\"]
        #[serde(rename = "\"]; raise SystemExit(3) # '")] quotes: u8,
        #[doc = "*/ throw 3; /* @ts-expect-error \\N{"]
        #[serde(rename = "${a}`*/\\")] template: Word,
    }
    enum Word {
        #[doc = "*/ \"\"\""]
        #[serde(rename = "\"; throw 3; \"")] Quoted,
        #[serde(rename = "two\nlines")] Broken,
    }
}

echo! { /// Keywords as the names of fields.
    "POST /keywords" keywords(Keywords): {
        "class": "a", "from": 1, "in": true, "self": 2, "options": 3, "list": ["b"], "model_config": 4, "constructor": 5,
        "nested": { "a-b": 1, "a_b": 2, "2nd": 3, "größe": 4, "_id": 5, "$": 6, "lambda": null },
    }
}
echo! { /// A keyword as the name of a function, and of a type.
    "POST /import" import(Nothing): { "any": "True" }
}
echo! { /// A function with the name of a built-in type.
    "POST /list-named" list(Text): { "text": "a" }
}
echo! {
    #[doc = "Text such as \"\"\" and */ stays text."]
    "POST /breakout" breakout(Breakout):
    { "\"]; raise SystemExit(3) # '": 1, "${a}`*/\\": "\"; throw 3; \"" },
    { "\"]; raise SystemExit(3) # '": 1, "${a}`*/\\": "two\nlines" },
}
