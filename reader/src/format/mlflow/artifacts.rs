//! The images and tables among a run's artifacts. An image is known by its name, and a table by a
//! tag of the run.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use regex::Regex;

use super::layout::files_below;
use crate::contents::{Item, Value, ValueError, ValueKind};
use crate::format::logged_table;
use crate::format::timeline::{Media, milliseconds};
use crate::source::{Sequential, Source};
use crate::types::{Kind, Step, Tag, WallTime};

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 3;
/// Each image with no step gets a card. A folder with more of them than this holds a dataset.
const MAX_FIGURES_PER_FOLDER: usize = 100;

fn has_ending(name: &OsStr, endings: &[&str]) -> bool {
    let ending = Path::new(name).extension().unwrap_or_default();
    endings.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

fn is_image(name: &OsStr) -> bool {
    has_ending(name, &["png", "jpg", "jpeg", "gif", "webp"])
}

/// Whether an artifact with this name may be an image or a table.
pub(super) fn is_shown(name: &OsStr) -> bool {
    is_image(name) || has_ending(name, &["json", "parquet"])
}

/// The images and the `tables` in the first of `folders` that has any. Each item gets `index`.
pub(super) fn find(
    source: &dyn Source,
    folders: &[PathBuf],
    tables: &[String],
    index: u32,
) -> io::Result<Vec<Media>> {
    let found = search(source, folders, |name| tables.iter().any(|table| table == name))?;
    Ok(found.into_iter().map(|one| (one.key, Item { index, ..one.item })).collect())
}

pub(super) fn read(
    source: &dyn Source,
    folders: &[PathBuf],
    item: &Item,
    kind: &ValueKind,
) -> Result<Value, ValueError> {
    let is_table = matches!(kind, ValueKind::Table);
    let found = search(source, folders, |_| is_table)?;
    let found = found.into_iter().find(|one| one.item.offset == item.offset);
    let Artifact { path, item, .. } =
        found.ok_or_else(|| io::Error::other("the artifact has changed"))?;
    let expected = if is_table { "a table in JSON" } else { "an image" };
    let refuse = |found: &str| Err(ValueError::Form { expected, found: found.into() });
    if !source.leads_below_logdir(&path)? {
        return refuse("a link to a file outside the logdir");
    }
    if has_ending(path.as_os_str(), &["parquet"]) {
        return refuse("a Parquet file; give log_table a name that ends in .json");
    }
    if u64::from(item.length) > MAX_BYTES {
        return refuse("a file that is over the limit of 64 MiB");
    }
    let (file, mut bytes) = (source.open(&path)?, Vec::with_capacity(item.length as usize));
    Sequential { file: &*file, offset: 0 }.take(item.length.into()).read_to_end(&mut bytes)?;
    match is_table {
        true => logged_table::parse(&bytes).map(Value::Table),
        false => Ok(Value::Samples(vec![bytes])),
    }
}

struct Artifact {
    path: PathBuf,
    key: (Kind, Tag),
    /// Its offset is a hash of the file's name and stamp.
    item: Item,
}

fn search(
    source: &dyn Source,
    folders: &[PathBuf],
    is_table: impl Fn(&str) -> bool,
) -> io::Result<Vec<Artifact>> {
    for folder in folders.iter().filter(|folder| source.is_below_logdir(folder)) {
        let files = match files_below(source, folder, MAX_DEPTH) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => continue,
            files => files?,
        };
        let (mut found, mut figures) = (Vec::new(), HashMap::<_, Vec<Artifact>>::default());
        for (name, (path, stamp)) in files {
            let kind = match is_image(name.as_ref()) {
                true => (!is_auxiliary(&name)).then_some(Kind::Images),
                false => is_table(&name).then_some(Kind::Tables),
            };
            let Some((kind, stamp)) = kind.zip(stamp) else { continue };
            let item = Item {
                step: Step(0),
                wall_time: WallTime::UNKNOWN,
                offset: FixedState::default().hash_one((&name, stamp.len, stamp.modified)) >> 11,
                length: stamp.len.try_into().unwrap_or(u32::MAX),
                index: 0,
                samples: 1,
            };
            match parse_name(&name) {
                _ if kind == Kind::Tables => {
                    found.push(Artifact { path, key: (kind, name.as_str().into()), item });
                }
                Some((tag, step, wall_time)) => {
                    found.push(Artifact {
                        path,
                        key: (kind, tag),
                        item: Item { step, wall_time, ..item },
                    });
                }
                None => {
                    let siblings = figures.entry(path.parent().map(Path::to_owned)).or_default();
                    siblings.push(Artifact { path, key: (kind, name.as_str().into()), item });
                }
            }
        }
        found.extend(
            figures.into_values().filter(|all| all.len() <= MAX_FIGURES_PER_FOLDER).flatten(),
        );
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// Thumbnails, and the cells of logged tables.
fn is_auxiliary(name: &str) -> bool {
    name.starts_with("table_images/")
        || (name.starts_with("images/") && name.ends_with("compressed.webp"))
}

/// `log_image(key=…)` writes `images/KEY+step+N+timestamp+MS+UUID.png`, with `~` for each `/` in
/// the key. Older versions write `%` for `+`, and `#` for `~`.
fn parse_name(name: &str) -> Option<(Tag, Step, WallTime)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^images/(.+)[+%]step[+%](-?[0-9]+)[+%]timestamp[+%]([0-9]+)[+%]")
            .expect("it is valid")
    });
    let (_, [key, step, time]) = NAME.captures(name)?.extract();
    let tag = key.replace(['~', '#'], "/");
    Some((tag.as_str().into(), Step(step.parse().ok()?), milliseconds(time.parse().ok()?)))
}
