//! The right side of a product: weights of seven bits, in the order in which they are read.

use bytemuck::{Pod, Zeroable};
use rten_simd::{
    Isa, Simd,
    ops::{BitOps, FloatOps, IntOps, NumOps, ToFloat},
};
use serde::{Deserialize, Serialize};

use crate::{
    Band, Processor,
    instructions::{Dot, dispatch},
    quantised::LEAST_SCALE,
    vectors::{GROUP, Group, MOST_LANES, groups, lanes, largest, store_bytes},
};

/// The largest weight. With eight bits, AVX2 would saturate its 16-bit sums.
const LIMIT: f32 = 64.0;

/// Per output of a panel, the weights of four inputs as one word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [i32; MOST_LANES]);

/// A linear layer. Its layout is the same for all processors.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    /// Panel after panel of sixteen outputs.
    #[serde(with = "as_bytes")]
    pub(crate) lines: Vec<Line>,
    // One of each per output, with room for whole groups.
    pub(crate) scales: Vec<f32>,
    pub(crate) sums: Vec<f32>,
    pub(crate) bias: Vec<f32>,
}

impl Packed {
    /// `weight` has a row per output.
    pub fn new(weight: Band, bias: &[f32]) -> Self {
        let centre = vec![[0.0; GROUP]; weight.shape()[1].div_ceil(GROUP)];
        let mut packed = dispatch!(Processor::best(), |dot| Self::of_rows(dot, weight, &centre));
        packed.bias[..bias.len()].copy_from_slice(bias);
        packed
    }

    fn empty(inputs: usize, outputs: usize) -> Self {
        let room = outputs.next_multiple_of(GROUP);
        let lines = bytemuck::zeroed_vec(room / MOST_LANES * inputs.div_ceil(4));
        let [scales, sums, bias] = [0.0; 3].map(|zero| vec![zero; room]);
        Self { inputs, outputs, lines, scales, sums, bias }
    }

    /// The lines of a panel.
    #[inline(always)]
    pub(crate) fn depth(&self) -> usize {
        self.inputs.div_ceil(4)
    }

    /// A row per output, each less `centre`.
    #[inline(always)]
    pub(crate) fn of_rows<D: Dot>(dot: D, weight: Band, centre: &[Group]) -> Self {
        let (ops, words, [outputs, inputs]) = (dot.isa().f32(), dot.isa().i32(), weight.shape());
        let (mut packed, mut spare) = (Self::empty(inputs, outputs), [0.0; GROUP]);
        for output in 0..outputs {
            let mut extent = ops.zero();
            for (group, centre) in groups(weight.row(output), &mut spare).zip(centre) {
                for at in (0..GROUP).step_by(lanes::<D>()) {
                    let values = ops.sub(ops.load(&group[at..]), ops.load(&centre[at..]));
                    extent = ops.max(extent, ops.abs(values));
                }
            }
            packed.scales[output] = (largest(dot, extent) / LIMIT).max(LEAST_SCALE);
        }
        let (depth, mut bytes) = (packed.depth(), vec![[0; GROUP]; centre.len()]);
        for output in 0..outputs {
            let (row, factor) =
                (groups(weight.row(output), &mut spare), ops.splat(packed.scales[output].recip()));
            for ((group, centre), bytes) in row.zip(centre).zip(&mut bytes) {
                store_bytes(
                    dot,
                    group,
                    bytes,
                    #[inline(always)]
                    |values, at| {
                        let values = ops.mul(ops.sub(values, ops.load(&centre[at..])), factor);
                        words.and(ops.to_int_round(values), words.splat(255))
                    },
                );
            }
            let panel = &mut packed.lines[output / MOST_LANES * depth..][..depth];
            for (Line(line), word) in panel.iter_mut().zip(bytes.as_flattened().as_chunks().0) {
                line[output % MOST_LANES] = i32::from_le_bytes(*word);
            }
        }
        packed.summed(dot)
    }

    /// A column per output, for inputs that add up to 1: the middle of each becomes its bias.
    #[inline(always)]
    pub(crate) fn of_columns<D: Dot>(dot: D, weight: Band) -> Self {
        let (ops, words, [inputs, outputs]) = (dot.isa().f32(), dot.isa().i32(), weight.shape());
        let mut packed = Self::empty(inputs, outputs);
        let depth = packed.depth();
        for at in (0..outputs).step_by(lanes::<D>()) {
            let [mut low, mut high] = [ops.load_pad(&weight.row(0)[at..]).0; 2];
            for input in 1..inputs {
                let values = ops.load_pad(&weight.row(input)[at..]).0;
                (low, high) = (ops.min(low, values), ops.max(high, values));
            }
            let middle = ops.mul(ops.add(low, high), ops.splat(0.5));
            let extent = ops.max(ops.sub(high, middle), ops.sub(middle, low));
            let scale = ops.max(ops.div(extent, ops.splat(LIMIT)), ops.splat(LEAST_SCALE));
            ops.store(scale, &mut packed.scales[at..]);
            ops.store(middle, &mut packed.bias[at..]);

            let factor = ops.div(ops.one(), scale);
            let panel = &mut packed.lines[at / MOST_LANES * depth..][..depth];
            for (step, Line(line)) in panel.iter_mut().enumerate() {
                let mut word = words.zero();
                for offset in [3, 2, 1, 0] {
                    // Beyond the last input, any weight will do.
                    let row = weight.row((4 * step + offset).min(inputs - 1));
                    let values = ops.mul(ops.sub(ops.load_pad(&row[at..]).0, middle), factor);
                    let byte = words.and(ops.to_int_round(values), words.splat(255));
                    word = words.or(words.shift_left::<8>(word), byte);
                }
                words.store(word, &mut line[at % MOST_LANES..]);
            }
        }
        packed.summed(dot)
    }

    /// With the sum of each output's weights, which a row's zero is taken off by.
    #[inline(always)]
    fn summed<D: Dot>(mut self, dot: D) -> Self {
        let (words, depth) = (dot.isa().i32(), self.depth());
        let ones = dot.isa().u8().splat(D::OFFSET as u8 + 1).reinterpret_cast();
        for at in (0..self.outputs).step_by(lanes::<D>()) {
            let mut sums = words.zero();
            for Line(line) in &self.lines[at / MOST_LANES * depth..][..depth] {
                sums = dot.dot(sums, ones, words.load(&line[at % MOST_LANES..]));
            }
            dot.isa().f32().store(words.to_float(sums), &mut self.sums[at..]);
        }
        self
    }
}

mod as_bytes {
    use serde::{Deserializer, Serializer};

    use super::Line;

    pub fn serialize<S: Serializer>(lines: &[Line], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(lines))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<Line>, D::Error> {
        serde::Deserialize::deserialize(deserializer).map(bytemuck::pod_collect_to_vec::<u8, Line>)
    }
}
