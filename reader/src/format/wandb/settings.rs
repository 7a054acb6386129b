//! A run's config and summary.

use serde_json::Map;

use super::items::{Keyed, Leaf, Leaves, is_internal};
use super::schema::{ITEMS, REMOVED_ITEMS};
use super::wire::{Field, Fields, Malformed};
use crate::contents::{Settings, flatten};

pub(super) struct ConfigChange {
    /// The names that lose their values, with all that is nested in them.
    pub replaced: Vec<String>,
    pub settings: Settings,
}

impl ConfigChange {
    pub fn parse(record: &[u8]) -> Result<Self, Malformed> {
        let named = |item: Keyed<'_>| (item.keys.join("."), item.value.json());
        let values = Keyed::all(record, ITEMS)?.into_iter().map(named);
        let values: Map<_, _> = values.filter(|(name, _)| !is_internal(name)).collect();
        let removed =
            Keyed::all(record, REMOVED_ITEMS)?.into_iter().map(|item| item.keys.join("."));
        let replaced = values.keys().cloned().chain(removed).collect();
        let mut settings = Settings::new();
        flatten("", values.into(), &mut settings)?;
        Ok(Self { replaced, settings })
    }
}

/// Whether a change to the summary only repeats a history row, as new clients write one for each.
/// There every key is a nested one, while a key that the user sets is not.
#[inline]
pub(super) fn is_copy_of_row(change: &[u8]) -> bool {
    Fields(change).repeated(ITEMS).flatten().any(|item| {
        let mut fields = Fields(item);
        let Some(Ok((2, Field::Bytes(key)))) = fields.next() else { return false };
        let is_from_history = matches!(fields.next(), Some(Ok((3, Field::Varint(1)))));
        is_from_history || matches!(key, b"_step" | b"_timestamp" | b"_wandb")
    })
}

/// The values of a summary, without nulls, media and the client's own.
pub(super) fn summary(leaves: Leaves<'_>) -> Settings {
    let value = |(name, leaf): (String, Leaf<'_>)| match leaf {
        _ if is_internal(&name) => None,
        Leaf::Raw(raw) => Some((name, raw.json())),
        Leaf::Parsed(json) => Some((name, json)),
        Leaf::Media(_) => None,
    };
    leaves.into_iter().filter_map(value).filter(|(_, value)| !value.is_null()).collect()
}
