//! The schemas that real clients refuse, and what is published in their place.

use serde_json::{Value, json};

use super::embedding::converse;
use super::wire::*;

#[expect(dead_code, reason = "only the schemas of these types are looked at")]
mod awkward {
    use std::collections::BTreeMap;

    use onefold::capability;
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};

    #[derive(Deserialize, JsonSchema)]
    struct Filter {
        tag: String,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Order {
        /// Oldest first.
        Up,
        /// Newest first.
        Down,
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(tag = "shape", rename_all = "lowercase")]
    enum Figure {
        /// A round one.
        Circle {
            radius: u8,
        },
        Square {
            side: u8,
        },
    }

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Step {
        children: Vec<Step>,
    }

    #[derive(Deserialize, JsonSchema)]
    struct Fields {
        filter: Filter,
        optional_filter: Option<Filter>,
        /// How to sort.
        order: Option<Order>,
        figure: Figure,
        labels: Option<Vec<String>>,
        gaps: Vec<Option<bool>>,
        #[schemars(range(max = 100))]
        count: usize,
        #[schemars(extend("format" = "date-time"))]
        at: String,
        extra: serde_json::Value,
        pair: (bool, String),
        totals: BTreeMap<String, Filter>,
        step: Step,
    }

    #[capability(mcp = "fields")]
    fn fields(_input: Fields) -> Vec<Option<Order>> {
        Vec::new()
    }

    #[capability(mcp = "tagged")]
    fn tagged(input: Figure) -> Figure {
        input
    }

    #[capability(mcp = "recursive")]
    fn recursive(input: Step) -> Option<Step> {
        Some(input)
    }

    #[capability(id = "plan.no_input", mcp)]
    fn no_input() {}
}

async fn published(exact: bool) -> serde_json::Map<String, Value> {
    let app = onefold::app!(awkward).settings(|settings| settings.exact_schemas = exact);
    let list = converse(app, &[modern(1, "tools/list", json!({})).to_string()]).await.remove(0);
    let tools = list["result"]["tools"].as_array().unwrap();
    tools.iter().map(|tool| (tool["name"].as_str().unwrap().into(), tool.clone())).collect()
}

fn closed(properties: Value, required: Value) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn byte() -> Value {
    json!({ "type": "integer", "minimum": 0, "maximum": 255 })
}

#[tokio::test]
async fn each_awkward_field_has_a_form_that_every_client_reads() {
    let tools = published(false).await;
    let schema = &tools["fields"]["inputSchema"];
    let filter = closed(json!({ "tag": { "type": "string" } }), json!(["tag"]));
    let order = "How to sort.\n- \"up\": Oldest first.\n- \"down\": Newest first.";
    let tag = |name| json!({ "type": "string", "enum": [name] });
    let mut circle = closed(json!({ "radius": byte(), "shape": tag("circle") }), json!(["shape", "radius"]));
    circle["description"] = "A round one.".into();
    let square = closed(json!({ "side": byte(), "shape": tag("square") }), json!(["shape", "side"]));
    let children = json!({ "type": "array", "items": { "$ref": "#/$defs/Step", "type": "object" } });
    let step = closed(json!({ "children": children }), json!(["children"]));
    let pair = json!([{ "type": "boolean" }, { "type": "string" }]);
    for (name, expected) in [
        ("filter", filter.clone()),
        ("optional_filter", filter.clone()),
        ("order", json!({ "type": "string", "enum": ["up", "down"], "description": order })),
        ("figure", json!({ "type": "object", "anyOf": [circle, square] })),
        ("labels", json!({ "type": "array", "items": { "type": "string" } })),
        ("gaps", json!({ "type": "array", "items": { "anyOf": [{ "type": "boolean" }, { "type": "null" }] } })),
        ("count", json!({ "type": "integer", "minimum": 0, "maximum": 100 })),
        ("at", json!({ "type": "string", "format": "date-time" })),
        ("extra", json!({})),
        (
            "pair",
            json!({ "type": "array", "prefixItems": pair, "items": { "anyOf": pair }, "minItems": 2, "maxItems": 2 }),
        ),
        ("totals", json!({ "type": "object", "additionalProperties": filter })),
        ("step", step.clone()),
    ] {
        assert_eq!(schema["properties"][name], expected, "{name}");
    }
    assert_eq!(schema["$defs"], json!({ "Step": step }));
    assert!(!schema["required"].as_array().unwrap().contains(&json!("labels")));
    assert!(!Value::from(tools).to_string().contains("$schema"));
}

#[tokio::test]
async fn every_input_is_a_plain_object() {
    let tools = published(false).await;
    assert_eq!(
        tools["plan_no_input"]["inputSchema"],
        json!({ "type": "object", "properties": {}, "additionalProperties": false })
    );
    assert_eq!(tools["recursive"]["inputSchema"]["$defs"]["Step"]["type"], "object");
    let shape = json!({ "type": "string", "enum": ["circle", "square"] });
    let mut tagged = closed(json!({ "radius": byte(), "shape": shape, "side": byte() }), json!(["shape"]));
    tagged["description"] =
        "Give one of:\n- `shape`: \"circle\", `radius`. A round one.\n- `shape`: \"square\", `side`.".into();
    assert_eq!(tools["tagged"]["inputSchema"], tagged);

    let mixed = modern(1, "tools/call", tool("tagged", json!({ "shape": "circle", "side": 1 }))).to_string();
    assert_eq!(failure(&converse(onefold::app!(awkward), &[mixed]).await[0])["code"], "invalid_input");
}

#[tokio::test]
async fn an_output_that_is_not_an_object_is_wrapped_and_keeps_its_nulls() {
    for tools in [published(false).await, published(true).await] {
        let wrapped =
            json!({ "type": "object", "properties": { "result": { "type": "null" } }, "required": ["result"] });
        assert_eq!(tools["plan_no_input"]["outputSchema"], wrapped);
        assert_eq!(tools["tagged"]["outputSchema"]["type"], "object");
        let optional = &tools["recursive"]["outputSchema"];
        assert_eq!(
            [&optional["properties"]["result"]["anyOf"][1]["type"], &optional["$defs"]["Step"]["type"]],
            ["null", "object"]
        );
    }
    let items = &published(false).await["fields"]["outputSchema"]["properties"]["result"]["items"];
    assert_eq!([&items["type"], &items["enum"]], [&json!(["string", "null"]), &json!(["up", "down", null])]);
}

#[tokio::test]
async fn a_setting_publishes_the_exact_schemas() {
    let tools = published(true).await;
    let fields = &tools["fields"]["inputSchema"]["properties"];
    assert_eq!([&fields["filter"]["$ref"], &fields["count"]["format"]], ["#/$defs/Filter", "uint"]);
    assert_eq!([&fields["labels"]["type"], &fields["extra"]], [&json!(["array", "null"]), &json!({})]);
    assert_eq!(tools["tagged"]["inputSchema"]["oneOf"].as_array().unwrap().len(), 2);
}
