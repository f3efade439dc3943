//! The networks, each written once against the few operations of [`Ops`].
//!
//! Three interpreters give those operations a meaning: [`Layers`] lists the weights they need,
//! [`Recorder`] writes the steps that a [`Session`] runs, and the trainer differentiates them.

mod architecture;
pub mod backbone;
mod constant;
pub mod convolutional;
mod execution;
mod layers;
mod ops;
mod program;
mod session;
pub mod transformer;
mod weights;

pub use architecture::{Architecture, BaseName};
pub use constant::Constant;
pub use gestus_kernels::Matrix;
pub use layers::{Layer, Layers};
pub use ops::{NORM_EPSILON, Ops, Rearrangement};
pub use program::{Precision, Recorder, Value};
use serde::{Deserialize, Serialize};
pub use session::{RowSession, Session};
pub use weights::{Storage, Weights};

use crate::{base::Base, detector, keypoints};
use backbone::Backbone;
use convolutional::Convolutional;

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

/// The pretrained network that turns pixels into features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trunk {
    Dino(Backbone),
    Convolutional(Convolutional),
}

/// A whole network, without its weights.
#[derive(Clone, Debug)]
pub struct Network {
    pub stage: Stage,
    pub architecture: Architecture,
    pub trunk: Trunk,
}

impl Network {
    /// Fails with the reason if the sizes do not fit together, or do not fit the base.
    pub fn new(stage: Stage, architecture: Architecture, base: &Base) -> Result<Self, String> {
        architecture.check(stage, &base.trunk)?;
        let network = Self { stage, architecture, trunk: base.trunk.clone() };
        let misfits = |layer: &Layer| {
            base.weights.part(&layer.name, "weight").is_some() && !layer.is_in(&base.weights)
        };
        match network.trained_layers().into_iter().find(misfits) {
            Some(layer) => Err(format!("the base's {} has other sizes than these", layer.name)),
            None => Ok(network),
        }
    }

    /// The part that training never changes. It gives the taps before its last block, and then
    /// its last block's output.
    pub fn stem<O: Ops>(
        &self,
        ops: &mut O,
        patches: O::Tokens,
        positions: O::Tokens,
    ) -> Vec<O::Tokens> {
        let embedded = match &self.trunk {
            Trunk::Dino(dino) => dino.embed(ops, patches, positions),
            Trunk::Convolutional(network) => network.embed(ops, patches),
        };
        self.blocks(ops, vec![embedded], 1..=self.architecture.frozen_blocks)
    }

    /// The adapted blocks and the head, from what [`Self::stem`] gives to the network's outputs.
    pub fn rest<O: Ops>(&self, ops: &mut O, stem: Vec<O::Tokens>) -> Vec<O::Tokens> {
        let Architecture { frozen_blocks, width, outlines, transformer, .. } = &self.architecture;
        let mut tapped =
            self.blocks(ops, stem, frozen_blocks + 1..=self.architecture.last_block(&self.trunk));
        let (features, level) = match self.trunk {
            Trunk::Dino(_) => {
                let normalised = tapped.into_iter().map(|tokens| ops.norm(tokens, None)).collect();
                let joined = ops.concat(normalised);
                (ops.rearrange(joined, Rearrangement::DropClassToken), 0)
            }
            Trunk::Convolutional(_) => (tapped.remove(0), convolutional::LAST_LEVEL),
        };
        if let Some(transformer) = transformer {
            let has_coco_classes =
                self.architecture.base == BaseName::Detr && !transformer.new_classes;
            return transformer.forward(
                ops,
                features,
                level,
                *width,
                (self.stage, has_coco_classes),
            );
        }
        let features = ops.linear(features, "head.input", *width);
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

    /// DINOv2's blocks run on the last of `outputs`, which stays in the list only if it is a tap.
    fn blocks<O: Ops>(
        &self,
        ops: &mut O,
        mut outputs: Vec<O::Tokens>,
        numbers: std::ops::RangeInclusive<usize>,
    ) -> Vec<O::Tokens> {
        for number in numbers {
            match &self.trunk {
                Trunk::Dino(dino) => {
                    let tapped = self.architecture.taps.contains(&(number - 1));
                    let input = if tapped { outputs.last().cloned() } else { outputs.pop() };
                    outputs.extend(input.map(|tokens| dino.block(ops, tokens, number)));
                }
                Trunk::Convolutional(network) => outputs = network.block(ops, outputs, number),
            }
        }
        outputs
    }

    fn after_stem(&self) -> Layers {
        let (patches, positions) = match self.trunk {
            Trunk::Dino(dino) => (backbone::PATCH_VALUES, dino.width),
            Trunk::Convolutional(_) => (3, 3),
        };
        let (stem, mut layers) =
            (self.stem(&mut Layers::default(), patches, positions), Layers::default());
        self.rest(&mut layers, stem);
        layers
    }

    /// The linear layers that follow the stem, each once.
    pub fn trained_layers(&self) -> Vec<Layer> {
        let mut seen = std::collections::HashSet::new();
        self.after_stem().0.into_iter().filter(|layer| seen.insert(layer.name.clone())).collect()
    }

    /// The name, rows and columns of each trained matrix: an adapter for a layer that `base`
    /// has, unless all is trained in full, and a weight and a bias for any other.
    pub fn parameters(&self, base: &Weights) -> Vec<(String, [usize; 2])> {
        let Architecture { rank, full, .. } = self.architecture;
        let is_whole = |layer: &str| full || base.part(layer, "weight").is_none();
        let mut parameters = Vec::new();
        for layer in self.trained_layers() {
            let Layer { name, inputs, outputs } = &layer;
            if is_whole(name) {
                parameters.extend(layer.parameters());
            } else if rank > 0 {
                parameters.extend([
                    (format!("{name}.down"), [rank, *inputs]),
                    (format!("{name}.up"), [*outputs, rank]),
                ]);
            }
        }
        let norms: std::collections::BTreeSet<_> = self.after_stem().1.into_iter().collect();
        for (name, channels) in norms.into_iter().filter(|(name, _)| is_whole(name)) {
            parameters
                .extend(["weight", "bias"].map(|part| (format!("{name}.{part}"), [1, channels])));
        }
        parameters
    }
}
