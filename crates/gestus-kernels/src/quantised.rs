//! The left side of a product: rows of bytes, each with its own scale and zero.

use rten_simd::{
    Isa,
    ops::{BitOps, FloatOps, NumOps},
};

use crate::{
    Band,
    instructions::Dot,
    vectors::{GROUP, extremes, groups, largest, store_bytes},
};

/// So that a row of zeros has a scale too.
pub const LEAST_SCALE: f32 = 1e-30;

pub struct Quantised {
    pub bytes: Vec<u8>,
    /// The bytes from one row to the next.
    pub stride: usize,
    /// A number is its byte less the row's zero, times the row's scale.
    pub scales: Vec<f32>,
    pub zeros: Vec<f32>,
}

impl Quantised {
    /// With room for whole tiles.
    pub fn new<D: Dot>([rows, columns]: [usize; 2]) -> Self {
        let (rows, stride) = (rows.next_multiple_of(D::TILE[0]), columns.next_multiple_of(GROUP));
        Self {
            bytes: vec![0; rows * stride],
            stride,
            scales: vec![0.0; rows],
            zeros: vec![0.0; rows],
        }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [[u8; GROUP]] {
        self.bytes[row * self.stride..][..self.stride].as_chunks_mut().0
    }

    /// Takes these numbers as its first rows.
    #[inline(always)]
    pub fn set<D: Dot>(&mut self, dot: D, x: Band) {
        let (ops, mut spare) = (dot.isa().f32(), [0.0; GROUP]);
        // In two rounds, so that a row need not wait for the divisions of the one before.
        for rows in (0..x.shape()[0]).step_by(4).map(|first| first..x.shape()[0].min(first + 4)) {
            for row in rows.clone() {
                let (mut low, mut high) = (ops.zero(), ops.zero());
                for group in groups(x.row(row), &mut spare) {
                    let [least, most] = extremes(dot, group);
                    (low, high) = (ops.min(low, least), ops.max(high, most));
                }
                let (below, above) = (largest(dot, ops.neg(low)), largest(dot, high));
                self.scales[row] = ((below + above) * (1.0 / 255.0)).max(LEAST_SCALE);
                self.zeros[row] = (below / self.scales[row]).round_ties_even();
            }
            for row in rows {
                let (factor, zero) =
                    (ops.splat(self.scales[row].recip()), ops.splat(self.zeros[row]));
                for (group, bytes) in groups(x.row(row), &mut spare).zip(self.row_mut(row)) {
                    store_bytes(
                        dot,
                        group,
                        bytes,
                        #[inline(always)]
                        |values, _| ops.to_int_round(ops.mul_add(values, factor, zero)),
                    );
                }
            }
        }
    }
}
