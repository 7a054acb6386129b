//! The embeddings that `projector_config.pbtxt` lists, each with its tag and step.

use indexmap::IndexMap;

use super::files::Folder;
use super::text_proto::{self, Message};
use super::{CONFIG, checkpoint};
use crate::contents::ValueError;
use crate::types::Step;

const MAX_BYTES: u64 = 4 << 20;
const MAX_EMBEDDINGS: usize = 10_000;

#[derive(Clone, Debug, Hash)]
pub(super) struct Embedding {
    pub tag: String,
    pub step: Step,
    pub storage: Storage,
    pub labels: Option<String>,
    /// Its path, and the width and height of a thumbnail.
    pub sprite: Option<(String, [u32; 2])>,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Storage {
    /// Text, or 32-bit floats of this shape.
    File { path: String, shape: Option<[u64; 2]> },
    /// `prefix` is `None` if no checkpoint is known.
    Checkpoint { prefix: Option<String>, tensor: String },
}

impl Embedding {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let vectors = match &self.storage {
            Storage::File { path, .. } => Some(path.clone()),
            Storage::Checkpoint { prefix, .. } => prefix.as_deref().map(checkpoint::index_of),
        };
        let sprite = self.sprite.as_ref().map(|(path, _)| path.clone());
        [vectors, self.labels.clone(), sprite].into_iter().flatten()
    }
}

pub(super) fn read(folder: &Folder<'_>) -> Result<Vec<Embedding>, ValueError> {
    let invalid = |cause: String| ValueError::Invalid(format!("{CONFIG}: {cause}"));
    let text = folder.text(CONFIG, MAX_BYTES)?.unwrap_or_default();
    let config = text_proto::parse(&text).map_err(invalid)?;
    let mut prefixes = Vec::from_iter(config.get("model_checkpoint_path"));
    let is_in_checkpoint = |entry: &Message| entry.get("tensor_path").is_none();
    if prefixes.is_empty() && config.messages("embeddings").any(is_in_checkpoint) {
        prefixes = checkpoint::prefixes(folder)?;
    }
    // PyTorch lists a tag and step again if it logs them again, and overwrites their files.
    let mut all = IndexMap::new();
    for entry in config.messages("embeddings") {
        all.extend(embeddings_of(entry, &prefixes).map(|one| ((one.tag.clone(), one.step), one)));
        if all.len() > MAX_EMBEDDINGS {
            return Err(invalid("it is over the limit of 10,000 embeddings".into()));
        }
    }
    Ok(all.into_values().collect())
}

/// A tensor in checkpoints has a step for each of them.
fn embeddings_of(entry: &Message, prefixes: &[String]) -> impl Iterator<Item = Embedding> {
    let (name, path) = (entry.get("tensor_name"), entry.get("tensor_path"));
    let name = name.or_else(|| path.clone()).unwrap_or_else(|| "embedding".into());
    // This is PyTorch's step, or the index of an output in TensorFlow 1.
    let (bare, number) = split_number(&name, ':');
    let places: Vec<_> = match path {
        Some(path) => vec![(number, Storage::File { path, shape: pair(entry, "tensor_shape") })],
        None => {
            let at = |prefix: Option<&String>| {
                let step = prefix.map_or(Step(0), |prefix| split_number(prefix, '-').1);
                (step, Storage::Checkpoint { prefix: prefix.cloned(), tensor: bare.into() })
            };
            prefixes.iter().map(Some).chain(prefixes.is_empty().then_some(None)).map(at).collect()
        }
    };
    let tag = bare.trim_end_matches(checkpoint::VARIABLE_ENDING).to_owned();
    let sprite = entry.messages("sprite").last().and_then(|sprite| {
        let size = pair(sprite, "single_image_dim").filter(|size| !size.contains(&0));
        sprite.get("image_path").zip(size)
    });
    let labels = entry.get("metadata_path");
    places.into_iter().map(move |(step, storage)| Embedding {
        tag: tag.clone(),
        step,
        storage,
        labels: labels.clone(),
        sprite: sprite.clone(),
    })
}

pub(super) fn split_number(text: &str, separator: char) -> (&str, Step) {
    let split = text.rsplit_once(separator);
    split.and_then(|(rest, end)| Some((rest, Step(end.parse().ok()?)))).unwrap_or((text, Step(0)))
}

fn pair<T: std::str::FromStr>(message: &Message, field: &str) -> Option<[T; 2]> {
    let numbers: Option<Vec<T>> = message.all(field).map(|text| text.parse().ok()).collect();
    numbers?.try_into().ok()
}
