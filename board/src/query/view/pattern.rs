//! The text of one of the page's filter boxes.

use regex::Regex;
use scopeboard_reader::Filter;

const LOOK_AROUND: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

/// Matches as a regular expression or as plain text, in any letter case.
pub struct Pattern {
    lowercase: String,
    regex: Option<Regex>,
}

impl Pattern {
    /// Fails for what only a browser can match, since taking it as plain text would select otherwise.
    pub fn new(text: &str) -> Result<Self, String> {
        let regex = Filter::compile(&format!("(?i){text}")).ok();
        let refers_back = |pair: &[u8]| matches!(pair, [b'\\', b'1'..=b'9']);
        if regex.is_none()
            && (LOOK_AROUND.iter().any(|start| text.contains(start))
                || text.as_bytes().windows(2).any(refers_back))
        {
            return Err(format!(
                "only the page can match the look-around or backreference in {text:?}"
            ));
        }
        Ok(Self { lowercase: text.to_lowercase(), regex })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.regex.as_ref().is_some_and(|regex| regex.is_match(name))
            || name.to_lowercase().contains(&self.lowercase)
    }
}
