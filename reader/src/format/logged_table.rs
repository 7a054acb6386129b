//! A table as W&B, MLflow and `add_table` log it: `{"columns": [NAME…], "data": [[CELL…]…]}`.

use serde_json::Value as Json;

use super::python_json;
use crate::contents::{Table, ValueError, setting_text};

pub(super) const MAX_BYTES: u64 = 64 << 20;
const MAX_COLUMNS: usize = 1000;
const MAX_CELLS: usize = 5_000_000;

pub(super) fn parse(bytes: &[u8]) -> Result<Table, ValueError> {
    let invalid = |cause: &str| ValueError::Invalid(format!("the table {cause}"));
    if bytes.len() as u64 > MAX_BYTES {
        return Err(invalid("is over the limit of 64 MiB"));
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut json =
        python_json::parse(&text).map_err(|error| invalid(&format!("is not JSON: {error}")))?;
    let [Some(Json::Array(columns)), Some(Json::Array(data))] =
        ["columns", "data"].map(|key| json.get_mut(key).map(Json::take))
    else {
        return Err(invalid("lacks a list of columns or a list of rows"));
    };
    if columns.len() > MAX_COLUMNS || columns.len() * data.len() > MAX_CELLS {
        return Err(invalid("is over the limit of 1,000 columns or 5 million cells"));
    }
    let row = |(row, number): (Json, usize)| match row {
        Json::Array(cells) if cells.len() == columns.len() => Ok(cells),
        _ => Err(invalid(&format!("has {} columns, but its row {number} has not", columns.len()))),
    };
    let rows = data.into_iter().zip(1..).map(row).collect::<Result<_, _>>()?;
    Ok(Table { columns: columns.iter().map(setting_text).collect(), rows })
}
