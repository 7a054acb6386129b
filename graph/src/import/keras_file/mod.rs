//! Reads a `.keras` archive: the model's JSON, and the shapes of its weights from an HDF5 file.

mod hdf5;

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use serde_json::Value;

use super::archive::Archive;
use super::{keras, tensors};
use crate::Error;
use crate::ops::{OpGraph, OpId, Weight};
use crate::text::{natural_order, unnumbered};

const NO_WEIGHTS: &str =
    "The file's weights could not be matched to its layers, so parameters are not counted.";
const NO_GRAPH: &str = "Keras saves no graph for a subclass of Model. These are its weights.";

pub(super) fn import(archive: &mut Archive<'_>) -> Result<OpGraph, Error> {
    let json = archive.read("config.json")?;
    let mut graph = keras::import(&json)?;
    let model: Value = serde_json::from_slice(&keras::quote_non_finite(&json)).unwrap_or_default();
    let stored = archive.locate("model.weights.h5");
    let arrays = stored.map(|range| hdf5::arrays(archive.file, range)).transpose()?.flatten();
    match arrays.map(by_owner) {
        Some(owners) if !model["config"]["layers"].is_array() && !owners.is_empty() => {
            let weights = owners.into_iter().flat_map(|(path, weights)| named(&path, "", weights));
            graph = tensors::tree(weights.collect())?;
            graph.notes.push(NO_GRAPH.into());
        }
        owners => {
            if owners.and_then(|owners| attach(&mut graph, &model, owners)).is_none() {
                graph.notes.push(NO_WEIGHTS.into());
            }
        }
    }
    Ok(graph)
}

/// Groups arrays, which are at `PATH/vars/NUMBER`, by the path of the object that owns them. The
/// state of optimizers and metrics is left out.
fn by_owner(mut arrays: Vec<Weight>) -> Vec<(String, Vec<Weight>)> {
    arrays.sort_by(|a, b| natural_order(&a.name, &b.name));
    let owner = |array: &Weight| {
        // Keras 2.13 and earlier have another name for the list of layers.
        let name = array.name.replace("_layer_checkpoint_dependencies/", "layers/");
        name[..name.rfind("vars/").unwrap_or(0)].to_owned()
    };
    let groups = arrays.chunk_by(|a, b| owner(a) == owner(b));
    let mut owners: Vec<_> = groups.map(|group| (owner(&group[0]), group.to_vec())).collect();
    owners.retain(|(path, weights)| {
        let is_state = |part: &str| part.ends_with("optimizer") || part.ends_with("metrics");
        // A metric that a model keeps as an attribute has a total and a count.
        let is_scalar = |it: &Weight| it.shape.as_ref().is_some_and(|shape| shape.sizes.is_empty());
        let is_mean =
            weights.len() == 2 && weights.iter().all(is_scalar) && path.matches('/').count() == 1;
        !path.split('/').any(is_state) && !is_mean
    });
    owners
}

/// Gives each layer its weights, or gives none any if some weight has no layer.
fn attach(graph: &mut OpGraph, model: &Value, owners: Vec<(String, Vec<Weight>)>) -> Option<()> {
    let layers = layers_by_path(model);
    let ids = graph.ops.node_indices().rev();
    let ops: HashMap<&str, OpId> = ids.map(|id| (&*graph.ops[id].name, id)).collect();
    let mut found = Vec::new();
    for (path, weights) in owners {
        let mut ends = path.rmatch_indices('/').map(|(slash, _)| path.split_at(slash + 1));
        let ((name, trains), inner) =
            ends.find_map(|(outer, inner)| Some((layers.get(outer)?, inner)))?;
        let op = *ops.get(&**name)?;
        let mut weights = named(inner, &graph.ops[op].op_type, weights);
        for weight in &mut weights {
            let is_state = weight.name.starts_with("moving_");
            let is_known = !weight.name.contains("variable_");
            weight.trainable =
                if !trains || is_state { Some(false) } else { is_known.then_some(true) };
        }
        found.push((op, weights));
    }
    found.into_iter().for_each(|(op, weights)| graph.ops[op].weights.extend(weights));
    Some(())
}

/// The full name of each layer, and whether it trains, by its path in the HDF5 file. Keras names a
/// layer there by its class, with a number from the second of that class on.
fn layers_by_path(model: &Value) -> HashMap<String, (String, bool)> {
    let name = |layer: &Value| layer["config"]["name"].as_str().unwrap_or_default().to_owned();
    let mut layers = HashMap::default();
    let mut pending = vec![(model, String::new(), name(model), true)];
    while let Some((layer, path, full_name, outer_trains)) = pending.pop() {
        let trains = outer_trains && layer["config"]["trainable"] != false;
        let mut counts = HashMap::<String, usize>::default();
        for inner in layer["config"]["layers"].as_array().into_iter().flatten() {
            let class = snake_case(inner["class_name"].as_str().unwrap_or_default());
            let number = *counts.entry(class.clone()).and_modify(|count| *count += 1).or_default();
            let suffix = if number == 0 { String::new() } else { format!("_{number}") };
            let own = inner["name"].as_str().map_or_else(|| name(inner), str::to_owned);
            pending.push((
                inner,
                format!("{path}layers/{class}{suffix}/"),
                format!("{full_name}/{own}"),
                trains,
            ));
        }
        layers.insert(path, (full_name, trains));
    }
    layers
}

/// As Keras does it: `ReLU` becomes `re_lu`, and `Conv2DTranspose` becomes `conv2d_transpose`.
fn snake_case(class: &str) -> String {
    static BOUNDARIES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        ["(.)([A-Z][a-z]+)", "([a-z])([A-Z])"]
            .map(|it| Regex::new(it).expect("the pattern is fixed"))
    });
    // Keras 2 puts the package before the name of a registered class.
    let class = class.rsplit('>').next().unwrap_or(class).to_owned();
    BOUNDARIES
        .iter()
        .fold(class, |name, it| it.replace_all(&name, "${1}_${2}").into())
        .to_lowercase()
}

/// The file only numbers an object's weights. The common layers' names are known from their order.
/// `path` leads from a layer of this `class` to the object.
fn named(path: &str, class: &str, mut weights: Vec<Weight>) -> Vec<Weight> {
    let is_plain = weights[0].dtype.contains("float");
    let kind = if path.is_empty() {
        class.to_lowercase()
    } else {
        unnumbered(path.trim_end_matches('/')).into()
    };
    let names: &[&str] = match weights.len() {
        _ if !is_plain => &[],
        4 if kind == "batchnormalization" => &["gamma", "beta", "moving_mean", "moving_variance"],
        2 if kind == "layernormalization" || kind == "groupnormalization" => &["gamma", "beta"],
        1 if kind == "embedding" => &["embeddings"],
        2 | 3 if kind.starts_with("separableconv") => &["depthwise", "pointwise", "bias"],
        2 | 3 if kind.ends_with("cell") => &["kernel", "recurrent_kernel", "bias"],
        1 | 2
            if kind.ends_with("dense")
                || kind.starts_with("conv")
                || kind.starts_with("depthwiseconv") =>
        {
            &["kernel", "bias"]
        }
        _ => &[],
    };
    for (index, weight) in weights.iter_mut().enumerate() {
        weight.name = match names.get(index) {
            Some(name) => format!("{path}{name}"),
            None => format!("{path}variable_{index}"),
        };
    }
    weights
}
