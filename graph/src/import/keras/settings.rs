//! A layer's settings, and the arguments of its call that are no tensors, as attributes.

use serde_json::Value;

use super::references::references;
use crate::import::names::is_internal_attribute;
use crate::ops::{Attribute, AttributeValue};
use crate::text::shorten;

const MAX_NAME: usize = 100;

/// An object such as a regularizer is given by its class, and its own settings follow it:
/// `kernel_regularizer.l2`. `call` is the call's entry in `inbound_nodes`.
pub(super) fn settings(config: &Value, call: &Value) -> Vec<Attribute> {
    let mut pending = fields("", config);
    // Keras 3 has `args` and `kwargs`. Keras 2 has the keywords after the first tensor.
    let positional = call["args"].as_array().into_iter().flatten().enumerate();
    let keywords = [&call["kwargs"], &call[0][3], &call[3]].map(|all| fields("call.", all));
    let positional = positional.map(|(position, value)| (format!("call.{position}"), value));
    let arguments = positional.chain(keywords.into_iter().flatten());
    pending.extend(arguments.filter(|(_, value)| !value.is_null() && references(value).is_empty()));
    pending.reverse();

    let mut attributes = Vec::new();
    while let Some((name, value)) = pending.pop() {
        let (class, inner) = (value["class_name"].as_str(), &value["config"]);
        let text = match (class, value.as_array()) {
            (Some(class), _) if class.ends_with("Policy") && inner["name"].is_string() => {
                text(&inner["name"])
            }
            // A function, such as a custom activation, has only its name.
            (Some(_), _) if inner.is_string() => text(inner),
            (Some(class), _) => {
                pending.extend(fields(&format!("{name}."), inner).into_iter().rev());
                class.into()
            }
            (None, Some(items)) if items.iter().any(|item| item["class_name"].is_string()) => {
                let items = items.iter().enumerate().rev();
                pending.extend(
                    items.map(|(at, item)| (shorten(&format!("{name}.{at}"), MAX_NAME), item)),
                );
                continue;
            }
            (None, _) => text(value),
        };
        let (internal, value) = (is_internal_attribute(&name), AttributeValue::Text(text));
        attributes.push(Attribute { name: name.into(), value, internal });
    }
    attributes
}

fn fields<'a>(prefix: &str, object: &'a Value) -> Vec<(String, &'a Value)> {
    let fields = object.as_object().into_iter().flatten();
    let fields = fields.filter(|(key, value)| *key != "name" && !value.is_null());
    fields.map(|(key, value)| (shorten(&format!("{prefix}{key}"), MAX_NAME), value)).collect()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nested_settings_and_plain_arguments_are_attributes() {
        let cell = json!({"class_name": "GRUCell", "config": {"name": "cell_7", "units": 4}});
        let config = json!({"name": "rnn", "cells": [cell], "size": [1, 2], "seed": null});
        let tensor =
            json!({"class_name": "__keras_tensor__", "config": {"keras_history": ["x", 0, 0]}});
        let of = |call: Value| {
            let all = settings(&config, &call).into_iter();
            all.map(|it| format!("{}={}", it.name, it.describe())).collect::<Vec<_>>().join(" ")
        };
        let own = "cells.0=GRUCell cells.0.units=4 size=[1,2]";
        let keras_3 = json!({"args": [tensor, 0.5], "kwargs": {"mask": null, "training": true}});
        assert_eq!(of(keras_3), format!("{own} call.1=0.5 call.training=true"));
        assert_eq!(
            of(json!([["x", 0, 0, {"y": 2, "mask": ["m", 0, 0]}]])),
            format!("{own} call.y=2")
        );
    }
}
