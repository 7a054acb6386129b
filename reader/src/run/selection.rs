//! Narrows runs and tags, as `--run` and `--tag` do.

use std::sync::atomic::{AtomicBool, Ordering};

use regex::{Regex, RegexBuilder};

/// The longest regular expression, and the most memory that one may compile to.
const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Selection {
    pub runs: Filter,
    pub tags: Filter,
    pub unit: Unit,
    /// Whether each run is a trial by itself.
    pub no_join: bool,
}

/// What a pattern for runs selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    /// A matching run, and with a trial's main run the whole trial.
    #[default]
    Trial,
    /// Only a matching run. A trial's name counts only if the pattern matches no run.
    Run,
}

/// Matches what any of its patterns does, or everything if it has none.
///
/// A pattern is an unanchored regular expression. But if it is exactly the name of something, it
/// selects only that, and need not even be valid.
#[derive(Debug, Default)]
pub struct Filter(Vec<Pattern>);

#[derive(Debug)]
pub(crate) struct Pattern {
    text: String,
    regex: Result<Regex, regex::Error>,
    is_name: AtomicBool,
}

impl Pattern {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the text is exactly the id of a run, or the name of a tag.
    pub fn is_name(&self) -> bool {
        self.is_name.load(Ordering::Relaxed)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.text == name || (!self.is_name() && self.matches_as_regex(name))
    }

    fn matches_as_regex(&self, name: &str) -> bool {
        self.regex.as_ref().is_ok_and(|regex| regex.is_match(name))
    }
}

impl Filter {
    pub fn new(patterns: impl IntoIterator<Item = String>) -> Self {
        let pattern =
            |text: String| Pattern { regex: Self::compile(&text), text, is_name: false.into() };
        Self(patterns.into_iter().map(pattern).collect())
    }

    /// Matches these names, and the paths below them.
    pub fn of_folders(names: &[&str]) -> Self {
        let pattern = |&name: &&str| {
            let regex = Self::compile(&format!("^{}(/|$)", regex::escape(name)));
            Pattern { text: name.into(), regex, is_name: false.into() }
        };
        Self(names.iter().map(pattern).collect())
    }

    /// Matches exactly these names.
    pub fn of_names(names: &[String]) -> Self {
        let regex = Self::compile(r"[^\s\S]");
        let pattern = |name: &String| Pattern {
            text: name.clone(),
            regex: regex.clone(),
            is_name: false.into(),
        };
        Self(names.iter().map(pattern).collect())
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
        self.is_empty() || self.0.iter().any(|pattern| pattern.matches(name))
    }

    /// The error of a pattern that is not a valid regular expression, an exact name, or a name
    /// that `is_other_name` knows.
    pub fn error(&self, is_other_name: impl Fn(&str) -> bool) -> Option<&regex::Error> {
        let invalid = self.0.iter().filter(|pattern| pattern.regex.is_err());
        let unnamed = invalid.filter(|pattern| !pattern.is_name() && !is_other_name(&pattern.text));
        unnamed.filter_map(|pattern| pattern.regex.as_ref().err()).next()
    }

    /// Whether `name` may match, before it is known which patterns are exact names.
    pub(crate) fn could_match(&self, name: &str) -> bool {
        self.is_empty() || self.0.iter().any(|one| one.text == name || one.matches_as_regex(name))
    }

    /// Like [`could_match`](Self::could_match), for use apart from this filter.
    pub(crate) fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let copy = Self::new(self.0.iter().map(|pattern| pattern.text.clone()));
        move |name| copy.could_match(name)
    }

    /// Finds which patterns are exact names. Returns whether that changed.
    pub(crate) fn resolve(&self, exists: impl Fn(&str) -> bool) -> bool {
        self.0.iter().fold(false, |changed, pattern| {
            let is_name = exists(&pattern.text);
            (pattern.is_name.swap(is_name, Ordering::Relaxed) != is_name) | changed
        })
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter()
    }
}
