//! Tells model files by their names, for callers that list a folder or read an argument.

/// Whether a file is, by its name, a model that can be drawn. Of a set of shards only the first is,
/// since it stands for the whole set. So does the set's index, if the folder has one.
pub fn is_model_name(file_name: &str) -> bool {
    /// What TensorFlow writes beside a model or a profile.
    const OTHER_PROTOBUFS: [&str; 5] =
        ["fingerprint.pb", "keras_metadata.pb", ".xplane.pb", "_stats.pb", "input_pipeline.pb"];
    let name = file_name.to_ascii_lowercase();
    is_drawn(&name)
        && !name.starts_with('.')
        && !OTHER_PROTOBUFS.iter().any(|ending| name.ends_with(ending))
        && Shard::of(&name).is_none_or(|shard| shard.number == 1)
}

/// Whether a file holds, by its name, a model or its weights, in a format that can be drawn or in
/// one for which [`Graph::from_file`](crate::Graph::from_file) says what to do instead.
pub fn is_weights_name(file_name: &str) -> bool {
    const OTHERS: &str = "pt pth ptl pte ckpt bin pkl pickle joblib h5 hdf5 tflite pbtxt npz \
                          msgpack mlmodel ort engine ggml onnx_data";
    let name = file_name.to_ascii_lowercase();
    is_drawn(&name)
        || [".onnx.data", ".pth.tar", ".bin.index.json"].iter().any(|end| name.ends_with(end))
        || name.rsplit_once('.').is_some_and(|(_, end)| OTHERS.split(' ').any(|it| it == end))
}

fn is_drawn(name: &str) -> bool {
    [".onnx", ".pt2", ".safetensors", ".safetensors.index.json", ".gguf", ".keras", ".pb"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// Whatever the case of the name. `ending` is in lower case.
pub(super) fn has_ending(name: &str, ending: &str) -> bool {
    name.to_ascii_lowercase().ends_with(ending)
}

/// The parts of a name such as `model-00002-of-00003.safetensors`.
pub(super) struct Shard<'a> {
    pub stem: &'a str,
    number: u16,
    /// How many digits the number has.
    width: usize,
    total: u16,
    /// What follows `-of-`.
    ending: &'a str,
}

impl<'a> Shard<'a> {
    pub(super) fn of(name: &'a str) -> Option<Self> {
        let (rest, ending) = name.rsplit_once("-of-")?;
        let (stem, digits) = rest.rsplit_once('-')?;
        let (number, total) = (digits.parse().ok()?, ending.split_once('.')?.0.parse().ok()?);
        (number <= total).then_some(Self { stem, number, width: digits.len(), total, ending })
    }

    /// The names of this shard and the others.
    pub(super) fn whole_set(&self) -> Vec<String> {
        let Self { stem, width, ending, .. } = *self;
        let numbers = self.number.min(1)..=self.total;
        numbers.map(|number| format!("{stem}-{number:0width$}-of-{ending}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_offers_each_model_once() {
        let models = ["a.ONNX", "saved_model.pb", "m-00001-of-00002.gguf", "best-of-3.pt2"];
        assert_eq!(models.map(is_model_name), [true; 4]);
        let others = ["m-00002-of-00002.gguf", "fingerprint.pb", "h.xplane.pb", "a.pt", "._a.onnx"];
        assert_eq!(others.map(is_model_name), [false; 5]);
        assert_eq!(others.map(is_weights_name), [true; 5]);
        assert!(!is_weights_name("events.out.tfevents.1.host"));
    }
}
