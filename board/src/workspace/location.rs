//! Where a logdir's workspace file is.

use std::fs::DirBuilder;
use std::io;
use std::path::{self, Path, PathBuf};

use etcetera::BaseStrategy;
use scopeboard_reader::{Logdir, expand_home, path_text};
use xxhash_rust::xxh3::xxh3_64;

const NAME_IN_LOGDIR: &str = "scopeboard.toml";
/// How much of the logdir's name goes into the name of its file in the data folder.
const NAME_CHARS: usize = 40;

/// The candidates, of which the first wins.
#[derive(Default)]
pub(super) struct Location {
    named: Option<PathBuf>,
    /// It counts only if it exists.
    in_logdir: Option<PathBuf>,
    in_data_folder: Option<PathBuf>,
}

impl Location {
    pub fn new(logdir: &Logdir, named: Option<&Path>) -> Self {
        if let Some(named) = named {
            let named = expand_home(named);
            return Self {
                named: Some(path::absolute(&named).unwrap_or(named)),
                ..Self::default()
            };
        }
        // Entries are keyed by run id, so a file belongs to the folder that ids start from.
        let in_logdir = match Vec::from_iter(logdir.bases())[..] {
            [(None, folder)] if folder.is_absolute() => Some(folder.join(NAME_IN_LOGDIR)),
            _ => None,
        };
        let data = etcetera::choose_base_strategy().ok().map(|folders| folders.data_dir());
        let in_data_folder =
            data.map(|data| data.join("scopeboard").join("workspaces").join(file_name(logdir)));
        Self { named: None, in_logdir, in_data_folder }
    }

    /// Another server may move the file at any time, so this looks again with each call.
    pub fn current(&self) -> Option<&Path> {
        let in_logdir = || self.in_logdir.as_deref().filter(|path| path.symlink_metadata().is_ok());
        self.named.as_deref().or_else(in_logdir).or(self.in_data_folder.as_deref())
    }

    /// The file to save to. The data folder is created if that is where the file lies.
    pub fn prepare(&self) -> io::Result<&Path> {
        let no_home = || io::Error::other("there is no home folder; name a file with --workspace");
        let path = self.current().ok_or_else(no_home)?;
        if let Some(folder) = path.parent().filter(|_| self.in_data_folder.as_deref() == Some(path))
        {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(folder)?;
        }
        Ok(path)
    }

    /// From where and to where the file can move, unless it was named or is in the logdir already.
    pub fn move_into_logdir(&self) -> Option<(&Path, &Path)> {
        let from = self.in_data_folder.as_deref().filter(|&path| self.current() == Some(path))?;
        Some((from, self.in_logdir.as_deref()?))
    }
}

/// The same for every way to write the logdir's path. Users' files have these names, so the rule
/// must never change.
pub(super) fn file_name(logdir: &Logdir) -> String {
    let line = |(prefix, folder): (Option<&str>, &Path)| {
        // Buckets and local folders share no folder.
        let is_mixed = folder.as_os_str().is_empty();
        let folder = if is_mixed { logdir.to_string() } else { path_text(&resolved(folder)) };
        format!("{}:{folder}", prefix.unwrap_or_default())
    };
    let mut lines: Vec<_> = logdir.bases().map(line).collect();
    lines.sort();
    let key = lines.join("\n");
    let last_part = key.rsplit(['/', '\\']).next().unwrap_or_default().chars();
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let hint: String = last_part.take(NAME_CHARS).map(plain).collect();
    format!("{hint}-{:016x}.toml", xxh3_64(key.as_bytes()))
}

/// `folder` with its links followed, as far as it exists.
fn resolved(folder: &Path) -> PathBuf {
    let through = |existing: &Path| {
        let mut path = existing.canonicalize().ok()?;
        path.extend(folder.strip_prefix(existing).ok()?);
        Some(path)
    };
    folder.ancestors().find_map(through).unwrap_or_else(|| folder.into())
}
