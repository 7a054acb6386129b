//! Checks the files that hold a model's external data, and reads the small tensors in them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;

use super::INVALID;
use super::tensor::numbers;
use crate::import::ModelFile;
use crate::import::omissions::Omissions;
use crate::import::onnx::model::{Model, Tensor, Value};
use crate::import::proto_ranges::ProtoFile;

/// A model may have a file for each tensor. Those past this many are not opened.
const MAX_FILES: usize = 10_000;

/// Returns notes on the files that cannot be used.
pub(in crate::import::onnx) fn check_external_data(
    model: &mut Model,
    file: &dyn ModelFile,
) -> [Option<String>; 3] {
    let mut by_file: BTreeMap<Arc<str>, Vec<&mut Tensor>> = BTreeMap::new();
    for body in &mut model.bodies {
        let attributes = body.nodes.iter_mut().flat_map(|node| &mut node.attributes);
        let constants = attributes.filter_map(|attribute| match &mut attribute.value {
            Value::Tensor(tensor) => Some(&mut **tensor),
            _ => None,
        });
        for tensor in body.initializers.iter_mut().chain(constants) {
            if let Some(path) = tensor.location.as_ref().and_then(|place| place.file.clone()) {
                by_file.entry(path).or_default().push(tensor);
            }
        }
    }

    let [mut missing, mut refused, mut cut]: [Omissions; 3] = Default::default();
    for (path, tensors) in by_file.into_iter().take(MAX_FILES) {
        match file.open_relative(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => missing.add(&path),
            Err(_) => refused.add(&path),
            Ok(data) => {
                let mut places = tensors.iter().filter_map(|tensor| tensor.location.as_ref());
                if places.any(|place| place.bytes.end > data.size()) {
                    cut.add(&path);
                    continue;
                }
                let data = ProtoFile::new(&*data, INVALID);
                for tensor in tensors {
                    tensor.numbers = numbers(&data, tensor).ok().flatten();
                }
            }
        }
    }
    let lead = "The graph is complete, but its weights are in";
    [
        missing.note(lead, "file", "that cannot be found"),
        refused.note(lead, "file", "outside the model's folder or unreadable"),
        cut.note(lead, "file", "with too few bytes"),
    ]
}
