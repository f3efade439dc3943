//! Some of an index's rows, and a way to scan only those of them that can be near.

use std::{array, ops::Range, sync::OnceLock};

use rayon::prelude::*;

use super::layout::Code;
use crate::Vector;

/// The means that give a line's direction are those of about so many rows.
const SAMPLE: usize = 20_000;

/// Some of an index's rows.
#[derive(Clone, Debug)]
pub struct Rows {
    pub(super) words: Vec<u64>,
    pub(super) count: usize,
    line: OnceLock<Line>,
}

/// The rows in order along the line on which they differ most from the whole index.
///
/// A walk fails where the rows all lie to one side of the probe, as standing figures do for a
/// kneeling one. Then most are too far along this line alone to be among the nearest.
#[derive(Clone, Debug)]
pub(super) struct Line {
    direction: Vector,
    sorted: Vec<(f32, u32)>,
}

fn along(direction: &Vector, code: &Code) -> f32 {
    direction.iter().zip(code).map(|(direction, &number)| direction * f32::from(number)).sum()
}

fn mean(codes: &[Code], rows: impl ExactSizeIterator<Item = usize>) -> Vector {
    let every = rows.len().div_ceil(SAMPLE).max(1);
    let sample = rows.step_by(every);
    let share = (sample.len() as f32).recip();
    sample.fold(Vector::default(), |mean, row| {
        array::from_fn(|at| mean[at] + share * f32::from(codes[row][at]))
    })
}

impl Rows {
    pub(super) fn new(words: Vec<u64>) -> Self {
        Self {
            count: words.iter().map(|word| word.count_ones() as usize).sum(),
            words,
            line: OnceLock::new(),
        }
    }

    pub(super) fn has(&self, row: u32) -> bool {
        self.words[row as usize / 64] >> (row % 64) & 1 == 1
    }

    pub(super) fn line(&self, codes: &[Code]) -> &Line {
        if let Some(line) = self.line.get() {
            return line;
        }
        let rows: Vec<u32> = (0..codes.len() as u32).filter(|&row| self.has(row)).collect();
        let (own, all) =
            (mean(codes, rows.iter().map(|&row| row as usize)), mean(codes, 0..codes.len()));
        let length = crate::squared_distance(&own, &all).sqrt().max(1e-6);
        let direction = array::from_fn(|at| (own[at] - all[at]) / length);
        let mut sorted: Vec<_> =
            rows.par_iter().map(|&row| (along(&direction, &codes[row as usize]), row)).collect();
        sorted.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.line.get_or_init(|| Line { direction, sorted })
    }

    /// Those in a stretch of the line.
    pub(super) fn within(&self, line: &Line, stretch: Range<usize>) -> Self {
        let mut words = vec![0; self.words.len()];
        line.sorted[stretch]
            .iter()
            .for_each(|&(_, row)| words[row as usize / 64] |= 1 << (row % 64));
        Self::new(words)
    }
}

impl Line {
    /// A stretch of so many rows around the probe, of which there are at least as many.
    pub fn around(&self, probe: &Code, rows: usize) -> Range<usize> {
        let place = self.reach(&[*probe], 0.0).start;
        let start = place.saturating_sub(rows / 2).min(self.sorted.len() - rows);
        start..start + rows
    }

    /// The stretch outside which no row is within `distance` of a probe.
    pub fn reach(&self, probes: &[Code], distance: f32) -> Range<usize> {
        let places = probes.iter().map(|probe| along(&self.direction, probe));
        let (low, high) =
            places.fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at), high.max(at)));
        // With a step to spare for rounding.
        let [start, end] = [low - distance - 1.0, high + distance + 1.0]
            .map(|edge| self.sorted.partition_point(|&(at, _)| at < edge));
        start..end
    }
}
