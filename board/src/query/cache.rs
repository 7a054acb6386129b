//! Where the cache is, and how large it may be.

use std::env;
use std::path::{self, Path, PathBuf};

use etcetera::BaseStrategy;
use scopeboard_reader::{CacheOptions, default_memory, expand_home};

use super::Usage;

const DEFAULT_SIZE: u64 = 10_000_000_000;
/// A lower limit is more likely a size whose unit was forgotten.
const MIN_BARE_SIZE: f64 = 65_536.0;

/// The usual options, with the folder that the user named if any.
pub fn options(named: Option<&Path>) -> Result<CacheOptions, Usage> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let named = named.map(Into::into).or(variable("SCOPEBOARD_CACHE_DIR").map(PathBuf::from));
    let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("scopeboard"));
    let folder = named.and_then(|named| path::absolute(expand_home(&named)).ok()).or_else(usual);
    let size = variable("SCOPEBOARD_CACHE_SIZE").map(|text| parse_size(&text.to_string_lossy()));
    let size = size.transpose().map_err(|why| Usage(format!("SCOPEBOARD_CACHE_SIZE: {why}")))?;
    let size = size.unwrap_or(DEFAULT_SIZE);
    Ok(CacheOptions { folder, size, memory: default_memory(), ..CacheOptions::default() })
}

/// A number of bytes, such as `512M`, `1.5G` or `64MiB`. Units are powers of 1,024, as in Slurm.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("IB").filter(|it| !it.is_empty()).or(unit.strip_suffix('B'));
    let power = ["", "K", "M", "G", "T"].iter().position(|&it| it == prefix.unwrap_or(unit));
    match (number.trim_end().parse::<f64>(), power) {
        (Ok(number), _) if unit.is_empty() && number > 0.0 && number < MIN_BARE_SIZE => {
            Err(format!("the size needs a unit, as in {number}M"))
        }
        (Ok(number), Some(power)) if number >= 0.0 => {
            Ok((number * 1024_f64.powi(power as i32)) as u64)
        }
        _ => Err("a size is a number with K, M, G or T, as in 512M".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn a_size_has_any_usual_unit() {
        let sizes = ["0", "64M", "64 mb", "1.5GiB", "2k", "100B", "1000000"].map(parse_size);
        assert_eq!(sizes, [0, 64 << 20, 64 << 20, 3 << 29, 2048, 100, 1_000_000].map(Ok));
        for text in ["", "M", "-1G", "1,5G", "12X", "nan", "1iB"] {
            assert!(parse_size(text).unwrap_err().contains("as in 512M"), "{text}");
        }
        assert!(parse_size("64").unwrap_err().contains("as in 64M"));
    }
}
