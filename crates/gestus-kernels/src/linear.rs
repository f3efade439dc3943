//! The product of rows of bytes with packed weights.

use std::mem::MaybeUninit;

use rayon::prelude::*;
use rten_simd::{
    Isa,
    ops::{BitOps, FloatOps, NumOps, ToFloat},
};

use crate::{
    Band, Matrix, Packed, Processor,
    instructions::{Dot, Words, dispatch},
    matrix::share_of,
    packed::Line,
    quantised::Quantised,
    vectors::{GROUP, MOST_LANES, lanes},
};

/// No set of instructions has a larger tile.
const MOST_ROWS: usize = 6;
const MOST_VECTORS: usize = 4;

/// Attention's panels are no deeper than this, and have just been written.
const CACHED_DEPTH: usize = 16;

/// The sums of a tile, which starts at that lane of the first of its panels.
#[inline(always)]
fn tile<D: Dot>(
    dot: D,
    rows: &[u8],
    panels: &[Line],
    lane: usize,
) -> [[Words<D>; MOST_VECTORS]; MOST_ROWS] {
    let (words, lanes, [tile_rows, vectors]) = (dot.isa().i32(), lanes::<D>(), D::TILE);
    let (stride, depth) =
        (rows.len() / tile_rows, panels.len() / (vectors * lanes).div_ceil(MOST_LANES));
    assert!(4 * depth <= stride && lane + (vectors * lanes).min(MOST_LANES) <= MOST_LANES);
    let mut sums = [[words.zero(); MOST_VECTORS]; MOST_ROWS];
    for step in 0..depth {
        let mut weights = [words.zero(); MOST_VECTORS];
        for (vector, weights) in weights[..vectors].iter_mut().enumerate() {
            let (panel, lane) = (vector * lanes / MOST_LANES, lane + vector * lanes % MOST_LANES);
            // SAFETY: each panel has `depth` lines, and the vector lies within one.
            *weights = unsafe {
                words.load_ptr(panels.as_ptr().add(panel * depth + step).cast::<i32>().add(lane))
            };
        }
        for (row, sums) in sums[..tile_rows].iter_mut().enumerate() {
            // SAFETY: each row has at least `depth` words.
            let inputs = unsafe {
                rows.as_ptr().add(row * stride + 4 * step).cast::<i32>().read_unaligned()
            };
            for (sum, weights) in sums[..vectors].iter_mut().zip(weights) {
                *sum = dot.dot(*sum, words.splat(inputs), weights);
            }
        }
    }
    sums
}

/// Appends to `y` the first `rows` rows of `x` times the weights, plus their bias.
#[inline(always)]
pub fn extend<D: Dot>(dot: D, x: &Quantised, rows: usize, weights: &Packed, y: &mut Vec<f32>) {
    let count = rows * weights.outputs;
    y.reserve(count);
    product(dot, x, weights, &mut y.spare_capacity_mut()[..count]);
    // SAFETY: the product has set them.
    unsafe { y.set_len(y.len() + count) };
}

/// Sets all of `y`, which has whole rows.
#[inline(always)]
fn product<D: Dot>(dot: D, x: &Quantised, weights: &Packed, y: &mut [MaybeUninit<f32>]) {
    let (ops, words, lanes) = (dot.isa().f32(), dot.isa().i32(), lanes::<D>());
    let ([tile_rows, vectors], depth, outputs) = (D::TILE, weights.depth(), weights.outputs);
    let (rows, width) = (y.len() / outputs, vectors * lanes);
    let mut edge = [MaybeUninit::uninit(); MOST_ROWS * GROUP];
    for column in (0..outputs).step_by(width) {
        let panels =
            &weights.lines[column / MOST_LANES * depth..][..width.div_ceil(MOST_LANES) * depth];
        let (totals, scales) =
            (&weights.sums[column..][..width], &weights.scales[column..][..width]);
        let bias = &weights.bias[column..][..width];
        // The next panels come from memory, a few lines with each tile.
        let next =
            weights.lines.get(column / MOST_LANES * depth + panels.len()..).unwrap_or_default();
        let mut next = next[..panels.len().min(next.len())]
            .chunks(panels.len().div_ceil(rows.div_ceil(tile_rows)));
        for first in (0..rows).step_by(tile_rows) {
            if depth > CACHED_DEPTH {
                next.next()
                    .unwrap_or_default()
                    .iter()
                    .for_each(|Line(line)| words.prefetch(line.as_ptr()));
            }
            let (row_scales, zeros) =
                (&x.scales[first..][..tile_rows], &x.zeros[first..][..tile_rows]);
            let is_whole = first + tile_rows <= rows && column + width <= outputs;
            let (target, stride) = match is_whole {
                true => (&mut y[first * outputs + column..], outputs),
                false => (&mut edge[..], width),
            };
            let target = target[..(tile_rows - 1) * stride + width].as_mut_ptr().cast::<f32>();

            let inputs = &x.bytes[first * x.stride..][..tile_rows * x.stride];
            let sums = tile(dot, inputs, panels, column % MOST_LANES);
            for (row, sums) in sums[..tile_rows].iter().enumerate() {
                let (scale, zero) = (ops.splat(row_scales[row]), ops.splat(zeros[row] - D::OFFSET));
                for (vector, &sum) in sums[..vectors].iter().enumerate() {
                    let at = vector * lanes;
                    let sum = ops.mul_sub_from(zero, ops.load(&totals[at..]), words.to_float(sum));
                    let scale = ops.mul(scale, ops.load(&scales[at..]));
                    let values = ops.mul_add(sum, scale, ops.load(&bias[at..]));
                    // SAFETY: the target was sliced to hold the tile.
                    unsafe { ops.store_ptr(values, target.add(row * stride + at)) };
                }
            }
            if !is_whole {
                let (used, rest) = (width.min(outputs - column), &mut y[first * outputs..]);
                for (row, edge) in rest.chunks_mut(outputs).zip(edge.chunks(width)).take(tile_rows)
                {
                    row[column..][..used].copy_from_slice(&edge[..used]);
                }
            }
        }
    }
}

#[inline(always)]
fn linear<D: Dot>(dot: D, x: Band, layer: &Packed, y: &mut [MaybeUninit<f32>]) {
    let mut bytes = Quantised::new::<D>(x.shape());
    bytes.set(dot, x);
    product(dot, &bytes, layer, y);
}

impl Processor {
    /// Each row is rounded to eight bits by its own extent, so no row changes another's result.
    ///
    /// # Panics
    /// If the rows do not have the layer's inputs.
    pub fn linear(self, x: Band, layer: &Packed) -> Matrix {
        let ([rows, inputs], columns) = (x.shape(), layer.outputs);
        assert_eq!(inputs, layer.inputs);
        let (mut values, share) = (Vec::with_capacity(rows * columns), share_of(rows));
        let shares = values.spare_capacity_mut()[..rows * columns].par_chunks_mut(share * columns);
        shares.enumerate().for_each(|(index, y)| {
            let x = x.only(index * share..rows.min((index + 1) * share));
            dispatch!(self, |dot| linear(dot, x, layer, y));
        });
        // SAFETY: the products have set them.
        unsafe { values.set_len(rows * columns) };
        Matrix { columns, values }
    }
}
