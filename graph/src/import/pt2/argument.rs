//! An argument of a node. The JSON has some thirty kinds, each an object with one key.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::schema::{self, Graph};

#[derive(Deserialize)]
#[serde(try_from = "Json")]
pub(super) enum Argument {
    Graph(Box<Subgraph>),
    One(Item),
    List(Vec<Item>),
}

#[derive(Deserialize)]
pub(super) struct Subgraph {
    pub name: String,
    pub graph: Graph,
}

pub(super) enum Item {
    /// The name of a tensor.
    Tensor(String),
    /// The name of a number that is computed, such as a size.
    Number(String),
    Literal(String),
}

#[derive(Deserialize)]
struct Json {
    as_graph: Option<Box<Subgraph>>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl TryFrom<Json> for Argument {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        if let Some(graph) = json.as_graph {
            return Ok(Self::Graph(graph));
        }
        let given =
            json.other.iter().find(|(key, value)| key.starts_with("as_") && !value.is_null());
        Ok(match given.ok_or("an argument has no kind")? {
            (kind, _) if kind == "as_none" => Self::One(Item::Literal("None".into())),
            (kind, Value::Array(lists)) if kind == "as_nested_tensors" => {
                let items = lists.iter().filter_map(Value::as_array).flatten();
                Self::List(items.map(|value| item(kind, value)).collect())
            }
            (kind, Value::Array(items)) => {
                Self::List(items.iter().map(|it| item(kind, it)).collect())
            }
            (kind, value) => Self::One(item(kind, value)),
        })
    }
}

fn item(kind: &str, value: &Value) -> Item {
    let name = value["name"].as_str().or(value["as_tensor"]["name"].as_str());
    match (name, value["as_name"].as_str()) {
        (Some(name), _) if kind.contains("tensor") => Item::Tensor(name.into()),
        (_, Some(name)) => Item::Number(name.into()),
        _ => Item::Literal(literal(kind, value)),
    }
}

/// A value as Python would write it.
fn literal(kind: &str, value: &Value) -> String {
    let named = |names: &str| Some(names.split(' ').nth(value.as_u64()? as usize)?.to_owned());
    let name = match kind {
        "as_scalar_type" => value.as_u64().map(|number| schema::dtype(number).into()),
        "as_layout" => named("unknown coo csr csc bsr bsc mkldnn strided"),
        "as_memory_format" => named("unknown contiguous channels_last channels_last_3d preserve"),
        "as_device" => value["type"].as_str().map(Into::into),
        _ if value.get("as_none").is_some_and(|none| !none.is_null()) => Some("None".into()),
        _ => None,
    };
    let inner =
        ["as_int", "as_float", "as_bool"].iter().map(|&key| &value[key]).find(|it| !it.is_null());
    name.unwrap_or_else(|| match inner.unwrap_or(value) {
        Value::String(text) => text.clone(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        other => other.to_string(),
    })
}

impl Item {
    pub(super) fn value(&self) -> Option<&str> {
        match self {
            Self::Tensor(name) | Self::Number(name) => Some(name),
            Self::Literal(_) => None,
        }
    }
}

impl Argument {
    pub(super) fn items(&self) -> &[Item] {
        match self {
            Self::Graph(_) => &[],
            Self::One(item) => std::slice::from_ref(item),
            Self::List(items) => items,
        }
    }

    /// The names of the values in it.
    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Item::value)
    }

    pub(super) fn subgraph(&self) -> Option<&Subgraph> {
        if let Self::Graph(subgraph) = self { Some(subgraph) } else { None }
    }

    /// Its text as an attribute. Tensors and graphs have none, since they are drawn.
    pub(super) fn describe(&self, graph: &Graph) -> Option<String> {
        let text = |item: &Item| match item {
            Item::Tensor(_) => None,
            Item::Number(name) => {
                Some(graph.sym_int_values.get(name).map_or("?".into(), ToString::to_string))
            }
            Item::Literal(text) => Some(text.clone()),
        };
        match self {
            Self::Graph(_) => None,
            Self::One(item) => text(item),
            Self::List(items) => Some(format!(
                "[{}]",
                items.iter().map(text).collect::<Option<Vec<_>>>()?.join(", ")
            )),
        }
    }
}
