//! The rows as a Parquet file, written one row group at a time.

use std::io::{self, Write};
use std::iter;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::NamedSeries;

const SCHEMA: &str = "message scalars {
    required binary run (STRING);
    required binary tag (STRING);
    required int64 step;
    required double wall_time;
    required double value;
    required boolean superseded;
}";
/// Bounds the extra memory, which is about 25 bytes per row plus the encoded row group.
const GROUP_ROWS: usize = 1 << 19;
const BATCH_ROWS: usize = 1024;

pub fn write_parquet<'a>(
    out: &mut (dyn Write + Send),
    all: impl Iterator<Item = NamedSeries<'a>>,
) -> io::Result<()> {
    let mut file = start_file(out).map_err(io_error)?;
    for_each_group(all, |group| group.write(file.next_row_group()?)).map_err(io_error)?;
    file.close().map(drop).map_err(io_error)
}

/// Preserves the I/O error's kind, which distinguishes a closed pipe from a failure.
pub(super) fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        other => other.into(),
    }
}

/// Only plain and dictionary encodings are used, since fastparquet misreads the delta encoding.
pub(super) fn start_file<W: Write + Send>(out: W) -> Result<SerializedFileWriter<W>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_column_dictionary_enabled("run".into(), true)
        .set_column_dictionary_enabled("tag".into(), true);
    let schema = Arc::new(parse_message_type(SCHEMA)?);
    SerializedFileWriter::new(out, schema, Arc::new(properties.build()))
}

pub(super) fn for_each_group<'a>(
    all: impl Iterator<Item = NamedSeries<'a>>,
    mut write: impl FnMut(&RowGroup) -> Result<()>,
) -> Result<()> {
    let mut group = RowGroup::default();
    for named in all {
        let names = [&*named.run, &*named.tag].map(ByteArray::from);
        group.series_starts.push((names.clone(), group.steps.len()));
        for row in named.rows() {
            if group.steps.len() == GROUP_ROWS {
                write(&group)?;
                group = RowGroup { series_starts: vec![(names.clone(), 0)], ..RowGroup::default() };
            }
            group.steps.push(row.step.0);
            group.wall_times.push(row.wall_time.map_or(f64::NAN, |time| time.0));
            group.values.push(row.value.0);
            group.superseded.push(row.superseded);
        }
    }
    if group.steps.is_empty() { Ok(()) } else { write(&group) }
}

#[derive(Default)]
pub(super) struct RowGroup {
    /// The run and tag names of each series, and the index of the series' first row.
    series_starts: Vec<([ByteArray; 2], usize)>,
    steps: Vec<i64>,
    wall_times: Vec<f64>,
    values: Vec<f64>,
    superseded: Vec<bool>,
}

impl RowGroup {
    pub fn write(&self, mut out: SerializedRowGroupWriter<'_, impl Write + Send>) -> Result<()> {
        for which in 0..2 {
            let ends =
                self.series_starts.iter().skip(1).map(|next| next.1).chain([self.steps.len()]);
            let names = (self.series_starts.iter().zip(ends))
                .flat_map(|((names, start), end)| iter::repeat_n(&names[which], end - start));
            write_column::<ByteArrayType>(&mut out, names)?;
        }
        write_column::<Int64Type>(&mut out, self.steps.iter())?;
        write_column::<DoubleType>(&mut out, self.wall_times.iter())?;
        write_column::<DoubleType>(&mut out, self.values.iter())?;
        write_column::<BoolType>(&mut out, self.superseded.iter())?;
        out.close().map(drop)
    }
}

fn write_column<'a, T: DataType>(
    out: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    values: impl Iterator<Item = &'a T::T>,
) -> Result<()> {
    let mut column = out.next_column()?.expect("the schema has a column for each list");
    let mut values = values.cloned().peekable();
    while values.peek().is_some() {
        let batch: Vec<_> = values.by_ref().take(BATCH_ROWS).collect();
        column.typed::<T>().write_batch(&batch, None, None)?;
    }
    column.close()
}
