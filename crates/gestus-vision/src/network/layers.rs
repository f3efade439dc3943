//! The interpreter that only counts channels, and so learns which weights a network needs.

use super::{Constant, Matrix, Ops, Rearrangement, Weights};

/// A linear layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    pub name: String,
    pub inputs: usize,
    pub outputs: usize,
}

impl Layer {
    /// Whether these weights have it, in its sizes.
    pub fn is_in(&self, weights: &Weights) -> bool {
        self.parameters()
            .iter()
            .all(|(name, shape)| weights.0.get(name).map(Matrix::shape) == Some(*shape))
    }

    /// The name, rows and columns of its weight and of its bias.
    pub fn parameters(&self) -> [(String, [usize; 2]); 2] {
        let Self { name, inputs, outputs } = self;
        [(format!("{name}.weight"), [*outputs, *inputs]), (format!("{name}.bias"), [1, *outputs])]
    }
}

/// The linear layers met so far, and the named normalisations with their channels.
#[derive(Debug, Default)]
pub struct Layers(pub Vec<Layer>, pub Vec<(String, usize)>);

impl Ops for Layers {
    /// The number of channels.
    type Tokens = usize;

    fn linear(&mut self, inputs: usize, layer: &str, outputs: usize) -> usize {
        self.0.push(Layer { name: layer.into(), inputs, outputs });
        outputs
    }

    fn norm_with(&mut self, x: usize, layer: Option<&str>, _: f32) -> usize {
        self.1.extend(layer.map(|layer| (layer.into(), x)));
        x
    }

    fn relu(&mut self, x: usize) -> usize {
        x
    }

    fn largest(&mut self, x: usize, parts: usize) -> usize {
        x / parts
    }

    fn constant(&mut self, which: Constant) -> usize {
        which.channels()
    }

    fn attend(&mut self, [_, _, value]: [usize; 3], _: usize) -> usize {
        value
    }

    fn gelu(&mut self, x: usize) -> usize {
        x
    }

    fn attention(&mut self, qkv: usize, _: usize) -> usize {
        qkv / 3
    }

    fn add(&mut self, a: usize, b: usize) -> usize {
        assert_eq!(a, b, "added tokens have the same channels");
        a
    }

    fn concat(&mut self, parts: Vec<usize>) -> usize {
        parts.iter().sum()
    }

    fn rearrange(&mut self, x: usize, how: Rearrangement) -> usize {
        x / how.split() * how.join()
    }
}
