//! The measure that the kernels' speed is held against.

use std::hint::black_box;

use rten_simd::{Isa, ops::BitOps};

use crate::{
    Processor,
    instructions::{Dot, dispatch},
    vectors::lanes,
};

const STEPS: usize = 20_000;

/// Enough sums to hide an instruction's latency.
const SUMS: usize = 10;

#[inline(always)]
fn at_peak<D: Dot>(dot: D) -> usize {
    let words = dot.isa().i32();
    let (mut sums, weights) = (black_box([words.splat(1); SUMS]), black_box(words.splat(1)));
    for _ in 0..STEPS {
        // Each sum is also the next one's input, so that no product can be computed ahead.
        for sum in &mut sums {
            *sum = dot.dot(*sum, *sum, weights);
        }
    }
    black_box(sums);
    STEPS * SUMS * 4 * lanes::<D>()
}

impl Processor {
    /// Multiplies bytes in its registers, and does nothing else. Returns how many.
    pub fn at_peak(self) -> usize {
        dispatch!(self, |dot| at_peak(dot))
    }
}
