//! Sorts the events of a range by attempt, kind and tag.

use bytes::Bytes;
use prost::{DecodeError, Message};
use scopeboard_writer::proto::{SessionLog, fields};
use scopeboard_writer::record::{self, FOOTER, HEADER};

use super::skim::{Event, Payload, Value, What};
use super::{hparams, scalars, tensor};
use crate::contents::{Column, Contents, Damage, GraphKind, Item, TagInfo};
use crate::format::settings::text::may_hold_settings;
use crate::types::{Kind, Point, Step, WallTime};

impl From<record::Damage> for Damage {
    fn from(record::Damage { offset, bytes, cause }: record::Damage) -> Self {
        Self { offset, bytes, cause: cause.to_string().into(), may_heal: true }
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    contents: Contents,
    /// Index of the column that took the last scalar. Tags mostly repeat in the same order,
    /// so trying the next one first saves hashing.
    last_column: usize,
    /// The same, among the tags with untyped values.
    last_untyped: usize,
}

impl Decoder {
    /// Adds the record at `offset`.
    #[inline]
    pub fn add(&mut self, offset: u64, payload: &[u8]) {
        if self.add_scalars(payload).is_none() {
            self.add_general(offset, payload);
        }
    }

    pub fn add_damage(&mut self, damage: Damage) {
        self.contents.add_damage(damage);
    }

    pub fn finish(mut self) -> Contents {
        let attempts = self.contents.attempts.iter_mut();
        attempts.flat_map(|attempt| attempt.scalars.values_mut()).for_each(Column::shrink_to_fit);
        self.contents
    }

    /// The fast path. It adds the whole event or, returning `None`, nothing.
    #[inline]
    pub fn add_scalars(&mut self, payload: &[u8]) -> Option<()> {
        let scalars::SummaryEvent { wall_time, step, mut values } =
            scalars::summary_event(payload)?;
        let mut scalar = scalars::take_scalar(&mut values)?;
        let mut unchecked = values;
        while !unchecked.is_empty() {
            str::from_utf8(scalars::take_scalar(&mut unchecked)?.tag).ok()?;
        }
        loop {
            let point = Point { step, wall_time, value: scalar.value };
            match scalar.is_typed {
                true => self.add_point(scalar.tag, point)?,
                false => self.add_untyped_number(scalar.tag, point)?,
            }
            let Some(next) = scalars::take_scalar(&mut values) else { break };
            scalar = next;
        }
        self.contents.note_time(wall_time);
        Some(())
    }

    /// Gives `None` if `tag` is not UTF-8.
    #[inline(always)]
    fn add_point(&mut self, tag: &[u8], point: Point) -> Option<()> {
        let columns = &mut self.contents.attempt().scalars;
        let guess = if self.last_column + 1 < columns.len() { self.last_column + 1 } else { 0 };
        match columns.get_index_mut(guess) {
            Some((name, column)) if name.as_bytes() == tag => {
                column.push(point);
                self.last_column = guess;
            }
            _ => self.add_point_by_name(str::from_utf8(tag).ok()?, point),
        }
        Some(())
    }

    /// Gives `None` if `tag` is not UTF-8.
    fn add_untyped_number(&mut self, tag: &[u8], point: Point) -> Option<()> {
        let untyped = &self.contents.attempt().untyped;
        let guess = if self.last_untyped + 1 < untyped.len() { self.last_untyped + 1 } else { 0 };
        self.last_untyped = match untyped.get_index(guess) {
            Some((name, _)) if name.as_bytes() == tag => guess,
            _ => {
                let no_kind = || TagInfo::new(Kind::of_plugin(""));
                let tag = self.contents.intern(str::from_utf8(tag).ok()?, no_kind);
                let entry = self.contents.attempt().untyped.entry(tag);
                let index = entry.index();
                entry.or_default();
                index
            }
        };
        self.add_point(tag, point)?;
        let attempt = self.contents.attempt();
        let count = attempt.scalars[self.last_column].count();
        attempt.untyped[self.last_untyped].add_numbers(count - 1..count);
        Some(())
    }

    fn add_point_by_name(&mut self, tag: &str, point: Point) {
        self.last_column = self.contents.add_point(tag, point);
    }

    /// The general path, which takes any record.
    pub fn add_general(&mut self, offset: u64, payload: &[u8]) {
        if self.add_event(offset, payload).is_err() {
            let bytes = (HEADER + payload.len() + FOOTER) as u64;
            let cause = "a record does not hold an event".into();
            self.add_damage(Damage { offset, bytes, cause, may_heal: false });
        }
    }

