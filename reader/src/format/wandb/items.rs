//! The keys and values of rows, summaries, statistics and the config.
//!
//! Old clients write a nested value as one JSON object. New ones write an item for each leaf, and
//! take media apart in the same way. Both give the same named values here.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use serde_json::{Map, Value as Json};

use super::wire::{Field, Fields, Malformed, text};
use crate::format::python_json;

/// A key repeats in the name of every value below it, so a record's size does not bound its names.
pub(super) const MAX_NAME_BYTES: usize = 1024;
const LONG_NAME: Malformed = "a name is over the limit of 1,024 bytes";
/// The key that marks an object as an image, a histogram or other media.
pub(super) const TYPE_KEY: &str = "_type";

/// A value as it lies in the record.
#[derive(Clone, Copy)]
pub(super) enum Raw<'a> {
    Json(&'a [u8]),
    Number(f64),
    Integer(i64),
    Text(&'a [u8]),
}

/// Gives `add_key` each key of the item, from the outermost, and returns its value.
#[inline(always)]
pub(super) fn parse_item<'a>(
    item: &'a [u8],
    mut add_key: impl FnMut(&'a [u8]),
) -> Result<Raw<'a>, Malformed> {
    // Nearly every item is one short key, and then a short `value_json`.
    if let [0x0a | 0x12, length @ ..0x80, rest @ ..] = item
        && let Some((key, [0x82, 1, length @ ..0x80, json @ ..])) =
            rest.split_at_checked(usize::from(*length))
        && json.len() == usize::from(*length)
    {
        add_key(key);
        return Ok(Raw::Json(json));
    }
    let mut value = Raw::Json(b"null");
    for field in Fields(item) {
        match field? {
            (1 | 2, Field::Bytes(key)) => add_key(key),
            (4, Field::Varint(flag)) => value = Raw::Integer((flag != 0).into()),
            (5, Field::Varint(zigzag)) => {
                value = Raw::Integer((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
            (6, Field::Double(number)) => value = Raw::Number(number),
            (7, Field::Bytes(text)) => value = Raw::Text(text),
            (8 | 16, Field::Bytes(json)) => value = Raw::Json(json),
            _ => {}
        }
    }
    Ok(value)
}

impl Raw<'_> {
    /// This syntax of floats takes in JSON's, and Python's `NaN` and `Infinity`. The standard parser
    /// would need the bytes checked as UTF-8 first.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Json(json) => fast_float2::parse(json).ok().or_else(|| spelled_number(json)),
            Self::Number(number) => Some(number),
            Self::Integer(integer) => Some(integer as f64),
            Self::Text(_) => None,
        }
    }

    /// The value, if it is an integer. A step may be too large for a float.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Json(json) => str::from_utf8(json).ok()?.parse().ok(),
            Self::Integer(integer) => Some(integer),
            Self::Number(_) | Self::Text(_) => None,
        }
    }

    /// What is not JSON is kept as a string.
    pub fn json(self) -> Json {
        match self {
            Self::Json(json) => {
                let json = String::from_utf8_lossy(json);
                python_json::parse(&json).unwrap_or_else(|_| json.into())
            }
            Self::Number(number) => number.into(),
            Self::Integer(integer) => integer.into(),
            Self::Text(text) => String::from_utf8_lossy(text).into(),
        }
    }
}

fn spelled_number(json: &[u8]) -> Option<f64> {
    Some(match json {
        b"true" => 1.0,
        b"false" => 0.0,
        b"\"NaN\"" => f64::NAN,
        b"\"Infinity\"" => f64::INFINITY,
        b"\"-Infinity\"" => f64::NEG_INFINITY,
        _ => return None,
    })
}

pub(super) struct Keyed<'a> {
    pub keys: Vec<&'a str>,
    pub value: Raw<'a>,
}

impl<'a> Keyed<'a> {
    pub fn parse(item: &'a [u8]) -> Result<Self, Malformed> {
        let (mut keys, mut bytes) = (Vec::new(), 0);
        let value = parse_item(item, |key| {
            bytes += key.len() + 1;
            keys.extend((bytes <= MAX_NAME_BYTES + 1).then_some(key));
        })?;
        if bytes > MAX_NAME_BYTES + 1 {
            return Err(LONG_NAME);
        }
        Ok(Self { keys: keys.into_iter().map(text).collect::<Result<_, _>>()?, value })
    }

