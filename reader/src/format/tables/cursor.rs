//! Follows a table that grows or is rewritten. A file that is no log is read no further than its head.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{io, mem, thread};

use super::decoder::{Decoder, Reached};
use super::layout::{HEAD_BYTES, Layout, Roles};
use super::recognise::{Candidate, Origin, Refusal};
use super::{Columns, RAY_RESULTS, Tables};
use crate::contents::{Contents, Damage};
use crate::format::appended::{Probe, is_recent};
use crate::format::guessing::is_named_like_log;
use crate::format::{Budget, Change, Cursor, Edit, LogFormat, Position};
use crate::source::{ReadAt, Source, Stamp};

const OPEN_LINE_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct TableCursor {
    columns: Columns,
    is_named: bool,
    position: Position,
    first_stamp: Option<Stamp>,
    was_quiet: bool,
    /// Whether the store holds a run for the file.
    is_shown: bool,
    is_no_log: bool,
    /// Why it was last refused.
    reason: Option<String>,
    reading: Option<Reading>,
}

struct Reading {
    layout: Layout,
    decoder: Decoder,
    probes: Vec<Probe>,
    damaged_tail: Option<Damage>,
    /// The run is published once it is whole, so that old points stay visible until then.
    staged: Option<Contents>,
}

/// Whether the file has not been written for a while. A time far in the future is a wrong clock.
pub(super) fn is_quiet(stamp: Stamp) -> bool {
    let lead = stamp.modified.duration_since(SystemTime::now()).unwrap_or_default();
    !is_recent(stamp) || lead > Duration::from_secs(1)
}

impl TableCursor {
    pub fn new(columns: Columns, is_named: bool) -> Self {
        Self { columns, is_named, ..Self::default() }
    }

    fn origin(&self, path: &Path) -> Origin {
        match path.file_name().and_then(Tables::with_usual_name) {
            _ if self.is_named => Origin::Named,
            Some(_) => Origin::UsualName,
            None if path.file_name().is_some_and(is_named_like_log) => Origin::LikelyName,
            None => Origin::Guess,
        }
    }

    fn read_new(
        &mut self,
        source: &dyn Source,
        path: &Path,
        stamp: Stamp,
        budget: Budget,
    ) -> io::Result<Option<Edit>> {
        let (origin, is_quiet) = (self.origin(path), is_quiet(stamp));
        let extension = Tables::by_extension(path);
        // Plain text under a name such as `debug.log` is too common to be worth a mention.
        let is_notable = origin != Origin::Guess && (!origin.is_guess() || extension.is_some());
        if origin.is_guess() && extension == Some(Tables::JsonLines) {
            let reason = "JSON Lines under this name are read only if named on the command line";
            return self.refuse(Refusal::NoLog(reason.into()), is_notable, stamp, true);
        }
        let file = &*source.open(path)?;
        // Taken first, so that any later rewrite fails the comparison at the next read.
        let head = Probe::take(file, 0..stamp.len.min(HEAD_BYTES))?;
        let has_sibling = |name: &&str| source.stat(&path.with_file_name(name)).is_ok();
        let is_in_ray_trial =
            path.ends_with(RAY_RESULTS) && ["params.json", "progress.csv"].iter().all(has_sibling);
        let candidate = Candidate { path, origin, columns: &self.columns, is_in_ray_trial };
        let layout = match candidate.layout(file, stamp.len)? {
            Ok(layout) if layout.roles.is_ray && !self.is_named && repeats_ray(source, path) => {
                return self.refuse(Refusal::NoLog(String::new()), false, stamp, is_quiet);
            }
            Ok(layout) => layout,
            Err(refusal) => return self.refuse(refusal, is_notable, stamp, is_quiet),
        };
        // After an error, the file is read again from the start.
        let mut reading = match self.reading.take() {
            Some(old) if old.layout == layout && self.goes_on(&old, file, stamp)? => old,
            _ => Reading::new(layout),
        };
        let seen = self.position.stamp.take();
        let start = reading.decoder.offset;
        let (mut contents, reached) =
            reading.decoder.decode(file, stamp.len, budget.bytes_per_thread, is_quiet)?;
        let offset = reading.decoder.offset;
        let foot = Probe::take(file, offset.saturating_sub(HEAD_BYTES)..offset)?;
        reading.probes = vec![head, foot];
        contents.format = Some(Tables::of(&reading.layout.syntax).name().into());

        // A command reads a file once, so the first read waits to see whether the line will grow.
        let waits = reached == Reached::OpenLine && *self.first_stamp.get_or_insert(stamp) == stamp;
        if waits && seen == Some(stamp) {
            thread::sleep(OPEN_LINE_PAUSE);
        }
        self.first_stamp.get_or_insert(stamp);
        let finished = reached != Reached::Budget && !waits;
        self.position = Position { stamp: Some(stamp), offset, finished };
        (self.was_quiet, self.is_no_log) = (is_quiet, false);
        let edit = match reading.decoder.rows.better_roles.take() {
            Some(roles) => {
                reading.start_again(roles);
                self.position.finished = false;
                None
            }
            None => reading.edit(contents, offset > start, reached != Reached::Budget),
        };
        self.is_shown |= edit.is_some();
        self.reading = Some(reading);
        Ok(edit)
    }

