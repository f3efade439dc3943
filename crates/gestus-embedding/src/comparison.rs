//! The options of a search.

use std::{fmt, str::FromStr};

use gestus_pose::{JointSet, Part};
use serde::{Deserialize, Serialize, de::IntoDeserializer};

/// How two poses are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The distance between [vectors](crate::Vector), times the [remoteness](crate::Blend::remoteness) of the one found.
    #[default]
    Blend,
    /// Minus the logarithm of Pr-VIPE's match probability.
    Probability,
    /// The cosine distance between the 320-number forms.
    Cosine,
    /// The orientation descriptor, which needs no embedding.
    Descriptor,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Blend, Self::Probability, Self::Cosine, Self::Descriptor];
}

/// From where a match may be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Viewpoint {
    #[default]
    Any,
    Same,
}

macro_rules! named_as_in_json {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(formatter)
            }
        }

        impl FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(text.into_deserializer())
            }
        }
    )*};
}
named_as_in_json!(Method, Viewpoint, crate::postures::Language);

/// What counts when two poses are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub part: Part,
    /// Only these joints count, in place of the part.
    pub joints: Option<JointSet>,
    pub method: Method,
    pub viewpoint: Viewpoint,
    /// Whether a mirror image matches too.
    pub mirror: bool,
}

impl From<Part> for Comparison {
    fn from(part: Part) -> Self {
        Self { part, joints: None, method: Method::Blend, viewpoint: Viewpoint::Any, mirror: true }
    }
}

impl Default for Comparison {
    fn default() -> Self {
        Part::default().into()
    }
}
