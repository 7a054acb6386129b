//! Reads the model JSON of Keras 2 and 3: each layer is an op, and each model a scope.

mod shapes;

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::bytes::Regex;
use serde_json::Value;

use super::format::{ModelFormat, read_all};
use super::names::{self, OUTPUT_SUFFIXES, is_internal_attribute};
use super::omissions::Omissions;
use crate::ops::{
    Attribute, AttributeValue, Edge, Granularity, Op, OpGraph, OpId, PathStart, Role, Shape,
    TagRules,
};
use crate::{Error, MAX_NODES};

/// The JSON of a Keras model's `to_json()`.
pub const KERAS_JSON: ModelFormat = ModelFormat {
    recognises: |_, head| {
        head.starts_with(br#"{"module": "keras"#) || head.starts_with(br#"{"class_name""#)
    },
    import: |file| import(&read_all(file)?),
};

pub(super) fn import(json: &[u8]) -> Result<OpGraph, Error> {
    let root: Value = serde_json::from_slice(&quote_non_finite(json))
        .map_err(|cause| Error::invalid("the Keras model is not valid JSON", cause))?;
    let mut reader = Reader::default();
    reader.add_entries(&root)?;
    for entry in 0..reader.entries.len() {
        reader.connect(entry);
    }
    let Reader { mut graph, entries, dangling, .. } = reader;
    let layers: Vec<&Value> = entries.iter().filter(|e| e.op.is_some()).map(|e| e.json).collect();
    shapes::infer(&mut graph, &layers);
    graph.notes.extend(dangling.note("Left out", "input", "naming no layer"));
    names::assign_numbered_names(&mut graph)?;
    graph.granularity = Granularity::Layer;
    graph.tag_rules = TagRules {
        // Keras names a layer's weights by the layer alone, unless its model is Sequential.
        path_start: PathStart::Anywhere,
        ignored_suffixes: OUTPUT_SUFFIXES,
        match_prefix: true,
        ..TagRules::default()
    };
    Ok(graph)
}

/// Python writes `NaN` and `Infinity`, which are not JSON, for a setting such as `mask_value`.
pub(super) fn quote_non_finite(json: &[u8]) -> Cow<'_, [u8]> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"((?:[^"\\]|\\.)*)"|(NaN|-?Infinity)"#).expect("the pattern is fixed")
    });
    TOKEN.replace_all(json, &br#""${1}${2}""#[..])
}

/// A layer, or a model.
struct Entry<'a> {
    json: &'a Value,
    path: String,
    parent: Option<usize>,
    /// The entry before it in its model.
    previous: Option<usize>,
    /// A model's first and last entry.
    ends: Option<[usize; 2]>,
    op: Option<OpId>,
}

/// A tensor that a layer is called on.
struct Reference<'a> {
    layer: &'a str,
    output: usize,
    shape: Option<Shape>,
}

#[derive(Default)]
struct Reader<'a> {
    graph: OpGraph,
    entries: Vec<Entry<'a>>,
    /// By model and name.
    names: HashMap<(usize, &'a str), usize>,
    dangling: Omissions,
}

impl<'a> Reader<'a> {
    fn add_entries(&mut self, root: &'a Value) -> Result<(), Error> {
        self.add(root, None, None);
        let mut model = 0;
        while model < self.entries.len() {
            let layers = layers(self.entries[model].json);
            let first = self.entries.len();
            if first + layers.len() > MAX_NODES {
                return Err(Error::TooManyNodes(first + layers.len()));
            }
            for (index, layer) in layers.iter().enumerate() {
                self.add(layer, Some(model), (index > 0).then(|| first + index - 1));
            }
            self.entries[model].ends =
                (!layers.is_empty()).then(|| [first, first + layers.len() - 1]);
            model += 1;
        }
        Ok(())
    }

    fn add(&mut self, json: &'a Value, parent: Option<usize>, previous: Option<usize>) {
        let class = json["class_name"].as_str().unwrap_or("Layer");
        let name = json["name"].as_str().or(json["config"]["name"].as_str()).unwrap_or(class);
        let mut path = name.to_owned();
        if let Some(parent) = parent {
            path = format!("{}/{name}", self.entries[parent].path);
            self.names.entry((parent, name)).or_insert(self.entries.len());
        }
        let op = layers(json).is_empty().then(|| {
            self.graph.ops.add_node(Op {
                name: path.clone(),
                op_type: class.to_owned(),
                role: if class == "InputLayer" { Role::Input } else { Role::Compute },
                value: json["config"]["activation"]
                    .as_str()
                    .filter(|&a| a != "linear")
                    .unwrap_or("")
                    .into(),
                attributes: settings(&json["config"]),
                ..Op::default()
            })
        });
        self.entries.push(Entry { json, path, parent, previous, ends: None, op });
    }

