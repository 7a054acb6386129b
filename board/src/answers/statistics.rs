//! Measures that a few wild values do not move. Each takes finite values, and gives NaN for none.

/// The value that this share of `values` lies below.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values
        .to_vec()
        .select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp)
        .1
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The usual size of the change from one value to the next.
pub fn jitter(values: &[f64]) -> f64 {
    median(&values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect::<Vec<_>>())
}

/// The last `count` values, or all if there are fewer.
pub fn tail(values: &[f64], count: usize) -> &[f64] {
    &values[values.len().saturating_sub(count)..]
}

/// The index of the first lowest value.
pub fn lowest(values: &[f64]) -> usize {
    (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
