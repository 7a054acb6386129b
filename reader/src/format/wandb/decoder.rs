//! Turns batches of records into contents, in the order of the file.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};
use std::path::Path;
use std::sync::Arc;
use std::{io, mem};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::axes::Axes;
use super::batch::{self, Batch, Entry};
use super::blocks::{Next, RecordReader};
use super::console::{self, Pages, Write};
use super::rows::Rows;
use super::schema::{Run, wall_time};
use super::settings::ConfigChange;
use crate::contents::{Column, Contents, Damage, Item, Settings, Status, TagInfo};
use crate::format::Budget;
use crate::format::appended::{Decoded, RecordDecoder};
use crate::source::ReadAt;
use crate::types::{Kind, Point, Step, Tag, WallTime};

/// The client's exit code after Ctrl-C.
const INTERRUPTED: i32 = 255;
/// The x axis of the Hugging Face Trainer, which ends at the setting `max_steps`.
const TRAINER_AXIS: &str = "train/global_step";

#[derive(Default)]
pub(super) struct Decoder {
    state: State,
    /// Where the last call began, and the state then. The cursor repeats a call after an error.
    before: (u64, State),
}

/// What later records need to know of earlier ones.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    last_step: Option<Step>,
    /// The tags that rows have logged.
    logged: HashSet<Tag>,
    statistics: HashSet<Tag>,
    samples: i64,
    pages: Pages,
    axes: Axes,
    setting_names: BTreeSet<String>,
    max_steps: Option<i64>,
}

impl Decoder {
    /// Adds the batches that were read from `start` on.
    pub fn add(&mut self, start: u64, batches: Vec<Batch>) -> Decoded {
        match start == self.before.0 {
            true => self.state = self.before.1.clone(),
            false => self.before = (start, self.state.clone()),
        }
        self.state.decode(batches)
    }
}

impl RecordDecoder for Decoder {
    fn run_of(file: &Path) -> &Path {
        super::layout::run_of(file)
    }

    fn decode(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded> {
        let batches = batch::read(file, range.clone(), budget)?;
        Ok(self.add(range.start, batches))
    }

    /// The state after a call that failed is not the one for the cursor's offset, so both are kept.
    fn checkpoint(&self) -> Option<Vec<u8>> {
        rmp_serde::to_vec(&(&self.state, &self.before)).ok()
    }

    fn from_checkpoint(checkpoint: &[u8]) -> Option<Self> {
        rmp_serde::from_slice(checkpoint).ok().map(|(state, before)| Self { state, before })
    }

    fn is_still_damaged(&self, file: &dyn ReadAt, damage: &Damage, len: u64) -> io::Result<bool> {
        let (mut reader, end) =
            (RecordReader::new(file, damage.offset..len), damage.offset + damage.bytes);
        while reader.offset() < end {
            if !matches!(reader.read()?, Next::Damage(found) if found.cause == damage.cause) {
                return Ok(false);
            }
        }
        Ok(reader.offset() == end)
    }
}

/// How far a batch's rows have been added.
#[derive(Default)]
struct RowPosition {
    row: usize,
    number: usize,
    media: usize,
    /// For each of the batch's names, the index of its column in the current attempt.
    columns: Vec<Option<usize>>,
}

impl State {
    fn decode(&mut self, batches: Vec<Batch>) -> Decoded {
        let mut decoded = Decoded { contents: Contents::default(), resume: 0, finished: true };
        let contents = &mut decoded.contents;
        for Batch { entries, rows, resume, finished, damaged_tail } in batches {
            let mut at =
                RowPosition { columns: vec![None; rows.names.len()], ..Default::default() };
            for entry in entries {
                match entry {
                    Entry::Rows(count) => {
                        (0..count).for_each(|_| self.add_row(contents, &rows, &mut at));
                    }
                    Entry::Run(run) => describe(contents, *run),
                    Entry::Config(change) => self.change_config(contents, change),
                    Entry::Summary(values) => self.add_summary(contents, values),
                    Entry::Metric(metric) => self.axes.declare(&metric),
                    Entry::Stats(time, values) => self.add_statistics(contents, time, values),
                    Entry::Output(write) => self.add_output(contents, &write),
                    Entry::Exit(0) => contents.status = Some(Status::Finished),
                    Entry::Exit(INTERRUPTED) => contents.status = Some(Status::Killed),
                    Entry::Exit(_) => contents.status = Some(Status::Failed),
                    Entry::Damage(damage) => contents.add_damage(damage),
                }
            }
            (decoded.resume, decoded.finished) = (resume, finished);
            contents.damaged_tail = damaged_tail;
        }
        contents.about.x_axes = self.axes.resolve(self.logged.iter());
        if self.axes.has_glob_for(TRAINER_AXIS) {
            contents.about.total_steps = self.max_steps.take().map(Step);
        }
        let attempts = contents.attempts.iter_mut();
        attempts.flat_map(|attempt| attempt.scalars.values_mut()).for_each(Column::shrink_to_fit);
        decoded
    }

