//! Changes single keys of a TOML document, and leaves the rest of its text as it is.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};
use ts_rs::TS;

use super::{Error, comments};

const SECTIONS: [&str; 5] = ["trials", "aliases", "derived", "tags", "views"];
const MAX_EDITS: usize = 10_000;
/// A section, an entry and a field.
const MAX_PATH: usize = 3;

/// Sets one key, or removes it if the value is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "WorkspaceEdit")]
pub struct Edit {
    pub path: Vec<String>,
    #[ts(type = "unknown")]
    pub value: Json,
}

/// Whether the edit would change nothing.
pub(super) fn holds(document: &DocumentMut, edit: &Edit) -> bool {
    value_at(document, &edit.path) == edit.value
}

/// Returns the edits that undo these.
pub(super) fn apply(document: &mut DocumentMut, edits: &[Edit]) -> Result<Vec<Edit>, Error> {
    if edits.len() > MAX_EDITS {
        return Err(Error::InvalidEdit(format!("a change may have at most {MAX_EDITS} edits")));
    }
    let mut undo = Vec::new();
    for Edit { path, value } in edits {
        if !(2..=MAX_PATH).contains(&path.len()) || !SECTIONS.contains(&&*path[0]) {
            return Err(Error::InvalidEdit(format!("{path:?} is no key of a workspace")));
        }
        let before = value_at(document, path);
        if before != *value {
            let mut change = Change { path, comments: String::new() };
            change.set(document.as_table_mut(), path, value)?;
            comments::append_to_document(document, &change.comments);
            undo.push(Edit { path: path.clone(), value: before });
        }
    }
    undo.reverse();
    Ok(undo)
}

struct Change<'a> {
    /// The whole path of the edit.
    path: &'a [String],
    /// Those of what was removed, until a table around it takes them.
    comments: String,
}

impl Change<'_> {
    fn set(&mut self, table: &mut dyn TableLike, path: &[String], new: &Json) -> Result<(), Error> {
        let (key, rest) = path.split_first().expect("a path is never empty");
        match new {
            Json::Null if rest.is_empty() => self.remove(table, key),
            _ if rest.is_empty() && !new.is_object() => self.replace(table, key, to_toml(new)?),
            _ => {
                // A view with no keys is still a view.
                let keeps_empty =
                    rest.is_empty() || (self.path[0] == "views" && path.len() < self.path.len());
                let is_table = table.get(key).is_some_and(Item::is_table_like);
                if !is_table {
                    self.remove(table, key);
                    let mut created = Table::new();
                    created.set_implicit(!rest.is_empty());
                    table.insert(key, created.into());
                }
                let item = table.get_mut(key).expect("it was inserted");
                let inner = item.as_table_like_mut().expect("it is a table");
                match new.as_object().filter(|_| rest.is_empty()) {
                    Some(fields) => self.set_all(inner, fields)?,
                    None => self.set(inner, rest, new)?,
                }
                let is_emptied = inner.is_empty();
                // With no keys and no header, a table would be gone from the text.
                if is_emptied && keeps_empty {
                    inner.set_dotted(false);
                    item.as_table_mut().into_iter().for_each(|view| view.set_implicit(false));
                }
                comments::move_to_header(&mut self.comments, item);
                if is_emptied && !keeps_empty && comments::of_entry(table, key).is_empty() {
                    table.remove(key);
                }
            }
        }
        Ok(())
    }

    fn set_all(
        &mut self,
        table: &mut dyn TableLike,
        fields: &serde_json::Map<String, Json>,
    ) -> Result<(), Error> {
        let keys = table.iter().map(|(key, _)| key.to_owned());
        let gone: Vec<_> = keys.filter(|key| !fields.contains_key(key)).collect();
        gone.iter().for_each(|key| self.remove(table, key));
        for (key, value) in fields {
            if table.get(key).map(to_json).as_ref() != Some(value) {
                self.set(table, std::slice::from_ref(key), value)?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, table: &mut dyn TableLike, key: &str) {
        self.comments += &comments::of_entry(table, key);
        table.remove(key);
    }

    fn replace(&mut self, table: &mut dyn TableLike, key: &str, mut new: Value) {
        if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
            self.comments += &comments::inside(old);
            *new.decor_mut() = old.decor().clone();
            *old = new;
        } else {
            self.remove(table, key);
            table.insert(key, new.into());
        }
    }
}

fn value_at(document: &DocumentMut, path: &[String]) -> Json {
    let item = path.iter().try_fold(document.as_item(), |item, key| item.as_table_like()?.get(key));
    item.map_or(Json::Null, to_json)
}

/// The parser limits how deep a document is.
fn to_json(item: &Item) -> Json {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, to_json(item))).collect();
    }
    match item.clone().into_value() {
        Ok(Value::String(text)) => text.into_value().into(),
        Ok(Value::Integer(number)) => number.into_value().into(),
        Ok(Value::Float(number)) => number.into_value().into(),
        Ok(Value::Boolean(flag)) => flag.into_value().into(),
        Ok(Value::Datetime(time)) => time.value().to_string().into(),
        Ok(Value::Array(items)) => items.into_iter().map(|item| to_json(&item.into())).collect(),
        Ok(Value::InlineTable(_)) | Err(_) => Json::Null,
    }
}

fn to_toml(value: &Json) -> Result<Value, Error> {
    let converted = value.serialize(toml_edit::ser::ValueSerializer::new());
    converted.map_err(|error| Error::InvalidEdit(format!("TOML cannot hold the value: {error}")))
}
