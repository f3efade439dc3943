//! The networks, each written once against the few operations of [`Ops`].
//!
//! Three interpreters give those operations a meaning: [`Layers`] lists the weights they need,
//! [`onnx`] writes the graph that [`Session`] runs, and the trainer differentiates them.

pub mod backbone;
mod layers;
pub mod onnx;
mod ops;
mod session;
mod weights;

pub use layers::{Layer, Layers};
pub use ops::{NORM_EPSILON, Ops, Rearrangement};
use serde::{Deserialize, Serialize};
pub use session::{RowSession, Session};
pub use weights::{Matrix, Quantised, Storage, Weights};

use crate::{detector, keypoints};
use backbone::Backbone;

/// Which of the two stages a network is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Detector,
    Keypoints,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Detector => "detector",
            Self::Keypoints => "keypoints",
        }
    }

    /// The name of the stage's trained weights in a model folder.
    pub fn file_name(self) -> String {
        format!("{}.safetensors", self.name())
    }
}

/// The sizes that a recipe chooses. Blocks are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    /// About how many patches a view has.
    pub patches: usize,
    /// The blocks whose outputs the head reads, in rising order. Later blocks are left out.
    pub taps: Vec<usize>,
    /// How many blocks stay as they are; the rest get adapters.
    pub frozen_blocks: usize,
    /// The rank of the adapters.
    #[serde(default)]
    pub rank: usize,
    /// The channels of the head.
    pub width: usize,
    /// Whether the keypoint network also corrects and rescores the boxes that it is shown.
    #[serde(default)]
    pub outlines: bool,
}

/// A whole network, without its weights.
#[derive(Clone, Debug)]
pub struct Network {
    pub stage: Stage,
    pub architecture: Architecture,
    pub backbone: Backbone,
}

impl Network {
    /// Fails with the reason if the sizes do not fit together.
    pub fn new(
        stage: Stage,
        architecture: Architecture,
        backbone: Backbone,
    ) -> Result<Self, String> {
        let Architecture { patches, taps, frozen_blocks, rank, width, outlines } = &architecture;
        let last = taps.last().copied().unwrap_or(0);
        let problem = if !(4..=4096).contains(patches) {
            "patches must be between 4 and 4096".into()
        } else if taps.first().is_none_or(|&first| first == 0)
            || !taps.is_sorted_by(|a, b| a < b)
            || last > backbone.blocks
        {
            format!("taps must be rising block numbers from 1 to {}", backbone.blocks)
        } else if *frozen_blocks > last {
            format!("frozen_blocks must not be above the last tap, {last}")
        } else if *frozen_blocks < last && !(1..=backbone.width).contains(rank) {
            format!("rank must be between 1 and {} where blocks are adapted", backbone.width)
        } else if !(32..=2048).contains(width) || !width.is_multiple_of(32) {
            "width must be a multiple of 32, up to 2048".into()
        } else if *outlines && stage != Stage::Keypoints {
            "outlines are for the keypoint network".into()
        } else {
            return Ok(Self { stage, architecture, backbone });
        };
        Err(problem)
    }

    /// The part that training never changes. It gives the taps before its last block, and then
    /// its last block's output.
    pub fn stem<O: Ops>(
        &self,
        ops: &mut O,
        patches: O::Tokens,
        positions: O::Tokens,
    ) -> Vec<O::Tokens> {
        let embedded = self.backbone.embed(ops, patches, positions);
        self.blocks(ops, vec![embedded], 1..=self.architecture.frozen_blocks)
    }

    /// The adapted blocks and the head, from what [`Self::stem`] gives to the network's outputs.
    pub fn rest<O: Ops>(&self, ops: &mut O, stem: Vec<O::Tokens>) -> Vec<O::Tokens> {
        let Architecture { taps, frozen_blocks, width, outlines, .. } = &self.architecture;
        let last = taps.last().copied().unwrap_or(0);
        let tapped = self.blocks(ops, stem, frozen_blocks + 1..=last);
        let normalised = tapped.into_iter().map(|tokens| ops.norm(tokens, None)).collect();
        let joined = ops.concat(normalised);
        let patches = ops.rearrange(joined, Rearrangement::DropClassToken);
        let features = ops.linear(patches, "head.input", *width);
        match self.stage {
            Stage::Detector => detector::head(ops, features, *width),
            Stage::Keypoints => keypoints::head(ops, features, *width, *outlines),
        }
    }

    pub fn forward<O: Ops>(
        &self,
        ops: &mut O,
        patches: O::Tokens,
        positions: O::Tokens,
    ) -> Vec<O::Tokens> {
        let stem = self.stem(ops, patches, positions);
        self.rest(ops, stem)
    }

    /// Runs blocks on the last of `outputs`, which stays in the list only if it is a tap.
    fn blocks<O: Ops>(
        &self,
        ops: &mut O,
        mut outputs: Vec<O::Tokens>,
        numbers: std::ops::RangeInclusive<usize>,
    ) -> Vec<O::Tokens> {
        for number in numbers {
            let tapped = self.architecture.taps.contains(&(number - 1));
            let input = if tapped { outputs.last().cloned() } else { outputs.pop() };
            outputs.extend(input.map(|tokens| self.backbone.block(ops, tokens, number)));
        }
        outputs
    }

    /// The linear layers that follow the stem.
    pub fn trained_layers(&self) -> Vec<Layer> {
        let stem = self.stem(&mut Layers::default(), backbone::PATCH_VALUES, self.backbone.width);
        let mut layers = Layers::default();
        self.rest(&mut layers, stem);
        layers.0
    }

    /// The name, rows and columns of each trained matrix: an adapter for a layer that `base`
    /// has, a weight and a bias for any other.
    pub fn parameters(&self, base: &Weights) -> Vec<(String, [usize; 2])> {
        let rank = self.architecture.rank;
        let mut parameters = Vec::new();
        for layer in self.trained_layers() {
            let Layer { name, inputs, outputs } = &layer;
            parameters.extend(match base.part(name, "weight") {
                Some(_) => [
                    (format!("{name}.down"), [rank, *inputs]),
                    (format!("{name}.up"), [*outputs, rank]),
                ],
                None => layer.parameters(),
            });
        }
        parameters
    }
}
