//! Operations on one row at a time, in place. All sets of instructions round them alike.

use rten_simd::{
    Isa,
    functional::simd_apply,
    ops::{BitOps, NumOps},
};

use crate::{
    Matrix, Processor,
    instructions::{Dot, dispatch},
    vectors::MOST_LANES,
};

/// Beyond this, the normal distribution counts as 0 or 1.
const TAIL: f32 = 3.75;

/// The odd polynomial that it is taken for, less a half, up to there.
const DISTRIBUTION: [f32; 6] =
    [0.396_303_14, -0.062_383_415, 7.772_070_4e-3, -6.052_168e-4, 2.600_878_7e-5, -4.668_167e-7];

#[inline(always)]
fn rough_gelu<D: Dot>(dot: D, values: &mut [f32]) {
    let ops = dot.isa().f32();
    simd_apply::<_, _, _, 4>(
        ops,
        values,
        #[inline(always)]
        |x| {
            let x = ops.max(x, ops.splat(-TAIL));
            let near = ops.min(x, ops.splat(TAIL));
            let (square, mut slope) = (ops.mul(near, near), ops.splat(DISTRIBUTION[5]));
            for &factor in DISTRIBUTION[..5].iter().rev() {
                slope = ops.mul_add(slope, square, ops.splat(factor));
            }
            ops.mul(x, ops.mul_add(slope, near, ops.splat(0.5)))
        },
    );
}

/// Summed in a fixed number of lanes, and those by halves.
#[inline(always)]
fn mean_of(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let ((whole, rest), mut sums) = (row.as_chunks::<MOST_LANES>(), [0.0; MOST_LANES]);
    for values in whole {
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += term(value));
    }
    // Or the compiler would lay out the loop above for the additions below.
    let mut sums = std::hint::black_box(sums);
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| sums[lane] += sums[lane + half]);
    }
    rest.iter().fold(sums[0], |sum, &value| sum + term(value)) / row.len() as f32
}

#[inline(always)]
fn norm(values: &mut [f32], columns: usize, [weight, bias]: [&[f32]; 2], epsilon: f32) {
    for row in values.chunks_exact_mut(columns) {
        let mean = mean_of(row, |value| value);
        let scale =
            (mean_of(row, |value| (value - mean) * (value - mean)) + epsilon).sqrt().recip();
        for ((value, weight), bias) in row.iter_mut().zip(weight).zip(bias) {
            *value = (*value - mean) * scale * weight + bias;
        }
    }
}

impl Processor {
    /// GELU within 0.0006, which is less than int8 tells apart.
    pub fn rough_gelu(self, x: &mut Matrix) {
        x.in_shares(|_, values| dispatch!(self, |dot| rough_gelu(dot, values)));
    }

    /// Layer normalisation, with a weight and a bias.
    pub fn norm(self, x: &mut Matrix, affine: [&[f32]; 2], epsilon: f32) {
        let columns = x.columns;
        x.in_shares(|_, values| dispatch!(self, |_dot| norm(values, columns, affine, epsilon)));
    }

    pub fn add(self, x: &mut Matrix, y: &Matrix) {
        assert_eq!(x.shape(), y.shape());
        x.in_shares(|rows, values| {
            let others = &y.values[rows.start * y.columns..];
            dispatch!(self, |_dot| values.iter_mut().zip(others).for_each(|(x, y)| *x += y));
        });
    }
}
