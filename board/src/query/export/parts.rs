//! The rows as a folder of Parquet files, which Spark and DuckDB read as one table.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

use super::NamedSeries;
use super::parquet::{RowGroup, for_each_group, io_error, start_file};

/// About two million rows, and 30 MB. Smaller parts would be more work to list than to read.
const GROUPS_PER_PART: usize = 4;
/// Other programs write `part-0.parquet` too, and their files must not be replaced.
const ENDING: &str = ".scopeboard.parquet";

/// The folder appears whole or not at all. It replaces only an earlier export.
pub fn write_parts<'a>(
    folder: &Path,
    all: impl Iterator<Item = NamedSeries<'a>>,
) -> io::Result<()> {
    let folder = fs::canonicalize(folder).or_else(|_| path::absolute(folder))?;
    let earlier = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        listing => listing?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?,
    };
    if !earlier.iter().all(|file| is_part(file)) {
        return Err(io::Error::other("the folder holds other files; name a new or empty one"));
    }
    let beside = folder.parent().unwrap_or(&folder);
    let staging = tempfile::Builder::new().prefix(".parts").tempdir_in(beside);
    // The full error names the temporary folder, which the user did not ask for.
    let staging = staging.map_err(|error| error.kind())?;
    let new = staging.path().join("new");
    fs::create_dir(&new)?;

    let part =
        |index: usize| start_file(File::create_new(new.join(format!("part-{index:05}{ENDING}")))?);
    let (mut file, mut written) = (part(0).map_err(io_error)?, 0);
    let write = |group: &RowGroup| {
        if written > 0 && written % GROUPS_PER_PART == 0 {
            std::mem::replace(&mut file, part(written / GROUPS_PER_PART)?)
                .into_inner()?
                .sync_all()?;
        }
        written += 1;
        group.write(file.next_row_group()?)
    };
    for_each_group(all, write).map_err(io_error)?;
    file.into_inner().map_err(io_error)?.sync_all()?;
    if let Ok(old) = fs::metadata(&folder) {
        fs::set_permissions(&new, old.permissions())?;
        fs::rename(&folder, staging.path().join("old"))?;
    }
    fs::rename(new, folder)
}

fn is_part(file: &Path) -> bool {
    let name = file.file_name().and_then(|name| name.to_str());
    let number = name.and_then(|name| name.strip_prefix("part-")?.strip_suffix(ENDING));
    number.is_some_and(|number| number.parse::<u32>().is_ok()) && file.is_file()
}