    #[inline]
    fn add_row(&mut self, contents: &mut Contents, rows: &Rows, at: &mut RowPosition) {
        let row = &rows.rows[at.row];
        // Processes that share a run leave the numbering to the server.
        let next = || Step(self.last_step.map_or(0, |last| last.0.saturating_add(1)));
        let (step, wall_time) = (row.step.unwrap_or_else(next), row.wall_time);
        if self.last_step.replace(step).is_some_and(|last| step < last) {
            contents.begin_attempt(None);
            at.columns = vec![None; rows.names.len()];
        }
        if wall_time.0.is_finite() {
            contents.note_time(wall_time);
        }
        for &(name, value) in &rows.numbers[at.number..][..row.numbers as usize] {
            let point = Point { step, wall_time, value };
            match at.columns[name] {
                Some(column) => contents.attempt().scalars[column].push(point),
                None => at.columns[name] = Some(contents.add_point(&self.tag(rows, name), point)),
            }
        }
        for media in &rows.media[at.media..][..row.media as usize] {
            let (offset, length) = (row.range.start, (row.range.end - row.range.start) as u32);
            let (index, samples) = (media.index, media.samples);
            let item = Item { step, wall_time, offset, length, index, samples };
            contents.add_item(media.kind.clone(), &self.tag(rows, media.name), item);
        }
        at.row += 1;
        at.number += row.numbers as usize;
        at.media += row.media as usize;
    }

    /// The tag of one of the user's names, which must not mix with the client's statistics.
    fn tag(&mut self, rows: &Rows, name: usize) -> Tag {
        let name = String::from_utf8_lossy(&rows.names[name]);
        if let Some(tag) = self.logged.get(&*name) {
            return tag.clone();
        }
        let tag = match self.statistics.contains(&*name) || name == console::TAG {
            true => Tag::from(&*format!("{name} (logged)")),
            false => Tag::from(&*name),
        };
        self.logged.insert(tag.clone());
        tag
    }

    /// The client samples by the clock, even while the training hangs. So these times are not noted.
    fn add_statistics(&mut self, contents: &mut Contents, time: WallTime, all: Vec<(String, f64)>) {
        let step = Step(self.samples);
        self.samples += 1;
        for (name, value) in all {
            let name = format!("system/{name}");
            if self.logged.contains(&*name) {
                continue;
            }
            contents.add_point(&name, Point { step, wall_time: time, value });
            if !self.statistics.contains(&*name) {
                self.statistics.insert(Tag::from(&*name));
                contents.about.sampled.insert(Tag::from(&*name));
            }
        }
    }

    fn add_output(&mut self, contents: &mut Contents, write: &Write) {
        let is_first = self.pages.is_empty();
        let description = "What the program printed. Each step is a page.".into();
        let tag =
            contents.intern(console::TAG, || TagInfo { description, ..TagInfo::new(Kind::Text) });
        contents.about.sampled.extend(is_first.then_some(tag));
        contents.add_item(Kind::Text, console::TAG, self.pages.add(write));
    }

    /// Contents cannot take a setting back, so one that is gone becomes null.
    fn change_config(&mut self, contents: &mut Contents, mut change: ConfigChange) {
        for name in mem::take(&mut change.replaced) {
            let (nested, past) = (format!("{name}."), format!("{name}/"));
            let bounds = (Bound::Included(&*nested), Bound::Excluded(&*past));
            let gone =
                self.setting_names.range::<str, _>(bounds).chain(self.setting_names.get(&name));
            for name in Vec::from_iter(gone.cloned()) {
                self.setting_names.remove(&name);
                contents.settings.insert(name, Json::Null);
            }
        }
        let max_steps = change.settings.get("max_steps").and_then(Json::as_i64);
        self.max_steps = max_steps.filter(|&steps| steps > 0).or(self.max_steps);
        self.setting_names.extend(change.settings.keys().cloned());
        contents.settings.extend(change.settings);
    }

    /// Old clients repeat each series' last value in the summary, or an aggregate such as `loss.min`.
    fn add_summary(&self, contents: &mut Contents, mut values: Settings) {
        values.retain(|name, _| {
            let parent = name.rsplit_once('.').map(|(parent, _)| parent);
            !parent.into_iter().chain([&**name]).any(|name| self.logged.contains(name))
        });
        contents.about.summary.extend(values);
    }
}

fn describe(contents: &mut Contents, run: Run) {
    let start = Some(wall_time(run.start)).filter(|start| start.0 > 0.0);
    contents.first_time = contents.first_time.or(start);
    let about = &mut contents.about;
    let fields = [
        (&mut about.id, run.id),
        (&mut about.name, run.name),
        (&mut about.group, run.group),
        (&mut about.notes, run.notes),
    ];
    for (field, text) in fields.into_iter().filter(|(_, text)| !text.is_empty()) {
        *field = Some(Arc::from(text));
    }
    about.labels = Some(run.tags.into_iter().collect());
    about.reports_status = true;
}
