//! The pairs of points that PaCMAP pulls together.

use std::io;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use crate::{Index, Search, Vector, squared_distance};

/// Per point, so many neighbours are chosen from so many of the nearest.
const NEIGHBOURS: usize = 10;
const NEAREST: usize = 60;

const MID_NEAR: usize = 5;

/// For each point, the points that it is paired with, whichever of the two chose the other.
pub struct Partners {
    starts: Vec<usize>,
    points: Vec<u32>,
}

impl Partners {
    /// From each point's `each` choices, one point after the other.
    pub fn new(choices: &[u32], each: usize) -> Self {
        let pairs = || {
            let own = choices.iter().enumerate().map(|(at, &other)| ((at / each) as u32, other));
            own.flat_map(|(point, other)| [(point, other), (other, point)])
        };
        let mut starts = vec![0; choices.len() / each + 1];
        pairs().for_each(|(point, _)| starts[point as usize] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut points = vec![0; 2 * choices.len()];
        for (point, other) in pairs() {
            starts[point as usize] -= 1;
            points[starts[point as usize]] = other;
        }
        Self { starts, points }
    }

    pub fn of(&self, point: usize) -> &[u32] {
        &self.points[self.starts[point]..self.starts[point + 1]]
    }
}

/// Of each point's nearest, those that are nearest against the two points' own neighbourhoods.
/// There are at least two points.
pub fn neighbours(vectors: &[Vector]) -> io::Result<Partners> {
    let (nearest, each) =
        (NEAREST.min(vectors.len() - 1), NEIGHBOURS.min(vectors.len().div_ceil(4)));
    let index = Index::new(&(0..vectors.len() as i64).collect::<Vec<_>>(), vectors)?;
    let mut candidates = vec![0; vectors.len() * nearest];
    let scale = |(point, candidates): (usize, &mut [u32])| {
        let found = index.search(&Search::new(&[(vectors[point], 1.0)], nearest + 1));
        let others =
            found.iter().map(|found| found.key as u32).filter(|&other| other as usize != point);
        candidates.iter_mut().zip(others).for_each(|(place, other)| *place = other);
        // The mean distance to the fourth, fifth and sixth.
        let reach = |rank: usize| {
            squared_distance(&vectors[point], &vectors[candidates[rank.min(nearest - 1)] as usize])
        };
        ((3..6).map(|rank| reach(rank).sqrt()).sum::<f32>() / 3.0).max(1e-10)
    };
    let scales: Vec<f32> = candidates.par_chunks_mut(nearest).enumerate().map(scale).collect();
    drop(index);
    let choose = |(point, candidates): (usize, &mut [u32])| {
        candidates.sort_by_cached_key(|&other| {
            (squared_distance(&vectors[point], &vectors[other as usize]) / scales[other as usize])
                .to_bits()
        });
    };
    candidates.par_chunks_mut(nearest).enumerate().for_each(choose);
    let choices: Vec<u32> =
        candidates.chunks(nearest).flat_map(|sorted| &sorted[..each]).copied().collect();
    drop(candidates);
    Ok(Partners::new(&choices, each))
}

/// Each is the second nearest of six points at random.
pub fn mid_near(vectors: &[Vector]) -> Partners {
    let mut choices = vec![0; vectors.len() * MID_NEAR];
    choices.par_chunks_mut(MID_NEAR).enumerate().for_each(|(point, choices)| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(point as u64);
        for choice in choices {
            let six =
                [(); 6].map(|()| (point + random.random_range(1..vectors.len())) % vectors.len());
            let mut six = six
                .map(|other| (squared_distance(&vectors[point], &vectors[other]).to_bits(), other));
            six.sort_unstable();
            *choice = six[1].1 as u32;
        }
    });
    Partners::new(&choices, MID_NEAR)
}
