//! The checkpoint file format: safetensors, with the engine's other state in the metadata.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{invalid, require};
use crate::{Array, DType, Result};

const VERSION_KEY: &str = "format_version";
const VERSION: &str = "1";
/// Safetensors has no strings, so they are stored as bytes, with their shape under this prefix.
const STRING_SHAPE: &str = "string_shape:";
const STREAM: &str = "random_stream:";

/// The contents of a checkpoint. Both maps are keyed by node name.
#[derive(Default)]
pub(super) struct Checkpoint {
    pub variables: BTreeMap<String, Array>,
    /// The position of each seeded random op in its stream, so that dropout continues as in
    /// uninterrupted training.
    pub streams: BTreeMap<String, u64>,
}

fn stored_type(dtype: DType) -> Dtype {
    match dtype {
        DType::F32 => Dtype::F32,
        DType::F64 => Dtype::F64,
        DType::I32 => Dtype::I32,
        DType::I64 => Dtype::I64,
        DType::Bool => Dtype::BOOL,
        DType::String => Dtype::U8,
    }
}

impl Checkpoint {
    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        let mut metadata = HashMap::from([(VERSION_KEY.to_owned(), VERSION.to_owned())]);
        metadata.extend(
            self.streams.iter().map(|(name, block)| (format!("{STREAM}{name}"), block.to_string())),
        );
        let contents: Vec<Vec<u8>> = self.variables.values().map(Array::to_bytes).collect();
        let mut views = Vec::new();
        for ((name, array), bytes) in self.variables.iter().zip(&contents) {
            let mut shape = array.shape().to_vec();
            if array.dtype() == DType::String {
                let sizes: Vec<String> = shape.iter().map(usize::to_string).collect();
                metadata.insert(format!("{STRING_SHAPE}{name}"), sizes.join(" "));
                shape = vec![bytes.len()];
            }
            views.push((
                name,
                TensorView::new(stored_type(array.dtype()), shape, bytes)
                    .map_err(|error| invalid!("{error}"))?,
            ));
        }
        safetensors::serialize(views, Some(metadata)).map_err(|error| invalid!("{error}"))
    }

    /// Reads the streams, and the variables of these names.
    pub(super) fn decode<'a>(bytes: &[u8], names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let damaged = |error| invalid!("the file is not a whole safetensors file ({error})");
        let (tensors, (_, header)) = (
            SafeTensors::deserialize(bytes).map_err(damaged)?,
            SafeTensors::read_metadata(bytes).map_err(damaged)?,
        );
        let metadata = header.metadata().clone().unwrap_or_default();
        let version = metadata.get(VERSION_KEY).map_or(VERSION, String::as_str);
        require!(
            version == VERSION,
            "it has format version {version}, and this engine reads version {VERSION}"
        );

        let mut checkpoint = Self::default();
        for name in names {
            let view =
                tensors.tensor(name).map_err(|_| invalid!("Key {name} not found in checkpoint"))?;
            let array = array(&view, metadata.get(&format!("{STRING_SHAPE}{name}")));
            checkpoint
                .variables
                .insert(name.into(), array.map_err(|error| invalid!("'{name}': {error}"))?);
        }
        for (name, block) in
            metadata.iter().filter_map(|(key, block)| Some((key.strip_prefix(STREAM)?, block)))
        {
            let block =
                block.parse().map_err(|_| invalid!("the random stream of '{name}' is damaged"))?;
            checkpoint.streams.insert(name.into(), block);
        }
        Ok(checkpoint)
    }
}

fn array(view: &TensorView, string_shape: Option<&String>) -> Result<Array> {
    let dtype = DType::ALL.into_iter().find(|&dtype| stored_type(dtype) == view.dtype());
    match (dtype, string_shape) {
        (Some(DType::String), Some(shape)) => {
            let sizes = shape.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>();
            Array::from_bytes(
                DType::String,
                &sizes.map_err(|_| invalid!("its shape is damaged"))?,
                view.data(),
            )
        }
        (Some(DType::String) | None, _) => {
            Err(invalid!("the engine has no dtype {:?}", view.dtype()))
        }
        (Some(dtype), _) => Array::from_bytes(dtype, view.shape(), view.data()),
    }
}
