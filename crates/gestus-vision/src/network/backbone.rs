//! DINOv2 (Oquab et al. 2023): a vision transformer on patches of 14 pixels.

use image::{Rgb, RgbImage};

use super::{Layers, Matrix, Ops, Weights};
use crate::view::{Grid, PATCH};

/// The numbers in one patch.
pub const PATCH_VALUES: usize = 3 * PATCH * PATCH;

/// The channels of one attention head, in every size of DINOv2.
const HEAD_WIDTH: usize = 64;

/// Of ImageNet's pixels, from 0 to 1.
pub const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
pub const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// The name of the position table: the class token's row, then a square grid.
pub const POSITIONS: &str = "embed.positions";

/// The size of a backbone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backbone {
    pub width: usize,
    pub blocks: usize,
}

/// A pre-norm transformer block. Without `affine`, its normalisations have no weights.
pub fn transformer_block<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    name: &str,
    width: usize,
    heads: usize,
    affine: bool,
) -> O::Tokens {
    let [norm1, qkv, projection, norm2, expand, contract] =
        ["norm1", "qkv", "projection", "norm2", "expand", "contract"]
            .map(|layer| format!("{name}.{layer}"));
    let y = ops.norm(x.clone(), affine.then_some(&norm1));
    let y = ops.linear(y, &qkv, 3 * width);
    let y = ops.attention(y, heads);
    let y = ops.linear(y, &projection, width);
    let x = ops.add(x, y);

    let y = ops.norm(x.clone(), affine.then_some(&norm2));
    let y = ops.linear(y, &expand, 4 * width);
    let y = ops.gelu(y);
    let y = ops.linear(y, &contract, width);
    ops.add(x, y)
}

impl Backbone {
    /// From [`patches`] and [`positions`] to tokens, the class token first.
    pub fn embed<O: Ops>(
        &self,
        ops: &mut O,
        patches: O::Tokens,
        positions: O::Tokens,
    ) -> O::Tokens {
        let tokens = ops.linear(patches, "embed", self.width);
        ops.add(tokens, positions)
    }

    /// The block of this number, counted from 1.
    pub fn block<O: Ops>(&self, ops: &mut O, x: O::Tokens, number: usize) -> O::Tokens {
        transformer_block(
            ops,
            x,
            &format!("block{number}"),
            self.width,
            self.width / HEAD_WIDTH,
            true,
        )
    }

    /// Reads the weights of a `transformers` checkpoint into the layers named here.
    ///
    /// Query, key and value become one layer. A layer scale is multiplied into the layer before
    /// it and kept as that layer's `gain`. The class token becomes its own position, so that it
    /// enters as an empty patch.
    pub fn from_checkpoint(mut checkpoint: Weights) -> Result<(Self, Weights), String> {
        let blocks = (0..)
            .take_while(|i| checkpoint.0.contains_key(&format!("encoder.layer.{i}.norm1.weight")))
            .count();
        let mut take = |name: &str| {
            checkpoint.0.remove(name).ok_or(format!("it is no DINOv2 checkpoint: it has no {name}"))
        };
        let mut weights = Weights::default();
        let mut put =
            |layer: &str, part: &str, matrix| weights.0.insert(format!("{layer}.{part}"), matrix);

        let class_token = take("embeddings.cls_token")?;
        let width = class_token.columns;
        let bias = take("embeddings.patch_embeddings.projection.bias")?;
        let mut table = Matrix { columns: width, ..take("embeddings.position_embeddings")? };
        for ((position, token), bias) in
            table.values.iter_mut().zip(&class_token.values).zip(&bias.values)
        {
            *position += token - bias;
        }
        put("embed", "positions", table);
        put("embed", "weight", take("embeddings.patch_embeddings.projection.weight")?);
        put("embed", "bias", bias);

        for index in 0..blocks {
            let mut take =
                |name: &str, part: &str| take(&format!("encoder.layer.{index}.{name}.{part}"));
            let layer = |name: &str| format!("block{}.{name}", index + 1);
            for part in ["weight", "bias"] {
                for (ours, theirs) in
                    [("norm1", "norm1"), ("norm2", "norm2"), ("expand", "mlp.fc1")]
                {
                    put(&layer(ours), part, take(theirs, part)?);
                }
                let mut values = Vec::new();
                for third in ["query", "key", "value"] {
                    values.extend(take(&format!("attention.attention.{third}"), part)?.values);
                }
                put(
                    &layer("qkv"),
                    part,
                    Matrix { columns: if part == "bias" { values.len() } else { width }, values },
                );
            }
            for (ours, theirs, scale) in [
                ("projection", "attention.output.dense", "layer_scale1"),
                ("contract", "mlp.fc2", "layer_scale2"),
            ] {
                let (mut weight, mut bias, gain) =
                    (take(theirs, "weight")?, take(theirs, "bias")?, take(scale, "lambda1")?);
                for ((row, bias), gain) in weight.rows_mut().zip(&mut bias.values).zip(&gain.values)
                {
                    row.iter_mut().chain([bias]).for_each(|value| *value *= gain);
                }
                put(&layer(ours), "weight", weight);
                put(&layer(ours), "bias", bias);
                put(&layer(ours), "gain", gain);
            }
        }
        let backbone = Self { width, blocks };
        backbone.check(&weights)?;
        Ok((backbone, weights))
    }