    /// Adds the edges into one entry.
    fn connect(&mut self, entry: usize) {
        let Entry { json, parent: Some(model), previous, .. } = self.entries[entry] else { return };
        let Some(calls) = json["inbound_nodes"].as_array() else {
            if let Some(previous) = previous {
                self.add_edge((previous, 0), (entry, 0), None);
            }
            return;
        };
        for call in calls {
            for (input, reference) in references(call).into_iter().enumerate() {
                match self.names.get(&(model, reference.layer)) {
                    Some(&from) => {
                        self.add_edge((from, reference.output), (entry, input), reference.shape)
                    }
                    None => self.dangling.add(reference.layer),
                }
            }
        }
    }

    fn add_edge(&mut self, from: (usize, usize), to: (usize, usize), shape: Option<Shape>) {
        let (source, port) = self.descend(from, "output_layers", 1);
        let (target, _) = self.descend(to, "input_layers", 0);
        let shapes = &mut self.graph.ops[source].shapes;
        if shape.is_some() && port < shapes::MAX_OUTPUTS {
            shapes.resize(shapes.len().max(port + 1), None);
            shapes[port] = shape;
        }
        if source != target {
            self.graph.ops.add_edge(source, target, Edge { port: port as u32, ..Edge::default() });
        }
    }

    /// The layer behind a nested model's numbered input or output: the one listed under `key`, or
    /// in a Sequential model the one at that `end`.
    fn descend(
        &self,
        (mut entry, mut index): (usize, usize),
        key: &str,
        end: usize,
    ) -> (OpId, usize) {
        loop {
            let Entry { json, ends, op, .. } = self.entries[entry];
            let Some(ends) = ends else {
                return (op.expect("an entry with no layers has an op"), index);
            };
            let listed = references(&json["config"][key]).into_iter().nth(index);
            let listed = listed.and_then(|r| Some((*self.names.get(&(entry, r.layer))?, r.output)));
            (entry, index) = listed.unwrap_or((ends[end], 0));
        }
    }
}

/// Early Keras 2 wrote a Sequential model's layers as its whole configuration.
fn layers(model: &Value) -> &[Value] {
    let config = &model["config"];
    config["layers"].as_array().or(config.as_array()).map_or(&[], Vec::as_slice)
}

/// Every tensor within `value`, in order, whether it is passed by position, in a list or by keyword.
fn references(value: &Value) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if value["class_name"] == "__keras_tensor__" {
            let shape = shapes::parse(&value["config"]["shape"]);
            found.extend(
                triple(&value["config"]["keras_history"]).map(|r| Reference { shape, ..r }),
            );
        } else if let Some(reference) = triple(value) {
            found.push(reference);
            pending.push(&value[3]);
        } else if let Some(items) = value.as_array() {
            pending.extend(items.iter().rev());
        } else if let Some(fields) = value.as_object() {
            pending.extend(fields.values().rev());
        }
    }
    found
}

/// `[layer, call, output]`. Keras 2 adds the keyword arguments as a fourth item.
fn triple(value: &Value) -> Option<Reference<'_>> {
    value[1].as_u64()?;
    Some(Reference { layer: value[0].as_str()?, output: value[2].as_u64()? as usize, shape: None })
}

/// A layer's settings, where an object such as an initializer is given by its name.
fn settings(config: &Value) -> Vec<Attribute> {
    let fields = config.as_object().into_iter().flatten();
    let fields = fields.filter(|(key, value)| *key != "name" && !value.is_null());
    let text = |value: &Value| {
        let policy =
            value["config"]["name"].as_str().filter(|_| value["class_name"] == "DTypePolicy");
        let name = value.as_str().or(policy).or(value["class_name"].as_str());
        name.map_or_else(|| value.to_string(), str::to_owned)
    };
    let attribute = |(name, value): (&String, &Value)| Attribute {
        name: name.as_str().into(),
        value: AttributeValue::Text(text(value)),
        internal: is_internal_attribute(name),
    };
    fields.map(attribute).collect()
}
