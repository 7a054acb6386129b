//! Turns a summary, in its old form or its tensor form, into a neutral value.

use std::io;

use prost::Message;
use scopeboard_writer::proto::{HistogramProto, MetaGraphDef, Payload, What};

use super::chart_layout;
use super::record::Record;
use super::tensor::Tensor;
use crate::contents::{
    Bucket, GraphKind, Mesh, PrCounts, Table, TextTable, Value, ValueError, ValueKind,
};
use crate::format::logged_table;

type Result<T> = std::result::Result<T, ValueError>;

pub(super) fn read(record: &Record<'_>, kind: &ValueKind) -> Result<Value> {
    if record.item.length == 0 {
        let found = "a single number".into();
        return Err(ValueError::Form { expected: "a value of the tag's first kind", found });
    }
    let missing = || ValueError::Form { expected: "a value", found: "only its tag".into() };
    let payload = || record.summary_value()?.payload.ok_or_else(missing);
    Ok(match kind {
        ValueKind::Histogram => Value::Histogram(histogram(payload()?)?),
        ValueKind::Images => Value::Samples(samples(payload()?, image_tensor)?),
        ValueKind::Audio => Value::Samples(samples(payload()?, audio_tensor)?),
        ValueKind::Text => Value::Text(text(payload()?)?),
        ValueKind::PrCurve => Value::PrCurve(pr_curve(payload()?)?),
        ValueKind::Table => Value::Table(table(payload()?)?),
        ValueKind::Mesh => Value::Mesh(mesh(payload()?)?),
        ValueKind::Video
        | ValueKind::Vectors
        | ValueKind::Labels { .. }
        | ValueKind::Sprite
        | ValueKind::Trace => {
            let found = "a summary of another plugin with this name".into();
            return Err(ValueError::Form { expected: "a file", found });
        }
        ValueKind::ChartLayout => Value::ChartLayout(chart_layout::decode(payload()?)?),
        ValueKind::Graph(kind) => Value::Graph(graph(record, kind)?),
    })
}

fn histogram(payload: Payload) -> Result<Vec<Bucket>> {
    let tensor = match payload {
        Payload::Histo(old) => return buckets_from_limits(&old),
        payload => Tensor::new(payload, "a histogram, as numbers of shape [k, 3]")?,
    };
    let ([_, 3] | [0]) = tensor.shape[..] else { return Err(tensor.mismatch()) };
    let numbers = tensor.numbers()?;
    let rows = numbers.as_chunks().0.iter();
    Ok(rows.map(|&[left, right, count]| Bucket { left, right, count }).collect())
}

/// The old form has only right edges, and the outer ones may be ±`f64::MAX`. So the empty buckets
/// at both ends are dropped, and the lowest and highest value replace the outer edges.
fn buckets_from_limits(old: &HistogramProto) -> Result<Vec<Bucket>> {
    let (limits, counts) = (&old.bucket_limit, &old.bucket);
    if limits.len() != counts.len() {
        let found = format!("{} edges for {} counts", limits.len(), counts.len());
        return Err(ValueError::Form { expected: "an edge for each count of a histogram", found });
    }
    let filled = |count: &f64| *count > 0.0;
    let Some((first, last)) = counts.iter().position(filled).zip(counts.iter().rposition(filled))
    else {
        return Ok(Vec::new());
    };
    let bucket = |index: usize| Bucket {
        left: if index == first { old.min } else { limits[index - 1] },
        right: if index == last { old.max } else { limits[index] },
        count: counts[index],
    };
    Ok((first..=last).map(bucket).collect())
}

type Samples = Result<Vec<Vec<u8>>>;

fn samples(payload: Payload, from_tensor: fn(Payload) -> Samples) -> Samples {
    match payload {
        Payload::Image(image) => Ok(vec![image.encoded_image_string]),
        Payload::Audio(audio) => Ok(vec![audio.encoded_audio_string]),
        payload => from_tensor(payload),
    }
}

fn image_tensor(payload: Payload) -> Samples {
    let tensor = Tensor::new(payload, "a width, a height and images, as strings")?;
    let [(2..)] = tensor.shape[..] else { return Err(tensor.mismatch()) };
    Ok(tensor.into_strings()?.split_off(2))
}

fn audio_tensor(payload: Payload) -> Samples {
    let tensor = Tensor::new(payload, "clips and their labels, as strings of shape [k, 2]")?;
    let ([_, 2] | [0]) = tensor.shape[..] else { return Err(tensor.mismatch()) };
    Ok(tensor.into_strings()?.into_iter().step_by(2).collect())
}