    /// If one of a summary's values is malformed, those before it are kept.
    fn add_event(&mut self, offset: u64, payload: &[u8]) -> Result<(), DecodeError> {
        let event = Event::decode(Bytes::copy_from_slice(payload))?;
        let (step, wall_time) = (Step(event.step), WallTime(event.wall_time));
        let item =
            Item { step, wall_time, offset, length: payload.len() as u32, index: 0, samples: 1 };
        let contents = &mut self.contents;
        contents.first_time.get_or_insert(wall_time);
        match event.what {
            Some(What::FileVersion(_)) => contents.begin_attempt(None),
            Some(What::SessionLog(SessionLog { status: SessionLog::START })) => {
                contents.begin_attempt(Some(step));
            }
            Some(What::GraphDef(_)) => contents.graphs.push((GraphKind::Ops, item)),
            Some(What::MetaGraphDef(_)) => contents.graphs.push((GraphKind::SavedOps, item)),
            Some(What::TaggedRunMetadata(stats)) => {
                contents.graphs.push((GraphKind::StepStats(stats.tag.as_str().into()), item));
            }
            Some(What::Summary(summary)) => {
                contents.note_time(wall_time);
                for (value, index) in fields(&summary, 1).zip(0..) {
                    let value = Value::decode(summary.slice_ref(value?))?;
                    if value.payload.is_some() || value.metadata.is_some() {
                        self.add_value(value, Item { index, ..item });
                    }
                }
            }
            Some(What::SessionLog(_)) | None => {}
        }
        Ok(())
    }

    fn add_value(&mut self, value: Value, mut item: Item) {
        let metadata = value.metadata.unwrap_or_default();
        let plugin = metadata.plugin_data.unwrap_or_default();
        let (is_tensor, mut settings_text) =
            (matches!(value.payload, Some(Payload::Tensor(_))), None);
        let (kind, number) = match value.payload {
            Some(Payload::Number(number)) => (Kind::Scalars, Some(number.into())),
            Some(Payload::Histogram(_)) => (Kind::Histograms, None),
            Some(Payload::Image(_)) => (Kind::Images, None),
            Some(Payload::Audio(_)) => (Kind::Audio, None),
            Some(Payload::Tensor(tensor)) => {
                item.samples = tensor::string_rows(&tensor).unwrap_or(1);
                // TensorFlow 1 names the plugin only with a tag's first value.
                if [Kind::Text.plugin(), ""].contains(&&*plugin.plugin_name) {
                    settings_text = tensor::first_string(&tensor)
                        .filter(|text| may_hold_settings(text))
                        .map(Into::into);
                }
                (Kind::of_plugin(&plugin.plugin_name), tensor::single_number(&tensor))
            }
            None => (Kind::of_plugin(&plugin.plugin_name), None),
        };
        let name = if value.tag.is_empty() { &value.node_name } else { &value.tag };
        let tag = self.contents.intern(name, || TagInfo {
            kind: kind.clone(),
            display_name: metadata.display_name.into(),
            description: metadata.summary_description.into(),
        });
        self.contents.settings_texts.extend(settings_text.map(|text| (tag.clone(), text)));
        let point = number.map(|value| Point { step: item.step, wall_time: item.wall_time, value });
        match (kind, point) {
            (Kind::Scalars, Some(point)) => self.add_point_by_name(&tag, point),
            (Kind::Hparams, _) if plugin.content.len() > hparams::MAX_BYTES => {
                let cause = "hyperparameters of over 1 MiB in one record are left out".into();
                let (offset, bytes) =
                    (item.offset, (HEADER + FOOTER) as u64 + u64::from(item.length));
                self.add_damage(Damage { offset, bytes, cause, may_heal: false });
            }
            (Kind::Hparams, _) if let Ok(hparams) = hparams::parse(&plugin.content) => {
                self.contents.settings.extend(hparams);
                let attempt = self.contents.attempt();
                for metric in hparams::declared_metrics(&plugin.content) {
                    let before = attempt.scalars.get(metric).map_or(0, Column::count);
                    attempt.declared.push((metric.into(), before));
                }
            }
            (kind, Some(point)) if kind.plugin().is_empty() => {
                self.add_untyped_number(tag.as_bytes(), point);
            }
            (kind, None) if kind.plugin().is_empty() => {
                self.contents.attempt().untyped.entry(tag).or_default().items.push(item);
            }
            (Kind::Images, _) if is_tensor => {
                self.contents.add_item(Kind::Images, &tag, item.of_image_tensor());
            }
            (kind, _) => self.contents.add_item(kind, &tag, item),
        }
    }
}
