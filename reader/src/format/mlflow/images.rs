//! The images among a run's artifacts. Only their file names say what they are.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use regex::Regex;

use super::layout::files_below;
use crate::contents::{Item, Value, ValueError};
use crate::format::timeline::milliseconds;
use crate::source::{Sequential, Source};
use crate::types::{Step, Tag, WallTime};

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 3;
/// Each image with no step gets a card. A folder with more of them than this holds a dataset.
const MAX_FIGURES_PER_FOLDER: usize = 100;

pub(super) fn is_image(name: &OsStr) -> bool {
    let ending = Path::new(name).extension().unwrap_or_default();
    ["png", "jpg", "jpeg", "gif", "webp"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// The images in the first of `folders` that has any. Each item gets `index`.
pub(super) fn find(
    source: &dyn Source,
    folders: &[PathBuf],
    index: u32,
) -> io::Result<Vec<(Tag, Item)>> {
    let found = search(source, folders)?.into_iter();
    Ok(found.map(|image| (image.tag, Item { index, ..image.item })).collect())
}

pub(super) fn read(
    source: &dyn Source,
    folders: &[PathBuf],
    item: &Item,
) -> Result<Value, ValueError> {
    let image = search(source, folders)?.into_iter().find(|image| image.item.offset == item.offset);
    let Image { path, item, .. } =
        image.ok_or_else(|| io::Error::other("the image has changed"))?;
    let refuse = |found: &str| Err(ValueError::Form { expected: "an image", found: found.into() });
    if !source.leads_below_logdir(&path)? {
        return refuse("a link to a file outside the logdir");
    }
    if u64::from(item.length) > MAX_BYTES {
        return refuse("a file that is over the limit of 64 MiB");
    }
    let (file, mut bytes) = (source.open(&path)?, Vec::with_capacity(item.length as usize));
    Sequential { file: &*file, offset: 0 }.take(item.length.into()).read_to_end(&mut bytes)?;
    Ok(Value::Samples(vec![bytes]))
}

struct Image {
    path: PathBuf,
    tag: Tag,
    /// Its offset is a hash of the file's name and stamp.
    item: Item,
}

fn search(source: &dyn Source, folders: &[PathBuf]) -> io::Result<Vec<Image>> {
    for folder in folders.iter().filter(|folder| source.is_below_logdir(folder)) {
        let files = match files_below(source, folder, MAX_DEPTH) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => continue,
            files => files?,
        };
        let (mut images, mut figures) = (Vec::new(), HashMap::<_, Vec<Image>>::default());
        for (name, (path, stamp)) in files {
            let is_shown = |_: &_| is_image(name.as_ref()) && !is_auxiliary(&name);
            let Some(stamp) = stamp.filter(is_shown) else { continue };
            let item = Item {
                step: Step(0),
                wall_time: WallTime::UNKNOWN,
                offset: FixedState::default().hash_one((&name, stamp.len, stamp.modified)) >> 11,
                length: stamp.len.try_into().unwrap_or(u32::MAX),
                index: 0,
                samples: 1,
            };
            match parse_name(&name) {
                Some((tag, step, wall_time)) => {
                    images.push(Image { path, tag, item: Item { step, wall_time, ..item } });
                }
                None => {
                    let siblings = figures.entry(path.parent().map(Path::to_owned)).or_default();
                    siblings.push(Image { path, tag: name.as_str().into(), item });
                }
            }
        }
        images.extend(
            figures.into_values().filter(|all| all.len() <= MAX_FIGURES_PER_FOLDER).flatten(),
        );
        if !images.is_empty() {
            return Ok(images);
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
