//! Between rows of any length and vectors.

use rten_simd::{
    Isa, Simd,
    ops::{BitOps, NarrowSaturate, NumOps},
};

use crate::instructions::{Dot, Floats, Words};

/// The lanes of the widest vector.
pub const MOST_LANES: usize = 16;

#[inline(always)]
pub const fn lanes<D: Dot>() -> usize {
    size_of::<Floats<D>>() / size_of::<f32>()
}

/// Rows are worked on in groups of so many numbers, which fill the widest vector as bytes.
pub const GROUP: usize = 4 * MOST_LANES;

pub type Group = [f32; GROUP];

/// A row's groups, of which the last may be a copy in `spare` with zeros after it.
#[inline(always)]
pub fn groups<'a>(row: &'a [f32], spare: &'a mut Group) -> impl Iterator<Item = &'a Group> + Clone {
    let (whole, rest) = row.as_chunks();
    let last = (!rest.is_empty()).then(|| {
        spare[..rest.len()].copy_from_slice(rest);
        &*spare
    });
    (0..row.len().div_ceil(GROUP)).map_while(move |index| whole.get(index).or(last))
}

/// Stores the byte that `round` makes of each number. It is given a vector and its place.
#[inline(always)]
pub fn store_bytes<D: Dot>(
    dot: D,
    group: &Group,
    bytes: &mut [u8; GROUP],
    mut round: impl FnMut(Floats<D>, usize) -> Words<D>,
) {
    let (isa, lanes) = (dot.isa(), lanes::<D>());
    for start in (0..GROUP).step_by(4 * lanes) {
        let mut words = [isa.i32().zero(); 4];
        for (vector, word) in words.iter_mut().enumerate() {
            let at = start + vector * lanes;
            *word = round(isa.f32().load(&group[at..]), at);
        }
        let [a, b, c, d] = words;
        let (low, high) = (isa.i32().narrow_saturate(a, b), isa.i32().narrow_saturate(c, d));
        isa.u8().store(isa.i16().narrow_saturate(low, high), &mut bytes[start..]);
    }
}

/// The least and the largest number of each lane.
#[inline(always)]
pub fn extremes<D: Dot>(dot: D, group: &Group) -> [Floats<D>; 2] {
    let ops = dot.isa().f32();
    let [mut low, mut high] = [ops.load(group); 2];
    for values in group[lanes::<D>()..].chunks_exact(lanes::<D>()) {
        (low, high) = (ops.min(low, ops.load(values)), ops.max(high, ops.load(values)));
    }
    [low, high]
}

/// The largest lane, found by halves.
#[inline(always)]
pub fn largest<D: Dot>(dot: D, mut vector: Floats<D>) -> f32 {
    let ops = dot.isa().f32();
    for half in [8, 4, 2, 1] {
        if half < lanes::<D>() {
            let (all, mut upper) = (vector.to_array(), [0.0; MOST_LANES]);
            for lane in 0..lanes::<D>() {
                upper[lane] = all[lane ^ half];
            }
            vector = ops.max(vector, ops.load(&upper));
        }
    }
    vector.to_array()[0]
}
