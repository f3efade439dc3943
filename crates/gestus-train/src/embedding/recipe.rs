//! The recipe of the embedding.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use gestus_embedding::{Blend, network::Shape};
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    recipe::{Schedule, first_broken},
};

/// Everything that decides the trained embedding. `schedule.batch` counts pairs of views.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(default)]
    pub seed: u64,
    pub network: Shape,
    pub schedule: Schedule,
    pub bodies: Bodies,
    pub views: Views,
    #[serde(default)]
    pub figures: Vec<Figures>,
    pub loss: Loss,
    /// Not trained, but kept with the weights, whose scale it depends on.
    pub blend: Blend,
}

/// The poses in space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bodies {
    /// The motion capture, of which the `train` split is used.
    pub mocap: PathBuf,
    /// Actors to leave out, for validation.
    #[serde(default)]
    pub hold_out: Vec<String>,
    /// The share of bodies that are made up from the support poses.
    pub made_up: f64,
}

/// How bodies become poses in a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Views {
    /// The share of views that are whole and exact, from any camera. The others are a painter's.
    pub exact: f64,
    /// How much a painter's figures vary in build; 1 reaches from putti to Mannerist figures.
    pub proportions: f32,
    /// The error of a painter's joints; 1 is the estimator's.
    pub noise: f32,
    /// COCO data sets or results, whose patterns of absent and hidden joints are copied.
    #[serde(default)]
    pub patterns: Vec<PathBuf>,
    /// How many labelled figures go with each view.
    #[serde(default)]
    pub figures: f64,
}

/// Estimated figures with a `posture` or `arms` label, which also teach those kinds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figures {
    pub labels: PathBuf,
    /// COCO results with the figures' poses, unless the labels have keypoints.
    pub results: Option<PathBuf>,
    /// Pictures whose id is a multiple of this are left out, for validation.
    pub hold_out_every: Option<u64>,
}

/// The weight of each term.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loss {
    pub triplet: f32,
    pub positive: f32,
    pub prior: f32,
    pub contrast: f32,
    pub spread: f32,
    pub body: f32,
    pub depth: f32,
    pub kinds: f32,
}

impl Loss {
    pub(super) const TERMS: [&str; 8] =
        ["triplet", "positive", "prior", "contrast", "spread", "body", "depth", "kinds"];

    pub(super) fn weights(&self) -> [f32; 8] {
        [
            self.triplet,
            self.positive,
            self.prior,
            self.contrast,
            self.spread,
            self.body,
            self.depth,
            self.kinds,
        ]
    }
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self, Error> {
        crate::recipe::read(path)
    }

    /// Names the first number that is out of its range.
    pub(super) fn check(&self) -> Result<(), String> {
        let Self { network, schedule, bodies, views, loss, blend, .. } = self;
        network.check()?;
        schedule.check()?;
        let blends = [blend.whole, blend.upper, blend.lower];
        let blends = blends
            .into_iter()
            .flat_map(|b| [b.mean, b.deviation, b.stance, b.arms, b.upright, b.doubt]);
        first_broken([
            (schedule.batch >= 2, "batch must be at least 2"),
            (
                [bodies.made_up, views.exact, views.figures]
                    .iter()
                    .all(|share| (0.0..=1.0).contains(share)),
                "made_up, exact and figures must be between 0 and 1",
            ),
            (
                [views.proportions, views.noise].iter().all(|factor| (0.0..=4.0).contains(factor)),
                "proportions and noise must be between 0 and 4",
            ),
            (
                blends.chain(loss.weights()).all(|weight| weight >= 0.0 && weight.is_finite()),
                "the weights of the loss and of the blend must not be below 0",
            ),
        ])
    }
}

impl FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let recipe: Self = gestus_embedding::from_toml(text)?;
        recipe.check().map(|()| recipe)
    }
}
