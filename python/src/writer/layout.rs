//! The layout of TensorBoard's `custom_scalars` plugin.

use prost::Message;
use pyo3::prelude::*;
use scopeboard_writer::summary::{for_plugin, string_tensor};

use super::{invalid, summary_of};

/// A title, whether it is a margin chart, and its tags.
type ChartSpec = (String, bool, Vec<String>);

#[pyfunction]
pub(super) fn encode_layout(categories: Vec<(String, Vec<ChartSpec>)>) -> PyResult<Vec<u8>> {
    let category = |(title, charts): (String, Vec<ChartSpec>)| {
        Ok(Category { title, chart: charts.into_iter().map(chart).collect::<PyResult<_>>()? })
    };
    let category = categories.into_iter().map(category).collect::<PyResult<_>>()?;
    let layout = string_tensor(&[], vec![Layout { category }.encode_to_vec()]);
    Ok(summary_of([for_plugin("custom_scalars__config__", "custom_scalars", Vec::new(), layout)]))
}

fn chart((title, is_margin, tags): ChartSpec) -> PyResult<Chart> {
    if !is_margin {
        return Ok(Chart { title, multiline: Some(Multiline { tags }), margin: None });
    }
    let [value, lower, upper] = tags.try_into().map_err(|tags| {
        invalid(format!("the margin chart {title:?} needs a value and two bounds, not {tags:?}"))
    })?;
    let margin = Margin { series: vec![Series { value, lower, upper }] };
    Ok(Chart { title, multiline: None, margin: Some(margin) })
}

#[derive(Message)]
struct Layout {
    #[prost(message, repeated, tag = "2")]
    category: Vec<Category>,
}

#[derive(Message)]
struct Category {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, repeated, tag = "2")]
    chart: Vec<Chart>,
}

#[derive(Message)]
struct Chart {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, optional, tag = "2")]
    multiline: Option<Multiline>,
    #[prost(message, optional, tag = "3")]
    margin: Option<Margin>,
}

#[derive(Message)]
struct Multiline {
    #[prost(string, repeated, tag = "1")]
    tags: Vec<String>,
}

#[derive(Message)]
struct Margin {
    #[prost(message, repeated, tag = "1")]
    series: Vec<Series>,
}

#[derive(Message)]
struct Series {
    #[prost(string, tag = "1")]
    value: String,
    #[prost(string, tag = "2")]
    lower: String,
    #[prost(string, tag = "3")]
    upper: String,
}