fn text(payload: Payload) -> Result<TextTable> {
    let tensor = Tensor::new(payload, "text, as a tensor of strings")?;
    let rank = tensor.shape.len();
    let (height, width) = match tensor.shape[..] {
        [.., height, width] => (height, width.max(1)),
        _ => (usize::MAX, 1),
    };
    let cells = tensor.into_strings()?;
    let decode =
        |row: &[Vec<u8>]| row.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect();
    Ok(TextTable { rank, rows: cells.chunks(width).take(height).map(decode).collect() })
}

fn table(payload: Payload) -> Result<Table> {
    let tensor = Tensor::new(payload, "a table, as one string of JSON")?;
    let ([] | [1]) = tensor.shape[..] else { return Err(tensor.mismatch()) };
    logged_table::parse(&tensor.into_strings()?[0])
}

fn mesh(payload: Payload) -> Result<Mesh> {
    let tensor = Tensor::new(payload, "a mesh, as numbers of shape [batch, count, 3]")?;
    let batch = match tensor.shape[..] {
        [.., 0] | [0, ..] | [_, 0, _] => return Ok(Mesh::default()),
        [batch, _, 3] => batch,
        _ => return Err(tensor.mismatch()),
    };
    let numbers = tensor.numbers()?;
    let vertices = numbers.as_chunks().0.iter().map(|row| row.map(|number| number as f32));
    Ok(Mesh { batch, vertices: vertices.collect(), ..Mesh::default() })
}

fn pr_curve(payload: Payload) -> Result<Vec<PrCounts>> {
    let tensor = Tensor::new(payload, "a PR curve, as numbers of shape [6, t]")?;
    let [6, width @ (1..)] = tensor.shape[..] else { return Err(tensor.mismatch()) };
    let numbers = tensor.numbers()?;
    let counts = |threshold: usize| {
        let row = |row: usize| numbers[row * width + threshold];
        PrCounts {
            true_positives: row(0),
            false_positives: row(1),
            true_negatives: row(2),
            false_negatives: row(3),
            precision: row(4),
            recall: row(5),
        }
    };
    Ok((0..width).map(counts).collect())
}

/// An encoded `GraphDef` (for a `meta_graph_def` too), an encoded `RunMetadata`, or a model's JSON.
fn graph(record: &Record<'_>, kind: &GraphKind) -> io::Result<Vec<u8>> {
    if let GraphKind::Trace(tag) | GraphKind::Keras(tag) = kind {
        return match record.summary_value()?.payload {
            Some(Payload::Tensor(tensor)) => tensor.string_val.into_iter().next(),
            _ => None,
        }
        .ok_or_else(|| io::Error::other(format!("the graph {tag} is not a string tensor")));
    }
    match record.event()? {
        What::GraphDef(bytes) => Ok(bytes),
        What::MetaGraphDef(bytes) => Ok(MetaGraphDef::decode(bytes.as_slice())?.graph_def),
        What::TaggedRunMetadata(stats) => Ok(stats.run_metadata),
        _ => Err(record.changed()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old(min: f64, max: f64, limits: &[f64], counts: &[f64]) -> Result<Vec<Bucket>> {
        let (bucket_limit, bucket) = (limits.into(), counts.into());
        buckets_from_limits(&HistogramProto { min, max, bucket_limit, bucket, ..<_>::default() })
    }

    #[test]
    fn an_old_histogram_gives_tensorboards_rows() {
        let limits = [0.0, 1.0, 2.0, 3.0, f64::MAX];
        let buckets = old(0.5, 2.5, &limits, &[0.0, 1.0, 2.0, 1.0, 0.0]).unwrap();
        let rows: Vec<_> = buckets.iter().map(|row| [row.left, row.right, row.count]).collect();
        assert_eq!(rows, [[0.5, 1.0, 1.0], [1.0, 2.0, 2.0], [2.0, 2.5, 1.0]]);
    }

    #[test]
    fn an_empty_histogram_has_no_buckets_and_a_ragged_one_is_an_error() {
        assert_eq!(old(0.0, 0.0, &[1.0], &[0.0]).unwrap(), []);
        let ragged = old(0.0, 1.0, &[1.0], &[1.0, 1.0]);
        assert!(ragged.unwrap_err().to_string().contains("1 edges for 2"));
    }
}
