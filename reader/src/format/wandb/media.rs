//! The values that are no numbers: what a row says of them, and reading them again.

use std::io::{self, Read};
use std::path::{Component, Path};

use serde_json::Value as Json;

use super::blocks::{Next, RecordReader};
use super::items::{Keyed, Leaf, Leaves, Media, TYPE_KEY, leaves};
use super::rows::time_of;
use super::schema::{ITEMS, Record};
use super::{console, layout, point_cloud};
use crate::contents::{Bucket, Item, TextTable, Value, ValueError, ValueKind};
use crate::format::{logged_table, python_json};
use crate::source::{ReadAt, Sequential, Source, path_text};
use crate::types::Kind;

/// The client logs no more images than this under one key and step.
const MAX_SAMPLES: usize = 108;
/// For all the files of one key and step.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The kind of `media`, and how many images or clips it holds.
pub(super) fn classify(media: &Media<'_>) -> (Kind, u32) {
    let kind = match media.get(TYPE_KEY).as_str().unwrap_or_default() {
        "histogram" => return (Kind::Histograms, 1),
        "image-file" | "images/separated" | "images" => Kind::Images,
        "audio-file" | "audio" => Kind::Audio,
        "video-file" | "videos" => Kind::Video,
        "table-file" | "incremental-table-file" => return (Kind::Tables, 1),
        "object3D-file" if media.get("path").as_str().is_some_and(point_cloud::is_points) => {
            return (Kind::Meshes, 1);
        }
        other => return (Kind::Other(format!("W&B {other:.40}").into()), 1),
    };
    (kind, file_names(media, "").len() as u32)
}

/// The paths below the run's `files`. Old clients name none, and number the files after `stem`.
fn file_names(media: &Media<'_>, stem: &str) -> Vec<String> {
    let name = |path: &Json| Some(path.as_str().or(path["path"].as_str())?.to_owned());
    if let Some(path) = name(&media.get("path")) {
        return vec![path];
    }
    for key in ["filenames", "audio", "videos"] {
        if let Some(paths) = media.get(key).as_array() {
            return paths.iter().filter_map(name).take(MAX_SAMPLES).collect();
        }
    }
    let (count, format) = (media.get("count").as_u64().unwrap_or(0), media.get("format"));
    let format = format.as_str().unwrap_or("png");
    // The oldest clients paste a list of images into one.
    if *media.get(TYPE_KEY) == "images" {
        return vec![format!("media/images/{stem}.{format:.10}")];
    }
    let numbered = (0..count).map(|index| format!("media/images/{stem}_{index}.{format:.10}"));
    numbered.take(MAX_SAMPLES).collect()
}

/// Reads a value of a `.wandb` file.
pub(super) fn read(
    source: &dyn Source,
    log: &Path,
    item: &Item,
    kind: &ValueKind,
) -> Result<Value, ValueError> {
    let file = open(source, log)?;
    let mut reader = RecordReader::new(&*file, item.offset..item.offset + u64::from(item.length));
    let Next::Record { payload, .. } = reader.read()? else { return Err(changed(log)) };
    let mut output = match Record::parse(payload) {
        Ok(Record::History(row)) => {
            let leaves = Keyed::all(row, ITEMS).and_then(|items| leaves(&items));
            let files = log.with_file_name(layout::FILES);
            return read_leaf(source, log, &files, &leaves.map_err(|_| changed(log))?, item, kind);
        }
        Ok(Record::Output(first)) if matches!(kind, ValueKind::Text) => first.text,
        _ => return Err(changed(log)),
    };
    loop {
        match reader.read()? {
            Next::Record { payload, .. }
                if let Ok(Record::Output(more)) = Record::parse(payload) =>
            {
                output.extend(more.text);
            }
            Next::Record { .. } | Next::Damage(_) => {}
            Next::End { .. } => {
                return Ok(text(console::render(&String::from_utf8_lossy(&output))));
            }
        }
    }
}

