//! What the user calls a table's rows and columns.

use super::{SettingColumn, TagColumn};
use crate::query::figure::names::{Name, key_and_text};

#[derive(Clone, Default)]
pub struct Texts {
    /// Each after the key of a [`Name`]. A key that the table lacks is no mistake.
    pub saved: Vec<(String, String)>,
    /// As `NAME=TEXT`.
    pub typed: Vec<String>,
}

impl Texts {
    /// What each name is shown as. A blank text, which hides a name in a legend, keeps it here.
    pub(super) fn shown(&self, names: &[Name], mut report: impl FnMut(String)) -> Vec<String> {
        let typed = self.typed.iter().map(|typed| key_and_text(typed, names));
        let mut texts = self.saved.clone();
        texts.extend(typed.filter_map(|pair| pair.map_err(&mut report).ok()));
        let text = |own: &Name| own.text_in(&texts).filter(|text| !text.is_empty());
        names.iter().map(|own| text(own).unwrap_or(&own.name).into()).collect()
    }
}

/// In the order in which they are printed. Each key is the name to sort by.
pub fn of_columns(is_grouped: bool, settings: &[SettingColumn], tags: &[TagColumn]) -> Vec<Name> {
    let name = |key: String, name: &str| Name::new(&key, name);
    let mut names = vec![name("run".into(), if is_grouped { "group" } else { "run" })];
    let settings = settings.iter().filter(|setting| setting.is_shown);
    names.extend(settings.map(|own| name(format!("h:{}", own.name), &own.short_name)));
    names.extend(is_grouped.then(|| name("n".into(), "n")));
    names.extend(tags.iter().map(|tag| name(format!("value:{}", tag.name), &tag.name)));
    names
}
