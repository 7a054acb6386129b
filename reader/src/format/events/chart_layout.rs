//! Decodes the layout of TensorBoard's "custom scalars".

use prost::Message;
use scopeboard_writer::proto::Payload;

use super::tensor::Tensor;
use crate::contents::{ChartCategory, ChartSpec, Margin, ValueError};

#[derive(Message)]
struct Layout {
    #[prost(message, repeated, tag = "2")]
    categories: Vec<Category>,
}

#[derive(Message)]
struct Category {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, repeated, tag = "2")]
    charts: Vec<Chart>,
    #[prost(bool, tag = "3")]
    closed: bool,
}

#[derive(Message)]
struct Chart {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, required, tag = "2")]
    multiline: Multiline,
    #[prost(message, required, tag = "3")]
    margins: Margins,
}

#[derive(Message)]
struct Multiline {
    #[prost(string, repeated, tag = "1")]
    patterns: Vec<String>,
}

#[derive(Message)]
struct Margins {
    #[prost(message, repeated, tag = "1")]
    series: Vec<MarginSeries>,
}

#[derive(Message)]
struct MarginSeries {
    #[prost(string, tag = "1")]
    value: String,
    #[prost(string, tag = "2")]
    lower: String,
    #[prost(string, tag = "3")]
    upper: String,
}

pub(super) fn decode(payload: Payload) -> Result<Vec<ChartCategory>, ValueError> {
    const EXPECTED: &str = "a layout of charts, as one string";
    let encoded = Tensor::new(payload, EXPECTED)?.into_strings()?.concat();
    let layout = Layout::decode(encoded.as_slice()).map_err(|error| ValueError::Form {
        expected: EXPECTED,
        found: format!("other bytes ({error})"),
    })?;
    let margin = |MarginSeries { value, lower, upper }| Margin { value, lower, upper };
    let chart = |Chart { title, multiline, margins }| ChartSpec {
        title,
        patterns: multiline.patterns,
        margins: margins.series.into_iter().map(margin).collect(),
    };
    let category = |Category { title, charts, closed }| ChartCategory {
        title,
        closed,
        charts: charts.into_iter().map(chart).collect(),
    };
    Ok(layout.categories.into_iter().map(category).collect())
}
