//! Whole, upper and lower body.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Joint, JointSet};

/// The part of the body that a search compares.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    #[default]
    Whole,
    /// Head, arms and trunk.
    Upper,
    /// Hips and legs.
    Lower,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Whole, Self::Upper, Self::Lower];

    pub fn has(self, joint: Joint) -> bool {
        match self {
            Self::Whole => true,
            Self::Upper => joint <= Joint::RightHip,
            Self::Lower => joint >= Joint::LeftHip,
        }
    }

    pub fn joints(self) -> JointSet {
        Joint::ALL.into_iter().filter(|&joint| self.has(joint)).collect()
    }

    pub fn name(self) -> &'static str {
        ["whole", "upper", "lower"][self as usize]
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|part| part.name() == text).ok_or("choose whole, upper or lower")
    }
}
