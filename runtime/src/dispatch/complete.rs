//! Suggests values for a field.

use std::sync::Arc;

use crate::binding::{Form, spelt};
use crate::handler::{Call, Invocation, Reply, Slot, States};
use crate::model::Error;
use crate::model::running::on_blocking_pool;
use crate::registry::Entry;

/// What runs in place of the handler.
pub async fn suggest(states: &States, entry: Arc<Entry>, field: &str, call: Call, slot: Slot) -> Result<Reply, Error> {
    let input: serde_json::Value = serde_json::from_slice(call.input())?;
    let typed = input[field].as_str().unwrap_or_default().to_owned();
    let values = match entry.completers.iter().position(|(name, _)| *name == field) {
        None => choices(&entry, field, &typed),
        Some(index) => {
            let per_call = states.build(&call, entry.completers[index].1.needs.into_iter()).await?;
            let invocation = Invocation { call, per_call, wants_text: false, may_hold_floats: false, slot };
            on_blocking_pool(move || (entry.completers[index].1.run)(&invocation, &typed)).await?
        }
    };
    Ok(Reply::of_json(serde_json::to_vec(&values)?.into()))
}

/// The values of an enum or boolean field that start with `typed`, ignoring case.
fn choices(entry: &Entry, field: &str, typed: &str) -> Vec<String> {
    let shape = entry.shape();
    let Some(field) = shape.fields.get(field) else { return Vec::new() };
    let mut values: Vec<_> = match shape.input().choices(&field.schema) {
        Some(choices) => choices.iter().map(|choice| spelt(choice.value)).collect(),
        None if field.form == Form::Switch => vec!["true".into(), "false".into()],
        None => Vec::new(),
    };
    let typed = typed.to_lowercase();
    values.retain(|value| value.to_lowercase().starts_with(&typed));
    values
}
