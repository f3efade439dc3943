//! Attention with both of its products in int8.

use std::f32::consts::LOG2_E;

use rayon::prelude::*;
use rten_simd::{
    Isa, Simd,
    ops::{BitOps, FloatOps, IntOps, NumOps},
};

use crate::{
    Band, Matrix, Packed, Processor,
    instructions::{Dot, Floats, dispatch},
    linear::extend,
    quantised::Quantised,
    vectors::{GROUP, Group, extremes, groups, largest, store_bytes},
};

/// So many queries go through both products at a time, which keeps their logits in the cache.
const QUERIES: usize = 12;

/// The logit of a key that only fills the last tile.
const NEVER: f32 = -1e30;

/// Within 0.01% of 2 to the power of `x`, from -0.5 to 0.5.
const POWER: [f32; 4] = [0.999_928_1, 0.693_261, 0.242_611_1, 0.055_171_67];

#[inline(always)]
fn power_of_two<D: Dot>(dot: D, x: Floats<D>) -> Floats<D> {
    let (ops, words) = (dot.isa().f32(), dot.isa().i32());
    // Added to a small number, it leaves that number, rounded, in the low bits of the sum.
    let rounder = ops.splat((3 << 22) as f32);
    let x = ops.max(x, ops.splat(-100.0));
    let whole = ops.add(x, rounder);
    let fraction = ops.sub(x, ops.sub(whole, rounder));
    let mut power = ops.splat(POWER[3]);
    for factor in [POWER[2], POWER[1], POWER[0]] {
        power = ops.mul_add(power, fraction, ops.splat(factor));
    }
    words
        .add(power.reinterpret_cast(), words.shift_left::<23>(whole.reinterpret_cast()))
        .reinterpret_cast()
}

/// The softmax of logits to the base 2 as bytes, of which the largest is 255, and their scale.
#[inline(always)]
fn softmax<D: Dot>(dot: D, logits: &[Group], bytes: &mut [[u8; GROUP]]) -> f32 {
    let (ops, words) = (dot.isa().f32(), dot.isa().i32());
    let mut peak = ops.splat(NEVER);
    for group in logits {
        peak = ops.max(peak, extremes(dot, group)[1]);
    }
    let (unit, mut total) = (ops.splat(largest(dot, peak) - 255_f32.log2()), words.zero());
    for (group, bytes) in logits.iter().zip(bytes) {
        store_bytes(
            dot,
            group,
            bytes,
            #[inline(always)]
            |logits, _| {
                let share = ops.to_int_round(power_of_two(dot, ops.sub(logits, unit)));
                total = words.add(total, share);
                share
            },
        );
    }
    (words.sum(total) as f32).recip()
}

#[inline(always)]
fn column_means(x: Band) -> Vec<Group> {
    let ([rows, columns], mut spare) = (x.shape(), [0.0; GROUP]);
    let (mut means, share) = (vec![[0.0; GROUP]; columns.div_ceil(GROUP)], (rows as f32).recip());
    for row in 0..rows {
        for (group, means) in groups(x.row(row), &mut spare).zip(&mut means) {
            *means = std::array::from_fn(|at| means[at] + share * group[at]);
        }
    }
    means
}

#[inline(always)]
fn head<D: Dot>(dot: D, [queries, keys, values]: [Band; 3]) -> Matrix {
    let ([tokens, width], [others, outputs]) = (queries.shape(), values.shape());
    // What all keys have in common does not change a softmax, and would only take up their bits.
    let mut keys = Packed::of_rows(dot, keys, &column_means(keys));
    keys.scales.iter_mut().for_each(|scale| *scale *= LOG2_E / (width as f32).sqrt());
    keys.bias[others..].fill(NEVER);
    keys.outputs = keys.bias.len();
    let values = Packed::of_columns(dot, values);

    let mut asked = Quantised::new::<D>([QUERIES, width]);
    let mut shares = Quantised::new::<D>([QUERIES, keys.outputs]);
    let (mut logits, mut y) = (Vec::new(), Vec::with_capacity(tokens * outputs));
    for first in (0..tokens).step_by(QUERIES) {
        let rows = QUERIES.min(tokens - first);
        asked.set(dot, queries.only(first..first + rows));
        logits.clear();
        extend(dot, &asked, rows, &keys, &mut logits);
        for (row, logits) in logits.chunks_exact(keys.outputs).enumerate() {
            shares.scales[row] = softmax(dot, logits.as_chunks().0, shares.row_mut(row));
        }
        extend(dot, &shares, rows, &values, &mut y);
    }
    Matrix { columns: outputs, values: y }
}

impl Processor {
    /// From queries, keys and values, each with the heads side by side.
    pub fn attend(self, qkv: [Band; 3], heads: usize) -> Matrix {
        let one = |index| {
            let qkv = qkv.map(|band| band.part(index, heads));
            dispatch!(self, |dot| head(dot, qkv))
        };
        Matrix::joined(&(0..heads).into_par_iter().map(one).collect::<Vec<_>>())
    }
}
