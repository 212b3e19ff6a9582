//! Restores the digits of `f32` values in a schema. schemars widens them to `f64`, which turns 0.1 into 0.10000000149.

use serde_json::Value;

use super::document::Step;
use super::{Exact, any_schema, each_subschema_mut};

const VALUES: [&str; 7] =
    ["default", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

pub fn restore_digits(exact: &mut Exact) {
    if exact.definitions.values().chain([&exact.root]).any(|schema| any_schema(schema, |it| it["format"] == "float")) {
        let mut types = exact.clone();
        exact.definitions.values_mut().chain([&mut exact.root]).for_each(|schema| in_schema(schema, &mut types));
    }
}

fn in_schema(schema: &mut Value, types: &mut Exact) {
    types.root = schema.clone();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("examples" | "enum", Value::Array(all)) => {
                all.iter_mut().for_each(|it| in_value(it, &mut Vec::new(), types))
            }
            (keyword, value) if VALUES.contains(&keyword) => in_value(value, &mut Vec::new(), types),
            _ => {}
        }
    }
    each_subschema_mut(schema, &mut |_, inner| in_schema(inner, types));
}

fn in_value(value: &mut Value, steps: &mut Vec<Step<'static>>, types: &Exact) {
    let mut within = |step, value| {
        steps.push(step);
        in_value(value, steps, types);
        steps.pop();
    };
    match value {
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(index, item)| within(Step::Index(index), item)),
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, value)| within(Step::Key(key.clone().into()), value))
        }
        Value::Number(number) if number.is_f64() => {
            let widened = number.as_f64().filter(|&double| f64::from(double as f32) == double);
            if let Some(shortest) = widened.and_then(|double| (double as f32).to_string().parse::<f64>().ok())
                && types.schemas_at(steps).iter().any(|schema| schema["format"] == "float")
            {
                *value = shortest.into();
            }
        }
        _ => {}
    }
}
