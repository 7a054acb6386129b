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

/// The parts of a name such as `model-00002-of-00003.safetensors`.
pub(super) struct Shard<'a> {
    pub stem: &'a str,
    pub number: u32,
    pub total: &'a str,
    pub extension: &'a str,
}

impl<'a> Shard<'a> {
    pub(super) fn of(name: &'a str) -> Option<Self> {
        let (rest, extension) = name.rsplit_once('.')?;
        let (rest, total) = rest.rsplit_once("-of-")?;
        let (stem, number) = rest.rsplit_once('-')?;
        total.parse::<u32>().ok()?;
        Some(Self { stem, number: number.parse().ok()?, total, extension })
    }
}
