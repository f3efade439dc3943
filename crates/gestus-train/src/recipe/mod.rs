//! The TOML file that describes a training run.

mod adapting;
mod check;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub use adapting::Sources;
pub(crate) use check::first_broken;
use gestus_vision::network::Architecture;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Everything that decides a run's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(default)]
    pub seed: u64,
    /// Replaces `seed` for `hold_out` and `limit`, so that several runs can leave out the same images.
    pub split_seed: Option<u64>,
    pub network: Architecture,
    pub schedule: Schedule,
    #[serde(default)]
    pub augment: Augment,
    #[serde(default)]
    pub teacher: Teacher,
    #[serde(default)]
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
    #[serde(default)]
    pub optimiser: Method,
    /// A batch's gradient is shortened to this length, so that no batch outweighs the others.
    #[serde(default = "one")]
    pub clip: f32,
    /// The backbone's rate, as a share of that of the rest.
    #[serde(default = "one")]
    pub backbone_share: f64,
    /// After so many steps the rate is a tenth.
    pub drop_after: Option<usize>,
}

fn one<T: From<u8>>() -> T {
    1.into()
}

/// What updates the inner matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[default]
    Muon,
    Adam,
}

/// Stylised copies of a set's pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stylised {
    /// The folder that `gestus stylize` wrote.
    pub images: PathBuf,
    /// The chance that an example is shown stylised.
    pub share: f64,
}

/// How examples are varied. Everything is off unless the recipe names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augment {
    /// The chance of a mirror image.
    pub flip: f64,
    /// Views are up to `1 + zoom` times closer or further.
    pub zoom: f32,
    /// Views move by up to this share of their size.
    pub shift: f32,
    /// Views have up to this share fewer patches than the network's.
    pub coarse: f32,
    /// The mean error of a loosened box's edges, as a share of its sides.
    pub loose: f32,
    /// The standard deviation of the turn, in degrees, for the half of the figures that get one.
    pub rotation: f32,
    /// The chance that a figure is cut to a bust or a half length.
    pub half_body: f64,
    /// The chance that the picture ends across any other figure, whatever its pose.
    pub cut: f64,
    /// Brightness, contrast and saturation change by up to this share.
    pub colour: f32,
    /// The chance of a grey picture.
    pub grey: f64,
}

/// How the examples of unlabelled sets are learnt from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Teacher {
    /// Unlabelled examples per step, besides the labelled ones; as many as those unless given.
    pub batch: Option<usize>,
    /// The weight of their mean loss.
    pub weight: f32,
    /// The teacher's confidence from which a box or a joint is a positive.
    pub threshold: f32,
    /// The student's confidence that nothing is there from which anything else is a negative.
    pub background: f32,
    /// The share of the run that the running mean of the student remembers.
    pub memory: f64,
}

impl Default for Teacher {
    /// The paper's, whose factor of 0.9999 remembers a twentieth of its 200,000 steps. Only the
    /// threshold is lower: a score here also says how well a box or a joint is placed.
    fn default() -> Self {
        Self { batch: None, weight: 0.5, threshold: 0.6, background: 0.9, memory: 0.05 }
    }
}

/// One COCO file or folder, and how it is used. Its paths start from the run's data folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    /// Without them, the set is all the pictures in `images`.
    pub labels: Option<PathBuf>,
    pub images: PathBuf,
    /// What it is used as; see [`Self::role`].
    #[serde(rename = "use")]
    pub used_as: Option<Role>,
    /// Its share of the examples, relative to those of the other sets with labels, or without.
    #[serde(default = "one")]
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
    pub stylised: Option<Stylised>,
}

/// What a set teaches. The detector takes only [`Self::Labels`] and [`Self::Pictures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Its boxes and its joints.
    Labels,
    /// Its joints; its boxes are too rough to learn.
    Joints,
    /// Its boxes, whether or not they have joints.
    Boxes,
    /// That the detector's large boxes which match none of its labels hold no figure.
    Background,
    /// What the teacher sees in its pictures.
    Pictures,
    /// What the teacher sees in its boxes.
    Crops,
}

impl Role {
    pub fn is_unlabelled(self) -> bool {
        matches!(self, Self::Pictures | Self::Crops)
    }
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
    /// Unless the recipe says otherwise, a set is used for its labels if it has any.
    pub fn role(&self) -> Role {
        self.used_as.unwrap_or(if self.labels.is_some() { Role::Labels } else { Role::Pictures })
    }
}

impl Schedule {
    /// This schedule as `later` may change it after `done` steps: only in its length and in the
    /// interval of checkpoints.
    pub(crate) fn continued(&self, later: &Self, done: usize) -> Self {
        Self {
            steps: later.steps.max(done),
            checkpoint_every: later.checkpoint_every,
            ..self.clone()
        }
    }

    /// Whether a checkpoint is due after so many steps, before the last.
    pub(crate) fn saves_after(&self, done: usize) -> bool {
        done.is_multiple_of(self.checkpoint_every) && done < self.steps
    }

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
        let dropped = if self.drop_after.is_some_and(|steps| step >= steps) { 0.1 } else { 1.0 };
        dropped * self.learning_rate * warm * (1.0 - self.decayed(step))
    }
}

/// A recipe of any kind.
pub(crate) fn read<R: std::str::FromStr<Err = String>>(path: &Path) -> Result<R, Error> {
    let text = fs::read_to_string(path).map_err(gestus_vision::Error::file("read", path))?;
    text.parse().map_err(|problem: String| Error::input(path, problem))
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path)
    }

    /// Whether a teacher labels some of the examples.
    pub fn has_unlabelled(&self) -> bool {
        self.data.iter().any(|set| set.role().is_unlabelled())
    }

    pub(crate) fn unlabelled_batch(&self) -> usize {
        self.teacher.batch.unwrap_or(self.schedule.batch)
    }
}

impl std::str::FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let recipe: Self = gestus_embedding::from_toml(text)?;
        recipe.check()?;
        Ok(recipe)
    }
}
