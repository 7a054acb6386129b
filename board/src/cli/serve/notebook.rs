//! The info file that the `%tensorboard` magic reads to find and reuse a server that it started.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, fs, process};

use base64::prelude::{BASE64_STANDARD, Engine};
use scopeboard_reader::Logdir;
use serde_json::json;

use crate::http::PathPrefix;

/// Removes the file on drop, because the magic does not check that the process is still running.
pub(super) struct InfoFile(PathBuf);

impl InfoFile {
    pub fn write(
        args: &[OsString],
        logdir: &Logdir,
        port: u16,
        prefix: &PathPrefix,
    ) -> io::Result<Self> {
        let info = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "start_time": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            "pid": process::id(),
            "port": port,
            "path_prefix": prefix.to_string(),
            "logdir": logdir.to_string(),
            "db": "",
            "cache_key": cache_key(args, env::current_dir()?.as_os_str()),
        });
        let folder = shared_folder()?;
        // The file is readable only by its owner, which matters since the cache key contains any
        // `--token`.
        let mut temp_file = tempfile::NamedTempFile::new_in(&folder)?;
        temp_file.write_all(info.to_string().as_bytes())?;
        let path = folder.join(format!("pid-{}.info", process::id()));
        temp_file.persist(&path)?;
        Ok(Self(path))
    }
}

impl Drop for InfoFile {
    fn drop(&mut self) {
        // The file may already have been deleted by a cleanup of temporary files.
        let _ = fs::remove_file(&self.0);
    }
}

/// The folder of info files, which all users of the machine share. It is in the folder that
/// Python's `tempfile.gettempdir()` returns.
fn shared_folder() -> io::Result<PathBuf> {
    let mut named =
        ["TMPDIR", "TEMP", "TMP"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let temporary = named.find(|folder| folder.is_dir());
    let fallback = || if cfg!(unix) { "/tmp".into() } else { env::temp_dir() };
    let folder = temporary.unwrap_or_else(fallback).join(".tensorboard-info");
    match fs::create_dir(&folder) {
        #[cfg(unix)]
        Ok(()) => {
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777))?
        }
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    Ok(folder)
}

/// The magic compares this key with its own, so the JSON must match Python's byte for byte.
fn cache_key(args: &[OsString], working_directory: &OsStr) -> String {
    let args = args.iter().map(|arg| python_string(arg)).collect::<Vec<_>>().join(",");
    let folder = python_string(working_directory);
    let json =
        format!(r#"{{"arguments":[{args}],"configure_kwargs":{{}},"working_directory":{folder}}}"#);
    BASE64_STANDARD.encode(json)
}

/// Quotes `text` as Python's `json.dumps` does. Everything except printable ASCII is escaped, and a
/// byte that is not UTF-8 becomes a lone surrogate.
fn python_string(text: &OsStr) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(ascii @ ..0x7f) => char::from(ascii).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let chunks = text.as_encoded_bytes().utf8_chunks().flat_map(|chunk| {
        let quoted = json!(chunk.valid()).to_string();
        let invalid = chunk.invalid().iter().map(|&byte| 0xdc00 | u16::from(byte));
        quoted[1..quoted.len() - 1].encode_utf16().chain(invalid).map(escape).collect::<Vec<_>>()
    });
    format!("\"{}\"", chunks.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_key_matches_tensorboards() {
        assert_eq!(
            cache_key(&["--logdir".into(), "log".into()], "/w".as_ref()),
            "eyJhcmd1bWVudHMiOlsiLS1sb2dkaXIiLCJsb2ciXSwiY29uZmlndXJlX2t3YXJncyI6e30sIndvcmtpbmdf\
             ZGlyZWN0b3J5IjoiL3cifQ=="
        );
        assert_eq!(python_string("é😀\"\n\x7f".as_ref()), r#""\u00e9\ud83d\ude00\"\n\u007f""#);
    }
}
