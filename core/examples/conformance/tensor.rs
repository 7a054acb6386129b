//! The format of tensors in the recorded cases, and the tolerance of comparisons.

use anyhow::{Context, Result, bail, ensure};
use scopeboard_core::{Array, DType, Element};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Recorded {
    dtype: String,
    shape: Vec<usize>,
    values: Vec<Value>,
}

impl Recorded {
    pub fn to_array(&self) -> Result<Array> {
        let float = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
        match self.dtype.as_str() {
            "float32" => self.read(|value| float(value).map(|value| value as f32)),
            "float64" => self.read(float),
            "int32" => self.read(|value| i32::try_from(value.as_i64()?).ok()),
            "int64" => self.read(Value::as_i64),
            "bool" => self.read(Value::as_bool),
            "string" => self.read(|value| Some(value.as_str()?.as_bytes().to_vec())),
            other => bail!("unknown dtype {other}"),
        }
    }

    fn read<T: Element>(&self, element: impl Fn(&Value) -> Option<T>) -> Result<Array> {
        let values = self.values.iter().map(element).collect::<Option<_>>();
        Ok(Array::new(
            &self.shape,
            values.with_context(|| format!("a value is not {}", self.dtype))?,
        )?)
    }

    pub fn check(&self, actual: &Array, exact: bool) -> Result<()> {
        let expected = self.to_array()?;
        let alike = actual.dtype() == expected.dtype() && actual.shape() == expected.shape();
        let (absolute, relative) = match actual.dtype() {
            DType::F32 | DType::F64 if alike && exact => (0.0, 0.0),
            DType::F32 if alike => (1e-5, 1e-4),
            DType::F64 if alike => (1e-10, 1e-9),
            _ if *actual == expected => return Ok(()),
            _ => bail!("got {actual:?}, expected {expected:?}"),
        };
        let pairs = actual.to_vec::<f64>()?.into_iter().zip(expected.to_vec::<f64>()?);
        for (index, (actual, expected)) in pairs.enumerate() {
            let close = expected.is_finite()
                && (actual - expected).abs() <= absolute + relative * expected.abs();
            let same = actual == expected || (actual.is_nan() && expected.is_nan());
            ensure!(close || same, "element {index} is {actual}, expected {expected}");
        }
        Ok(())
    }
}