    /// Whether the file still begins with the bytes that were read so far.
    fn goes_on(&self, reading: &Reading, file: &dyn ReadAt, stamp: Stamp) -> io::Result<bool> {
        let grew = |seen: Stamp| stamp.len > seen.len && stamp.identity == seen.identity;
        if !self.position.stamp.is_some_and(|seen| seen == stamp || grew(seen)) {
            return Ok(false);
        }
        for probe in &reading.probes {
            if !probe.matches(file)? {
                return Ok(false);
            }
        }
        reading.decoder.can_go_on(file, stamp.len)
    }

    /// A file that the user named must not be passed over in silence, so it fails. Before that, it
    /// takes back its run. The reason is kept only for a notable file.
    fn refuse(
        &mut self,
        refusal: Refusal,
        is_notable: bool,
        stamp: Stamp,
        is_quiet: bool,
    ) -> io::Result<Option<Edit>> {
        let was_shown = mem::take(&mut self.is_shown);
        let (reason, is_no_log) = match refusal {
            Refusal::Empty => ("it has no rows yet".into(), false),
            Refusal::NoLog(reason) => (reason, true),
        };
        let fails = is_no_log && self.is_named;
        (self.reading, self.is_no_log, self.was_quiet) = (None, is_no_log, is_quiet);
        self.position = Position { stamp: Some(stamp), offset: stamp.len, finished: !fails };
        let is_news = self.reason.replace(reason.clone()).is_none_or(|last| last != reason);
        match is_notable {
            false => Ok(was_shown.then_some(Edit::Remove)),
            true if fails && !was_shown => Err(io::Error::new(io::ErrorKind::InvalidData, reason)),
            true => Ok((is_news || was_shown).then_some(Edit::Reject(reason))),
        }
    }
}

/// Ray Tune writes each row to `progress.csv` too.
fn repeats_ray(source: &dyn Source, path: &Path) -> bool {
    path.ends_with("progress.csv") && source.stat(&path.with_file_name(RAY_RESULTS)).is_ok()
}

impl Reading {
    fn new(layout: Layout) -> Self {
        let (decoder, staged) = (Decoder::new(&layout), Some(Contents::default()));
        Self { layout, decoder, probes: Vec::new(), damaged_tail: None, staged }
    }

    fn start_again(&mut self, roles: Roles) {
        self.decoder = Decoder::new(&Layout { roles, ..self.layout.clone() });
        self.staged = Some(Contents::default());
    }

    fn edit(&mut self, contents: Contents, has_advanced: bool, is_whole: bool) -> Option<Edit> {
        let tail = mem::replace(&mut self.damaged_tail, contents.damaged_tail.clone());
        let Some(staged) = &mut self.staged else {
            return (has_advanced || tail != self.damaged_tail).then_some(Edit::Append(contents));
        };
        staged.append(contents);
        self.staged.take_if(|_| is_whole).map(Edit::Replace)
    }
}

impl Cursor for TableCursor {
    fn read(
        &mut self,
        source: &dyn Source,
        path: &Path,
        budget: Budget,
    ) -> io::Result<Vec<Change>> {
        let stamp = source.stat(path)?;
        if self.is_current(stamp) {
            return Ok(Vec::new());
        }
        let edit = self.read_new(source, path, stamp, budget)?;
        Ok(Vec::from_iter(edit.map(|edit| Change { run: path.into(), edit })))
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.position.stamp == Some(stamp) && self.position.finished && self.was_quiet
    }

    fn is_settled(&self) -> bool {
        self.is_no_log
    }

    fn position(&self) -> Position {
        self.position
    }

    fn staged(&mut self) -> Option<&mut Contents> {
        self.reading.as_mut()?.staged.as_mut()
    }
}
