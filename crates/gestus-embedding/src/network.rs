//! The embedding's network, and its file.

use gestus_vision::network::{Layer, Layers, Ops, Storage, Weights};
use serde::{Deserialize, Serialize};

use crate::{
    Blend, Link,
    body::{Arms, Stance},
    input::INPUTS,
};

/// The version of the file.
const FORMAT: u32 = 1;

/// The numbers of a mean, and of a deviation.
pub const DIMENSIONS: usize = 16;

/// How many outputs there are for the mean, the deviation, the stance, the arms and uprightness.
pub const OUTPUTS: [usize; 5] = [DIMENSIONS, DIMENSIONS, Stance::NAMES.len(), Arms::NAMES.len(), 1];

/// The sizes that a recipe chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub width: usize,
    /// Residual blocks of two layers each.
    pub blocks: usize,
}

impl Shape {
    pub fn check(&self) -> Result<(), String> {
        match (8..=2048).contains(&self.width) && self.blocks <= 16 {
            true => Ok(()),
            false => Err("width must be between 8 and 2048, and blocks at most 16".into()),
        }
    }

    /// From a row of inputs per pose to a row of features.
    pub fn features<O: Ops>(&self, ops: &mut O, inputs: O::Tokens) -> O::Tokens {
        let mut x = ops.linear(inputs, "input", self.width);
        for block in 1..=self.blocks {
            let y = ops.norm(x.clone(), None);
            let y = ops.linear(y, &format!("block{block}.first"), self.width);
            let y = ops.gelu(y);
            let y = ops.linear(y, &format!("block{block}.second"), self.width);
            x = ops.add(x, y);
        }
        ops.norm(x, None)
    }

    /// From features to the [`OUTPUTS`], one after the other.
    pub fn head<O: Ops>(&self, ops: &mut O, features: O::Tokens) -> O::Tokens {
        ops.linear(features, "head.output", OUTPUTS.iter().sum())
    }

    pub fn layers(&self) -> Vec<Layer> {
        let mut layers = Layers::default();
        let features = self.features(&mut layers, INPUTS);
        self.head(&mut layers, features);
        layers.0
    }
}

/// What the file says of itself.
#[derive(Serialize, Deserialize)]
struct Note {
    embedding_format: u32,
    shape: Shape,
    link: Link,
    blend: Blend,
}

/// A trained embedding.
pub struct Trained {
    pub shape: Shape,
    pub weights: Weights,
    pub link: Link,
    pub blend: Blend,
}

impl Trained {
    pub fn encode(&self) -> Vec<u8> {
        let Self { shape, link, blend, .. } = *self;
        self.weights.encode(Storage::Half, &Note { embedding_format: FORMAT, shape, link, blend })
    }

    /// Fails with the reason unless the file holds an embedding.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        match Weights::decode_note::<serde_json::Value>(bytes)?["embedding_format"].as_u64() {
            None => return Err("it holds another network than the embedding".into()),
            Some(format) if format > FORMAT.into() => {
                return Err("a later version of Gestus wrote it; upgrade Gestus".into());
            }
            Some(_) => {}
        }
        let Note { shape, link, blend, .. } = Weights::decode_note(bytes)?;
        shape.check()?;
        let weights = Weights::decode(bytes)?;
        let mut expected: Vec<_> = shape.layers().iter().flat_map(Layer::parameters).collect();
        expected.sort();
        if !weights.0.iter().map(|(name, matrix)| (name.clone(), matrix.shape())).eq(expected) {
            return Err("its matrices are not those of the network that it describes".into());
        }
        Ok(Self { shape, weights, link, blend })
    }
}
