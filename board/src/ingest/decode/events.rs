//! Files each event of a range under its attempt, kind and tag.

use prost::bytes::Bytes;
use prost::{DecodeError, Message};
use scopeboard_writer::proto::SessionLog;
use scopeboard_writer::record::{FOOTER, HEADER};

use super::skim::{self, Event, Payload, Value, What};
use super::{hparams, scalars, tensor};
use crate::ingest::contents::Orphan;
use crate::ingest::{
    Carrier, Column, Contents, Flaw, Item, Kind, Point, Step, Tag, TagInfo, WallTime,
};

#[derive(Default)]
pub struct Decoder {
    contents: Contents,
    /// Index of the column that took the last scalar. Tags mostly come round in the same order,
    /// so trying the next one first saves hashing.
    last_column: usize,
}

impl Decoder {
    /// Adds the record at `offset`.
    #[inline]
    pub fn add(&mut self, offset: u64, payload: &[u8]) {
        if self.add_scalars(payload).is_none() {
            self.add_general(offset, payload);
        }
    }

    pub(super) fn add_flaw(&mut self, flaw: Flaw) {
        self.contents.add_flaw(flaw);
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
            str::from_utf8(scalars::take_scalar(&mut unchecked)?.0).ok()?;
        }
        loop {
            let (tag, value) = scalar;
            self.add_point(tag, Point { step, wall_time, value })?;
            let Some(next) = scalars::take_scalar(&mut values) else { break };
            scalar = next;
        }
        self.contents.first_time.get_or_insert(wall_time);
        self.contents.attempt().note_time(wall_time);
        Some(())
    }

    /// Gives `None` if `tag` is not UTF-8.
    #[inline]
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

    fn add_point_by_name(&mut self, tag: &str, point: Point) {
        if let Some((index, _, column)) = self.contents.attempt().scalars.get_full_mut(tag) {
            column.push(point);
            self.last_column = index;
        } else {
            let tag = self.intern(tag, || TagInfo {
                kind: Kind::Scalars,
                display_name: Box::default(),
                description: Box::default(),
            });
            self.last_column =
                self.contents.attempt().scalars.insert_full(tag, Column::new(point)).0;
        }
    }

    fn intern(&mut self, name: &str, info: impl FnOnce() -> TagInfo) -> Tag {
        if let Some((tag, _)) = self.contents.tags.get_key_value(name) {
            return tag.clone();
        }
        let tag = Tag::from(name);
        self.contents.tags.insert(tag.clone(), info());
        tag
    }

    /// The path that takes any record.
    pub fn add_general(&mut self, offset: u64, payload: &[u8]) {
        if self.add_event(offset, payload).is_err() {
            let bytes = (HEADER + payload.len() + FOOTER) as u64;
            self.add_flaw(Flaw { offset, bytes, cause: None });
        }
    }

    /// If one of a summary's values is malformed, those before it are kept.
    fn add_event(&mut self, offset: u64, payload: &[u8]) -> Result<(), DecodeError> {
        let event = Event::decode(Bytes::copy_from_slice(payload))?;
        let (step, wall_time) = (Step(event.step), WallTime(event.wall_time));
        let item =
            Item { step, wall_time, offset, length: payload.len() as u32, index: 0, rows: None };
        let contents = &mut self.contents;
        contents.first_time.get_or_insert(wall_time);
        match event.what {
            Some(What::FileVersion(_)) => contents.begin_attempt(None),
            Some(What::SessionLog(SessionLog { status: SessionLog::START })) => {
                contents.begin_attempt(Some(step));
            }
            Some(What::GraphDef(_)) => contents.graphs.push((Carrier::GraphDef, item)),
            Some(What::MetaGraphDef(_)) => contents.graphs.push((Carrier::MetaGraphDef, item)),
            Some(What::TaggedRunMetadata(stats)) => {
                contents.graphs.push((Carrier::StepStats(stats.tag.as_str().into()), item));
            }
            Some(What::Summary(summary)) => {
                contents.attempt().note_time(wall_time);
                for (value, index) in skim::fields(&summary, 1).zip(0..) {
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
        let (kind, number) = match value.payload {
            Some(Payload::Number(number)) => (Kind::Scalars, Some(number.into())),
            Some(Payload::Histogram(_)) => (Kind::Histograms, None),
            Some(Payload::Image(_)) => (Kind::Images, None),
            Some(Payload::Audio(_)) => (Kind::Audio, None),
            Some(Payload::Tensor(tensor)) => {
                item.rows = tensor::rows(&tensor);
                (Kind::of_plugin(&plugin.plugin_name), tensor::single_number(&tensor))
            }
            None => (Kind::of_plugin(&plugin.plugin_name), None),
        };
        let name = if value.tag.is_empty() { &value.node_name } else { &value.tag };
        let tag = self.intern(name, || TagInfo {
            kind: kind.clone(),
            display_name: metadata.display_name.into(),
            description: metadata.summary_description.into(),
        });
        match (kind, number) {
            (Kind::Scalars, Some(value)) => {
                self.add_point_by_name(
                    &tag,
                    Point { step: item.step, wall_time: item.wall_time, value },
                );
            }
            (Kind::Hparams, _) if let Ok(hparams) = hparams::parse(&plugin.content) => {
                self.contents.hparams.extend(hparams);
            }
            (kind, _) if kind.plugin().is_empty() => {
                let attempt = self.contents.attempt();
                let position = attempt.scalars.get(&tag).map_or(0, Column::count);
                attempt.orphans.entry(tag).or_default().push(Orphan { item, number, position });
            }
            (kind, _) => self.contents.attempt().items_mut(kind, tag).push(item),
        }
    }
}
