//! Reads the model JSON of Keras 2 and 3: each call of a layer is an op, and each model a scope.

mod reader;
mod references;
mod settings;
mod shapes;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use self::reader::Reader;
use super::format::{ModelFormat, read_all};
use super::names::{self, OUTPUT_SUFFIXES};
use crate::Error;
use crate::ops::{Granularity, OpGraph, PathStart, TagRules};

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
    let Reader { mut graph, layers, dangling, .. } = Reader::read(&root)?;
    shapes::infer(&mut graph, &layers);
    graph.notes.extend(dangling.note("Left out", "input", "naming no layer"));
    names::assign_numbered_names(&mut graph)?;
    graph.format = "a Keras model";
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
