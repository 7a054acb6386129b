//! Statistics that are robust to outliers. Each function expects finite values. The numeric
//! statistics are NaN for an empty slice.

/// The value below which `fraction` of `values` lie.
pub fn quantile(values: &[f64], fraction: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values
        .to_vec()
        .select_nth_unstable_by((fraction * last as f64).round() as usize, f64::total_cmp)
        .1
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The median absolute difference between consecutive values, which estimates the noise.
pub fn median_abs_diff(values: &[f64]) -> f64 {
    median(&values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect::<Vec<_>>())
}

/// The last `count` values, or all if there are fewer.
pub fn tail(values: &[f64], count: usize) -> &[f64] {
    &values[values.len().saturating_sub(count)..]
}

/// The index of the first minimum, or 0 for an empty slice.
pub fn argmin(values: &[f64]) -> usize {
    (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
