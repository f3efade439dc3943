//! Some of an index's rows, and scanning them.

use std::{
    array,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use multiversion::multiversion;
use rayon::prelude::*;

use super::{
    distance::distances,
    layout::Code,
    walk::{Best, Near, prefetch},
};
use crate::Vector;

/// The means that give an edge's direction are those of about so many rows.
const SAMPLE: usize = 20_000;

/// The most rows of an [`Edge`].
const EDGE: usize = 1 << 18;

/// So many searches scan all rows, since an edge takes as long as several scans, and a user who
/// tries filters keeps few of them.
const FIRST_SEARCHES: usize = 24;

/// So many rows are scanned at a time, and so many words of bits by one core.
const BLOCK: usize = 1024;
const CORE_WORDS: usize = 2048;

/// A code, with the factor on the distances from it.
pub(super) type Target = (Code, f32);

/// Some of an index's rows.
#[derive(Debug)]
pub struct Rows {
    words: Vec<u64>,
    pub(super) count: usize,
    edge: OnceLock<Edge>,
    searches: AtomicUsize,
}

/// The rows that lie furthest towards the rest of the index, in that order.
///
/// A walk fails where all rows lie to one side of the probe, as standing figures do for a kneeling
/// one. Then the nearest are on this edge, and the others are too far in its direction alone.
#[derive(Clone, Debug)]
struct Edge {
    /// A unit vector, from the rest towards the rows.
    direction: Vector,
    rows: Vec<u32>,
    codes: Vec<Code>,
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

/// The rows whose bits are set, where the first bit stands for row `first`.
fn set_rows(words: &[u64], first: usize) -> Vec<u32> {
    let mut rows = Vec::with_capacity(words.iter().map(|word| word.count_ones() as usize).sum());
    for (mut word, start) in words.iter().copied().zip((first as u32..).step_by(64)) {
        while word != 0 {
            rows.push(start + word.trailing_zeros());
            word &= word - 1;
        }
    }
    rows
}

fn gather(codes: &[Code], rows: &[u32]) -> Vec<Code> {
    let read = |(at, &row): (usize, &u32)| {
        rows.get(at + 24).inspect(|&&ahead| prefetch(&codes[ahead as usize]));
        codes[row as usize]
    };
    rows.iter().enumerate().map(read).collect()
}

#[multiversion(targets("x86_64+avx2"))]
fn offer(best: &mut Best, targets: &[Target], rows: &[u32], codes: &[Code]) {
    let mut nearest = [f32::MAX; BLOCK];
    for (target, factor) in targets {
        let mut squares = [0; BLOCK];
        distances(target, codes, &mut squares);
        for (nearest, square) in nearest.iter_mut().zip(&squares[..codes.len()]) {
            let square = *square as i32 as f32 * (factor * factor);
            *nearest = if square < *nearest { square } else { *nearest };
        }
    }
    let bound = best.bound.squared() as f32 + 1.0;
    for (&row, &square) in rows.iter().zip(&nearest).filter(|&(_, &square)| square < bound) {
        best.offer(Near::new(square as u32, row));
    }
}

impl Rows {
    pub(super) fn new(words: Vec<u64>) -> Self {
        let count = words.iter().map(|word| word.count_ones() as usize).sum();
        Self { words, count, edge: OnceLock::new(), searches: AtomicUsize::new(0) }
    }

    /// Counts a search, and says whether it is one of the first.
    pub(super) fn is_new(&self) -> bool {
        self.searches.fetch_add(1, Ordering::Relaxed) < FIRST_SEARCHES
    }

    pub(super) fn has(&self, row: u32) -> bool {
        self.words[row as usize / 64] >> (row % 64) & 1 == 1
    }

    fn edge(&self, codes: &[Code]) -> &Edge {
        if let Some(edge) = self.edge.get() {
            return edge;
        }
        let rows = set_rows(&self.words, 0);
        let (own, all) =
            (mean(codes, rows.iter().map(|&row| row as usize)), mean(codes, 0..codes.len()));
        let length = crate::squared_distance(&own, &all).sqrt().max(1e-6);
        let direction = array::from_fn(|at| (own[at] - all[at]) / length);
        let mut sorted: Vec<_> = rows
            .into_par_iter()
            .map(|row| (along(&direction, &codes[row as usize]), row))
            .collect();
        sorted.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let rows: Vec<u32> = sorted.iter().take(EDGE).map(|&(_, row)| row).collect();
        self.edge.get_or_init(|| Edge { direction, codes: gather(codes, &rows), rows })
    }

    /// The `count` rows nearest to any target, and perhaps some more.
    pub(super) fn scan(&self, codes: &[Code], targets: &[Target], count: usize) -> Vec<Near> {
        let scan = |(at, words): (usize, &[u64])| {
            let mut best = Best::new(count);
            for rows in set_rows(words, at * CORE_WORDS * 64).chunks(BLOCK) {
                offer(&mut best, targets, rows, &gather(codes, rows));
            }
            best.into_sorted()
        };
        self.words.par_chunks(CORE_WORDS).enumerate().flat_map_iter(scan).collect()
    }

    /// The same from the edge alone; `None` once it is clear that this will not settle it early.
    /// With `to_the_end`, an edge that has all the rows is never given up.
    pub(super) fn scan_edge(
        &self,
        codes: &[Code],
        targets: &[Target],
        count: usize,
        to_the_end: bool,
    ) -> Option<Vec<Near>> {
        let Edge { direction, rows, codes } = self.edge(codes);
        // No row from this one on is nearer, with a step to spare for rounding.
        let least = |code: &Code| {
            let gap = |(target, factor): &Target| {
                factor * (along(direction, code) - along(direction, target) - 1.0)
            };
            targets.iter().map(gap).fold(f32::MAX, f32::min).max(0.0).powi(2) as u32
        };
        let (mut best, is_whole) = (Best::new(count), rows.len() == self.count);
        let (at_last, trial) = (least(codes.last()?), rows.len() / BLOCK / 4);
        for (block, (rows, codes)) in rows.chunks(BLOCK).zip(codes.chunks(BLOCK)).enumerate() {
            let is_hopeless = at_last == 0 || (block > trial && at_last <= best.bound.squared());
            if least(&codes[0]) > best.bound.squared() {
                return Some(best.into_sorted());
            } else if is_hopeless && !(is_whole && to_the_end) {
                return None;
            }
            offer(&mut best, targets, rows, codes);
        }
        is_whole.then(|| best.into_sorted())
    }
}
