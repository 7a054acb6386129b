//! The file's text as a TOML document, and as a workspace.

use std::ops::Range;

use scopeboard_reader::Workspace;
use toml_edit::DocumentMut;

use super::edit::{self, Edit};
use super::{Error, misspelt};

const VERSION: i64 = 1;
const NEW_FILE: &str =
    "# A Scopeboard workspace. You can edit this file, and your comments are kept.\nversion = 1\n";
const MAX_MISSPELT_KEYS: usize = 5;
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct Document {
    toml: DocumentMut,
    version: i64,
    pub workspace: Workspace,
    /// Names the keys that look misspelt.
    pub warning: Option<String>,
    has_byte_order_mark: bool,
    has_crlf: bool,
}

impl Document {
    /// `None` stands for a file that does not exist yet.
    pub fn parse(original: Option<&str>) -> Result<Self, Error> {
        let original = original.unwrap_or(NEW_FILE);
        let text = original.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        let at = |span: Option<Range<usize>>, message: &str| {
            let before = text.bytes().take(span.map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            Error::Unusable(format!("line {line}: {}", message.trim().replace('\n', ", ")))
        };
        let parsed = toml_edit::Document::parse(text.clone())
            .map_err(|error| at(error.span(), error.message()))?;
        let version = match parsed.get("version") {
            Some(item) => (item.as_integer().filter(|&version| version >= 1))
                .ok_or_else(|| at(item.span(), "the version must be a whole number, such as 1"))?,
            None if parsed.is_empty() => VERSION,
            None => return Err(at(None, "a workspace must begin with `version = 1`")),
        };
        let workspace = toml_edit::de::from_document(parsed.clone()).map_err(|error| {
            if version > VERSION { too_new(version) } else { at(error.span(), error.message()) }
        })?;
        let hints =
            misspelt::keys(parsed.as_table()).take(MAX_MISSPELT_KEYS).map(|(key, meant)| {
                let hint = format!("the key {:?} is ignored (did you mean {meant:?}?)", key.get());
                at(key.span(), &hint).to_string()
            });
        let warning = Some(Vec::from_iter(hints).join("; ")).filter(|text| !text.is_empty());
        Ok(Self {
            toml: parsed.into_mut(),
            version,
            workspace,
            warning,
            has_byte_order_mark: original.starts_with(BYTE_ORDER_MARK),
            has_crlf: original.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')),
        })
    }

    pub fn check_writable(&self) -> Result<(), Error> {
        if self.version > VERSION { Err(too_new(self.version)) } else { Ok(()) }
    }

    /// The edits that undo `edits`, and the file's new text, which is known to parse. There is
    /// nothing to undo if nothing changed.
    pub fn edited(
        mut self,
        edits: &[Edit],
        expected: &[Edit],
    ) -> Result<(Vec<Edit>, String), Error> {
        self.check_writable()?;
        if !expected.iter().all(|edit| edit::holds(&self.toml, edit)) {
            return Err(Error::Conflict("the value has been changed again since"));
        }
        self.toml.entry("version").or_insert(toml_edit::value(VERSION));
        let undo = edit::apply(&mut self.toml, edits)?;
        let text = self.toml.to_string();
        if let Err(error) = Self::parse(Some(&text)) {
            // The line would be one of a text that is never written.
            let message = error.to_string();
            let (_line, why) = message.split_once(": ").unwrap_or(("", &message));
            return Err(Error::InvalidEdit(why.into()));
        }
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        let mark = if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" };
        Ok((undo, format!("{mark}{text}")))
    }
}

fn too_new(version: i64) -> Error {
    Error::Unusable(format!(
        "the file is of version {version}, which is newer than this Scopeboard's {VERSION}; \
         upgrade Scopeboard to use all of it or to change it"
    ))
}
