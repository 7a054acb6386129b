//! The attributes that tell most about an op, under one name whatever the framework calls them.

use crate::ops::Op;
use crate::text::shorten;

const MAX_VALUE: usize = 20;

struct Key {
    name: &'static str,
    /// Its names in ONNX, PyTorch, TensorFlow and Keras.
    aliases: &'static [&'static str],
    /// Values that are not worth showing, as [`normalise`] writes them.
    defaults: &'static [&'static str],
}

const KEYS: [Key; 13] = [
    Key { name: "units", aliases: &["units", "hidden_size"], defaults: &[] },
    Key { name: "filters", aliases: &["filters"], defaults: &[] },
    Key {
        name: "kernel",
        aliases: &["kernel_shape", "kernel_size", "ksize", "pool_size"],
        defaults: &[],
    },
    Key { name: "stride", aliases: &["strides", "stride"], defaults: &["1"] },
    Key {
        name: "padding",
        aliases: &["pads", "padding", "auto_pad"],
        defaults: &["0", "valid", "notset"],
    },
    Key {
        name: "dilation",
        aliases: &["dilations", "dilation", "dilation_rate"],
        defaults: &["1"],
    },
    Key { name: "groups", aliases: &["group", "groups", "num_groups"], defaults: &["1"] },
    Key { name: "heads", aliases: &["num_heads", "q_num_heads", "num_head"], defaults: &[] },
    Key { name: "kv heads", aliases: &["kv_num_heads", "num_key_value_heads"], defaults: &[] },
    Key { name: "layers", aliases: &["num_layers"], defaults: &["1"] },
    Key { name: "p", aliases: &["p", "ratio", "rate", "dropout_p"], defaults: &["0", "0.0"] },
    Key { name: "axis", aliases: &["axis", "axes", "dim"], defaults: &[] },
    Key { name: "order", aliases: &["perm", "dims"], defaults: &[] },
];

/// The name and value of each telling attribute that does not have its default value, such as
/// `("kernel", "3×3")` and `("stride", "2")`. The order is the same for all ops.
pub(crate) fn key_attributes(op: &Op) -> Vec<(&'static str, String)> {
    let value = |key: &Key| {
        let given = op.attributes.iter().filter(|one| key.aliases.contains(&&*one.name));
        let mut values = given.filter_map(|one| normalise(op, key.name, &one.describe()));
        values.find(|value| !key.defaults.contains(&&**value) && !is_usual(op, key.name, value))
    };
    KEYS.iter().filter_map(|key| Some((key.name, shorten(&value(key)?, MAX_VALUE)))).collect()
}

/// The common name and the value of one attribute, if it is a telling one.
pub(crate) fn under_common_name(op: &Op, attribute: &str) -> Option<(&'static str, String)> {
    let key = KEYS.iter().find(|key| key.aliases.contains(&attribute))?;
    Some((key.name, normalise(op, key.name, &op.attribute(attribute)?.describe())?))
}

/// Whether nearly every op of this type has this value.
fn is_usual(op: &Op, name: &str, value: &str) -> bool {
    name == "axis"
        && match value {
            "0" => op.op_type.starts_with("Gather"),
            "-1" => op.op_type.contains("Norm"),
            _ => false,
        }
}

/// Writes `[3, 3]` as `3×3` for a kernel, and as `3` for a stride.
fn normalise(op: &Op, name: &str, text: &str) -> Option<String> {
    let items = text.trim_matches(['[', ']', '(', ')']).split(',');
    let items = items.map(|item| item.trim().trim_matches(['"', '\'']));
    let mut items: Vec<&str> = items.filter(|item| !item.is_empty()).collect();
    if matches!(items[..], [] | ["None" | "null"]) {
        return None;
    }
    let is_window = matches!(name, "kernel" | "stride" | "dilation");
    // TensorFlow lists the batch and the channels too.
    if let (true, 4.., Some(format)) = (is_window, items.len(), op.attribute("data_format")) {
        let channels = if format.describe().contains("NC") { 1 } else { items.len() - 1 };
        items.remove(channels);
        items.remove(0);
    }
    // ONNX lists the padding at the start of each dimension, and then at the end.
    let (starts, ends) = items.split_at(items.len() / 2);
    if name == "padding" && starts == ends {
        items.truncate(items.len() / 2);
    }
    let is_uniform = items.iter().all(|item| *item == items[0]);
    Some(match name {
        "kernel" => items.join("×"),
        _ if is_uniform => items[0].to_lowercase(),
        _ if is_window => items.join("×"),
        _ => items.join(","),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::{Attribute, AttributeValue};

    fn described(op_type: &str, attributes: &[(&str, &str)]) -> String {
        let attributes = attributes.iter().map(|&(name, value)| Attribute {
            name: name.into(),
            value: AttributeValue::Text(value.into()),
            internal: false,
        });
        let op = Op { op_type: op_type.into(), attributes: attributes.collect(), ..Op::default() };
        let found = key_attributes(&op).into_iter().map(|(name, value)| format!("{name} {value}"));
        found.collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_convolution_reads_the_same_in_every_framework() {
        let onnx = [("strides", "[2, 2]"), ("kernel_shape", "[7, 7]"), ("pads", "[3, 3, 3, 3]")];
        let torch = [("kernel_size", "[7, 7]"), ("stride", "[2, 2]"), ("padding", "[3, 3]")];
        for attributes in [onnx, torch] {
            assert_eq!(described("Conv", &attributes), "kernel 7×7; stride 2; padding 3");
        }
        for (format, window) in [("\"NHWC\"", "[1, 3, 2, 1]"), ("\"NCHW\"", "[1, 1, 3, 2]")] {
            let pool = [("ksize", window), ("padding", "\"SAME\""), ("data_format", format)];
            assert_eq!(described("MaxPool", &pool), "kernel 3×2; padding same");
        }
    }

    #[test]
    fn defaults_are_left_out() {
        let plain = [("strides", "[1, 1]"), ("group", "1"), ("auto_pad", "NOTSET"), ("dim", "[]")];
        assert_eq!(described("Conv", &plain), "");
        assert_eq!(described("Gather", &[("axis", "0")]), "");
        assert_eq!(described("Concat", &[("axis", "0")]), "axis 0");
        assert_eq!(described("Conv", &[("pads", "[0, 0, 1, 1]")]), "padding 0,0,1,1");
    }
}
