//! The names and numbers that logs are made of.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub struct $name(Arc<str>);

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

name! {
    /// A run's id: its path, relative to the logdir.
    RunName
}
name! {
    /// The name that a value was logged under. It may be any text.
    Tag
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Step(pub i64);

impl Step {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);
}

/// Unix seconds by the writer's clock. It is kept as written, so it may not be finite.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(as = "Number"))]
pub struct WallTime(pub f64);

impl WallTime {
    /// The time of a value whose log records none. It is a NaN, but not the one that programs log.
    pub const UNKNOWN: Self = Self(f64::from_bits(0x7ff8_0000_0000_0001));

    /// `None` if the log records no time.
    pub fn known(self) -> Option<Self> {
        (self.0.to_bits() != Self::UNKNOWN.0.to_bits()).then_some(self)
    }
}

impl Serialize for WallTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => Number(self.0).serialize(serializer),
            false => serializer.serialize_f64(self.0),
        }
    }
}

/// Serializes as a number if it is finite, else as `"NaN"`, `"Infinity"` or `"-Infinity"`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "typescript",
    derive(ts_rs::TS),
    ts(rename = "Float", type = r#"number | "NaN" | "Infinity" | "-Infinity""#)
)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => serializer.serialize_str("Infinity"),
            f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
            number if number.is_nan() => serializer.serialize_str("NaN"),
            number => serializer.serialize_f64(number),
        }
    }
}

/// One scalar, widened exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub step: Step,
    pub wall_time: WallTime,
    pub value: f64,
}

/// The kind of a value, which TensorBoard calls its plugin.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(type = "string"))]
pub enum Kind {
    Scalars,
    Histograms,
    Images,
    Text,
    Audio,
    PrCurves,
    Video,
    Tables,
    /// Meshes and point clouds.
    Meshes,
    Embeddings,
    /// A profiler's traces.
    Profiles,
    /// A layout of charts.
    CustomScalars,
    Hparams,
    /// Any other plugin, or `""` for none. Tensors that claim to be `scalars`, but are not one
    /// number, are counted here too.
    Other(Arc<str>),
}

impl Kind {
    /// The kinds that stay in their files, and are read when they are drawn.
    pub const MEDIA: [Self; 11] = [
        Self::Histograms,
        Self::Images,
        Self::Text,
        Self::Audio,
        Self::PrCurves,
        Self::Video,
        Self::Tables,
        Self::Meshes,
        Self::Embeddings,
        Self::Profiles,
        Self::CustomScalars,
    ];

    pub fn of_plugin(name: &str) -> Self {
        [Self::Scalars, Self::Hparams]
            .into_iter()
            .chain(Self::MEDIA)
            .find(|kind| kind.plugin() == name)
            .unwrap_or_else(|| Self::Other(name.into()))
    }

    pub fn plugin(&self) -> &str {
        match self {
            Self::Scalars => "scalars",
            Self::Histograms => "histograms",
            Self::Images => "images",
            Self::Text => "text",
            Self::Audio => "audio",
            Self::PrCurves => "pr_curves",
            Self::Video => "video",
            Self::Tables => "tables",
            Self::Meshes => "mesh",
            Self::Embeddings => "embeddings",
            Self::Profiles => "profiles",
            Self::CustomScalars => "custom_scalars",
            Self::Hparams => "hparams",
            Self::Other(name) => name,
        }
    }
}

/// A request names a kind by its plugin. The cache must also tell `Other("scalars")` from scalars.
impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Ok(Self::of_plugin(&String::deserialize(deserializer)?));
        }
        let (name, is_other) = <(&str, bool)>::deserialize(deserializer)?;
        Ok(if is_other { Self::Other(name.into()) } else { Self::of_plugin(name) })
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.plugin().serialize(serializer),
            false => (self.plugin(), matches!(self, Self::Other(_))).serialize(serializer),
        }
    }
}
