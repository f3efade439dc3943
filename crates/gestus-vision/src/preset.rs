//! The three trades between speed and accuracy.

use std::{fmt, str::FromStr};

/// How hard the networks look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preset {
    Fast,
    #[default]
    Default,
    Accurate,
}

/// Patches are multiples of those that a network was trained with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    pub detector_patches: f32,
    /// The most parts of a large picture that are searched again for small figures.
    pub closer_looks: usize,
    /// The patches of the keypoint network's look at each likely box.
    pub first_look: f32,
    /// Those of its look at the mirror image of each figure, if it takes one.
    pub second_look: Option<f32>,
}

impl Preset {
    const ALL: [Self; 3] = [Self::Fast, Self::Default, Self::Accurate];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Default => "default",
            Self::Accurate => "accurate",
        }
    }

    pub(crate) fn effort(self) -> Effort {
        let (detector_patches, closer_looks, first_look, second_look) = match self {
            Self::Fast => (0.64, 0, 0.5, None),
            Self::Default => (1.0, 1, 0.5, Some(1.0)),
            Self::Accurate => (1.4, 4, 1.0, Some(1.25)),
        };
        Effort { detector_patches, closer_looks, first_look, second_look }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Preset {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let named = Self::ALL.into_iter().find(|preset| preset.name() == name);
        named.ok_or("give fast, default or accurate")
    }
}
