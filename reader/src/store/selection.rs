//! Narrows runs and tags, as `--run` and `--tag` do.

use std::sync::atomic::{AtomicBool, Ordering};

use regex::{Regex, RegexBuilder};

/// The longest regular expression, and the most memory that one may compile to.
const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Selection {
    pub runs: Filter,
    pub tags: Filter,
}

/// Matches what any of its patterns does, or everything if it has none.
///
/// A pattern is an unanchored regular expression. But if it is exactly the name of something, it
/// selects only that, and need not even be valid.
#[derive(Debug, Default)]
pub struct Filter(Vec<Pattern>);

#[derive(Debug)]
struct Pattern {
    text: String,
    regex: Result<Regex, regex::Error>,
    is_name: AtomicBool,
}

impl Filter {
    pub fn new(patterns: impl IntoIterator<Item = String>) -> Self {
        let pattern =
            |text: String| Pattern { regex: Self::compile(&text), text, is_name: false.into() };
        Self(patterns.into_iter().map(pattern).collect())
    }

    /// Compiles a user's regular expression, within the limit on its size.
    pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
        if pattern.len() > MAX_REGEX_BYTES {
            return Err(regex::Error::CompiledTooBig(MAX_REGEX_BYTES));
        }
        RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.any(name, |pattern| !pattern.is_name.load(Ordering::Relaxed))
    }

    /// The error of a pattern that is neither an exact name nor a valid regular expression.
    pub fn error(&self) -> Option<&regex::Error> {
        let unnamed = self.0.iter().filter(|pattern| !pattern.is_name.load(Ordering::Relaxed));
        unnamed.filter_map(|pattern| pattern.regex.as_ref().err()).next()
    }

    /// Whether `name` may match, before it is known which patterns are exact names.
    pub(super) fn could_match(&self, name: &str) -> bool {
        self.any(name, |_| true)
    }

    /// Finds which patterns are exact names. Returns whether that changed.
    pub(super) fn resolve(&self, exists: impl Fn(&str) -> bool) -> bool {
        self.0.iter().fold(false, |changed, pattern| {
            let is_name = exists(&pattern.text);
            (pattern.is_name.swap(is_name, Ordering::Relaxed) != is_name) | changed
        })
    }

    fn any(&self, name: &str, as_regex: impl Fn(&Pattern) -> bool) -> bool {
        self.is_empty()
            || self.0.iter().any(|pattern| {
                pattern.text == name
                    || (as_regex(pattern)
                        && pattern.regex.as_ref().is_ok_and(|regex| regex.is_match(name)))
            })
    }
}