/// Reads a value of the row `leaves`, whose media lie in the folder `files`.
pub(super) fn read_leaf(
    source: &dyn Source,
    log: &Path,
    files: &Path,
    leaves: &Leaves<'_>,
    item: &Item,
    kind: &ValueKind,
) -> Result<Value, ValueError> {
    let is_same_row = time_of(leaves).0.to_bits() == item.wall_time.0.to_bits();
    match (leaves.get(item.index as usize).filter(|_| is_same_row), kind) {
        (Some((_, leaf)), ValueKind::Text) if let Some(logged) = leaf.text() => Ok(text(logged)),
        (Some((_, Leaf::Media(media))), ValueKind::Histogram) => {
            let found = "edges that do not fit its counts".into();
            buckets(media)
                .map(Value::Histogram)
                .ok_or(ValueError::Form { expected: "a histogram", found })
        }
        (Some((name, Leaf::Media(media))), _) => {
            let is_json = matches!(kind, ValueKind::Table | ValueKind::Mesh);
            let limit = if is_json { logged_table::MAX_BYTES } else { MAX_FILE_BYTES };
            let mut room = limit;
            let names = file_names(media, &format!("{name}_{}", item.step.0));
            let read = |name: &String| {
                let path = files.join(name.replace('\\', "/"));
                read_below(source, log, &path, limit, &mut room)
                    .map_err(|error| named(&path, &error))
            };
            let files: Vec<_> = names.iter().map(read).collect::<io::Result<_>>()?;
            match (kind, files.first()) {
                (ValueKind::Images | ValueKind::Audio | ValueKind::Video, _) => {
                    Ok(Value::Samples(files))
                }
                (ValueKind::Table, Some(file)) => logged_table::parse(file).map(Value::Table),
                (ValueKind::Mesh, Some(file)) => point_cloud::parse(file).map(Value::Mesh),
                _ => Err(ValueError::Form { expected: "the path of a file", found: "none".into() }),
            }
        }
        _ => Err(changed(log)),
    }
}

fn text(text: String) -> Value {
    Value::Text(TextTable { rank: 0, rows: vec![vec![text]] })
}

fn buckets(media: &Media<'_>) -> Option<Vec<Bucket>> {
    let numbers = |key| -> Option<Vec<f64>> {
        media.get(key).as_array()?.iter().map(python_json::number).collect()
    };
    let (counts, edges) = (numbers("values")?, numbers("bins")?);
    let bucket =
        |(&count, edges): (&f64, &[f64])| Bucket { left: edges[0], right: edges[1], count };
    (edges.len() == counts.len() + 1)
        .then(|| counts.iter().zip(edges.windows(2)).map(bucket).collect())
}

/// Reads the file at `path`, unless it lies outside the folder of `log`, even by a link.
fn read_below(
    source: &dyn Source,
    log: &Path,
    path: &Path,
    limit: u64,
    room: &mut u64,
) -> io::Result<Vec<u8>> {
    let folder = log.parent().unwrap_or(log);
    let descends = |below: &Path| !below.components().any(|part| part == Component::ParentDir);
    if !path.strip_prefix(folder).is_ok_and(descends)
        || !source.resolve(path)?.starts_with(source.resolve(folder)?)
    {
        return Err(io::Error::other("it is outside the run's folder"));
    }
    let (file, len) = source.open_unlisted(path)?;
    let too_large = || {
        io::Error::other(format!(
            "the files of this step are over the limit of {} MiB",
            limit >> 20
        ))
    };
    *room = room.checked_sub(len).ok_or_else(too_large)?;
    let mut bytes = Vec::with_capacity(len as usize);
    Sequential { file: &*file, offset: 0 }.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `stat` refuses a path that has become a pipe or a device, which `open` could block on.
pub(super) fn open(source: &dyn Source, log: &Path) -> io::Result<Box<dyn ReadAt>> {
    source.stat(log).and_then(|_| source.open(log)).map_err(|error| named(log, &error))
}

fn named(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path_text(path)))
}

pub(super) fn changed(log: &Path) -> ValueError {
    io::Error::other(format!("{} has changed since it was read", path_text(log))).into()
}