    fn check(&self, weights: &Weights) -> Result<(), String> {
        let mut layers = Layers::default();
        let embedded = self.embed(&mut layers, PATCH_VALUES, self.width);
        (1..=self.blocks).fold(embedded, |x, number| self.block(&mut layers, x, number));
        let misfit = layers.0.iter().any(|layer| !layer.is_in(weights));
        let places = weights[POSITIONS].shape()[0].saturating_sub(1);
        if misfit
            || !self.width.is_multiple_of(HEAD_WIDTH)
            || places == 0
            || places.isqrt().pow(2) != places
        {
            return Err("its layers do not have the sizes of DINOv2".into());
        }
        Ok(())
    }
}

/// What a network takes of a view: [`patches`] and their [`positions`], or if it has none of
/// those, its [`pixels`] and a zero.
pub fn inputs(positions: Option<Matrix>, view: &RgbImage, grid: Grid) -> [Matrix; 2] {
    match positions {
        Some(positions) => [patches(view, grid), positions],
        None => [pixels(view), Matrix::zeros([1, 1])],
    }
}

/// A view's normalised pixels, a row for each.
pub fn pixels(pixels: &RgbImage) -> Matrix {
    let normalised =
        |Rgb(bytes): &Rgb<u8>| [0, 1, 2].map(|channel| normalised(bytes[channel], channel));
    Matrix { columns: 3, values: pixels.pixels().flat_map(normalised).collect() }
}

fn normalised(byte: u8, channel: usize) -> f32 {
    (f32::from(byte) / 255.0 - MEAN[channel]) / DEVIATION[channel]
}

/// A view's normalised pixels: an empty row for the class token, then a row per patch.
pub fn patches(pixels: &RgbImage, grid: Grid) -> Matrix {
    let table = [0, 1, 2].map(|channel| -> [f32; 256] {
        std::array::from_fn(|byte| normalised(byte as u8, channel))
    });
    let (mut patches, pixels) =
        (Matrix::zeros([1 + grid.cells(), PATCH_VALUES]), pixels.as_chunks::<3>().0);
    for (cell, patch) in patches.rows_mut().skip(1).enumerate() {
        let (top, left) = (cell / grid.columns * PATCH, cell % grid.columns * PATCH);
        for (line, values) in patch.as_chunks_mut::<PATCH>().0.iter_mut().enumerate() {
            let (channel, y) = (line / PATCH, top + line % PATCH);
            let source = &pixels[y * grid.columns * PATCH + left..][..PATCH];
            *values = std::array::from_fn(|x| table[channel][usize::from(source[x][channel])]);
        }
    }
    patches
}

/// The position table resampled to a grid, bicubically as PyTorch does it.
pub fn positions(table: &Matrix, grid: Grid) -> Matrix {
    let side = (table.shape()[0] - 1).isqrt();
    let mut positions = Matrix::zeros([1 + grid.cells(), table.columns]);
    positions.values[..table.columns].copy_from_slice(table.row(0));
    for (cell, position) in positions.rows_mut().skip(1).enumerate() {
        for (row, down) in cubic_taps(cell / grid.columns, grid.rows, side) {
            for (column, across) in cubic_taps(cell % grid.columns, grid.columns, side) {
                let source = table.row(1 + row * side + column);
                position
                    .iter_mut()
                    .zip(source)
                    .for_each(|(value, source)| *value += down * across * source);
            }
        }
    }
    positions
}

/// The four source cells of one of `count` target cells, with their weights.
fn cubic_taps(index: usize, count: usize, side: usize) -> [(usize, f32); 4] {
    const A: f32 = -0.75;
    let source = (index as f32 + 0.5) * side as f32 / count as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|offset| {
        let cell = source.floor() + offset;
        let t = (cell - source).abs();
        let weight = if t <= 1.0 {
            ((A + 2.0) * t - (A + 3.0)) * t * t + 1.0
        } else {
            A * (((t - 5.0) * t + 8.0) * t - 4.0)
        };
        ((cell.max(0.0) as usize).min(side - 1), weight)
    })
}
