//! The TOML file that describes a training run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_vision::network::Architecture;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Everything that decides a run's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(default)]
    pub seed: u64,
    pub network: Architecture,
    pub schedule: Schedule,
    #[serde(default)]
    pub augment: Augment,
    pub data: Vec<DataSet>,
}

/// The rate rises over `warmup` steps, holds, and falls to zero over the last `decay` of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub steps: usize,
    pub batch: usize,
    pub learning_rate: f64,
    #[serde(default)]
    pub warmup: usize,
    #[serde(default = "Schedule::default_decay")]
    pub decay: f64,
    #[serde(default)]
    pub weight_decay: f32,
    /// Steps between checkpoints.
    #[serde(default = "Schedule::default_checkpoint_every")]
    pub checkpoint_every: usize,
}

/// How examples are varied. Everything is off unless the recipe names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augment {
    /// The chance of a mirror image.
    pub flip: f64,
    /// Views are up to `1 + zoom` times closer or further.
    pub zoom: f32,
    /// Views move by up to this share of their size.
    pub shift: f32,
    /// The standard deviation of the turn, in degrees, for the half of the figures that get one.
    pub rotation: f32,
    /// The chance that a figure is cut to a bust or a half length.
    pub half_body: f64,
    /// Brightness, contrast and saturation change by up to this share.
    pub colour: f32,
    /// The chance of a grey picture.
    pub grey: f64,
}

/// One COCO file and how it is used. Its paths start from the run's data folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    pub labels: PathBuf,
    pub images: PathBuf,
    /// Its share of the examples, relative to the other sets'.
    #[serde(default = "DataSet::default_weight")]
    pub weight: f64,
    /// The weight at the last step, approached while the rate decays.
    pub final_weight: Option<f64>,
    /// The share of its images that is left out of training.
    #[serde(default)]
    pub hold_out: f64,
    /// The most images to use.
    pub limit: Option<usize>,
    /// Each example gets only this many variations, whose frozen features are computed once and
    /// kept on disk. A picture without figures gets one.
    pub views: Option<u64>,
    /// Figures with fewer labelled joints are left out.
    #[serde(default)]
    pub min_joints: usize,
    #[serde(default)]
    pub unlabelled: Unlabelled,
}

/// What a joint with visibility 0 means in a set. A joint that a set never labels is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unlabelled {
    /// It is not in the picture.
    #[default]
    Absent,
    /// It may be there.
    Unknown,
}

impl DataSet {
    fn default_weight() -> f64 {
        1.0
    }
}

impl Schedule {
    fn default_decay() -> f64 {
        0.6
    }

    fn default_checkpoint_every() -> usize {
        100
    }

    /// 0 until the decay begins, then rising towards 1. Steps are counted from 0.
    pub fn decayed(&self, step: usize) -> f64 {
        (1.0 - (self.steps - step) as f64 / (self.decay * self.steps as f64)).max(0.0)
    }

    pub fn rate(&self, step: usize) -> f64 {
        let warm = ((step + 1) as f64 / self.warmup as f64).min(1.0);
        self.learning_rate * warm * (1.0 - self.decayed(step))
    }
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(gestus_vision::Error::file("read", path))?;
        text.parse().map_err(|problem: String| Error::input(path, problem))
    }

    /// Names the first number that is out of its range.
    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { schedule, augment, data, .. } = self;
        let share = |number: f64| (0.0..=1.0).contains(&number);
        let weight = |number: f64| number >= 0.0 && number.is_finite();
        let rules = [
            (
                schedule.steps.min(schedule.batch).min(schedule.checkpoint_every) > 0,
                "steps, batch and checkpoint_every must be at least 1",
            ),
            (
                schedule.learning_rate > 0.0 && weight(schedule.weight_decay.into()),
                "learning_rate must be above 0, and weight_decay not below",
            ),
            (share(schedule.decay), "decay must be between 0 and 1"),
            (
                [augment.flip, augment.half_body, augment.grey].into_iter().all(share),
                "flip, half_body and grey must be between 0 and 1",
            ),
            (
                [augment.zoom, augment.shift, augment.colour].into_iter().all(|n| share(n.into())),
                "zoom, shift and colour must be between 0 and 1",
            ),
            ((0.0..=180.0).contains(&augment.rotation), "rotation must be between 0 and 180"),
            (
                data.iter().any(|set| set.weight > 0.0),
                "it needs a [[data]] set with a weight above 0",
            ),
            (
                data.iter().all(|set| weight(set.weight) && set.final_weight.is_none_or(weight)),
                "weights must not be below 0",
            ),
            (data.iter().all(|set| share(set.hold_out)), "hold_out must be between 0 and 1"),
            (data.iter().all(|set| set.views != Some(0)), "views must be at least 1"),
        ];
        rules.into_iter().find(|(kept, _)| !kept).map_or(Ok(()), |(_, rule)| Err(rule.into()))
    }
}

impl std::str::FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let recipe: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            format!("line {line}: {}", error.message().trim())
        })?;
        recipe.check()?;
        Ok(recipe)
    }
}