    /// The items in the repeated field `number` of `message`.
    pub fn all(message: &'a [u8], number: u64) -> Result<Vec<Self>, Malformed> {
        Fields(message).repeated(number).map(|item| Self::parse(item?)).collect()
    }
}

/// A value that is no plain object.
pub(super) enum Leaf<'a> {
    Raw(Raw<'a>),
    Parsed(Json),
    Media(Media<'a>),
}

impl Leaf<'_> {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Raw(raw) => raw.number(),
            Self::Parsed(json) => python_json::number(json),
            Self::Media(_) => None,
        }
    }

    pub fn text(&self) -> Option<String> {
        match self {
            Self::Raw(raw @ (Raw::Text(_) | Raw::Json([b'"', ..]))) => {
                raw.json().as_str().map(Into::into)
            }
            Self::Parsed(Json::String(text)) => Some(text.clone()),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        match self {
            Self::Raw(raw) => raw.integer(),
            Self::Parsed(json) => json.as_i64(),
            Self::Media(_) => None,
        }
    }
}

/// An object with a `_type`. Its fields are parsed only when they are asked for.
pub(super) enum Media<'a> {
    Items(Vec<(&'a str, Raw<'a>)>),
    Parsed(Map<String, Json>),
}

impl Media<'_> {
    pub fn get(&self, key: &str) -> Cow<'_, Json> {
        let found = match self {
            Self::Items(items) => {
                items.iter().find(|item| item.0 == key).map(|item| Cow::Owned(item.1.json()))
            }
            Self::Parsed(fields) => fields.get(key).map(Cow::Borrowed),
        };
        found.unwrap_or(Cow::Owned(Json::Null))
    }
}

pub(super) type Leaves<'a> = Vec<(String, Leaf<'a>)>;

/// Each value under its keys joined with dots, as W&B names it.
pub(super) fn leaves<'a>(items: &[Keyed<'a>]) -> Result<Leaves<'a>, Malformed> {
    let (mut leaves, mut media) = (Vec::new(), HashMap::new());
    for item in items {
        if let Some((&TYPE_KEY, parent @ [_, ..])) = item.keys.split_last() {
            media.insert(parent, None);
        }
    }
    for Keyed { keys, value } in items {
        let Some(depth) = (1..keys.len()).find(|&depth| media.contains_key(&keys[..depth])) else {
            match value {
                Raw::Json([b'{', ..]) => add_json(keys.join("."), value.json(), &mut leaves)?,
                _ => leaves.push((keys.join("."), Leaf::Raw(*value))),
            }
            continue;
        };
        let index = *media.entry(&keys[..depth]).or_default().get_or_insert_with(|| {
            leaves.push((keys[..depth].join("."), Leaf::Media(Media::Items(Vec::new()))));
            leaves.len() - 1
        });
        if let ([key], Leaf::Media(Media::Items(fields))) = (&keys[depth..], &mut leaves[index].1) {
            fields.push((key, *value));
        }
    }
    Ok(leaves)
}

/// Adds `value`, or each leaf below it if it is a plain object.
pub(super) fn add_json(name: String, value: Json, into: &mut Leaves<'_>) -> Result<(), Malformed> {
    let mut pending = vec![(name, value)];
    while let Some((name, value)) = pending.pop() {
        match value {
            _ if name.len() > MAX_NAME_BYTES => return Err(LONG_NAME),
            Json::Object(fields) if fields.contains_key(TYPE_KEY) => {
                into.push((name, Leaf::Media(Media::Parsed(fields))));
            }
            Json::Object(fields) => {
                let named = |(key, value)| (format!("{name}.{key}"), value);
                pending.extend(fields.into_iter().rev().map(named));
            }
            value => into.push((name, Leaf::Parsed(value))),
        }
    }
    Ok(())
}

/// Whether the client adds this value by itself.
pub(super) fn is_internal(name: &str) -> bool {
    matches!(name, "_step" | "_timestamp" | "_runtime" | "_wandb") || name.starts_with("_wandb.")
}
