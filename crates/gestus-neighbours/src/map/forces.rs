//! The gradient of PaCMAP's loss. With `q` one more than a pair's squared distance on the map, a
//! neighbour pair costs `q / (10 + q)`, a mid-near pair `q / (10000 + q)` and a far one `1 / (1 + q)`.

use std::array;

use multiversion::multiversion;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use rayon::prelude::*;

use super::{Place, pairs::Partners};

const FAR: usize = 20;

pub const NEIGHBOUR_REACH: f32 = 10.0;
const MID_NEAR_REACH: f32 = 10_000.0;

/// The points that one core takes at a time.
const CHUNK: usize = 2048;

/// All pairs of a map.
///
/// The far pairs are not listed. The points stand in a ring in random order, and each is paired
/// with those that are some fixed random steps ahead, so their forces are sums along arrays.
pub struct Pairs {
    pub neighbours: Partners,
    pub mid_near: Partners,
    ring: Vec<u32>,
    steps: Vec<usize>,
}

/// The gradient at `own` of the pairs that pull, before their weight.
#[inline(always)]
fn pull(own: Place, partners: &[u32], places: &[Place], reach: f32) -> Place {
    let mut sums = [[0.0; 8]; 2];
    for partners in partners.chunks(8) {
        let others: [Place; 8] =
            array::from_fn(|lane| partners.get(lane).map_or(own, |&other| places[other as usize]));
        for lane in 0..8 {
            let [x, y] = [own[0] - others[lane][0], own[1] - others[lane][1]];
            let factor = 2.0 * reach / (reach + 1.0 + x * x + y * y).powi(2);
            sums[0][lane] += factor * x;
            sums[1][lane] += factor * y;
        }
    }
    sums.map(|lanes| lanes.iter().sum())
}

#[multiversion(targets("x86_64+avx2"))]
fn add_pulls(
    gradients: &mut [Place],
    first: usize,
    partners: &Partners,
    places: &[Place],
    reach: f32,
    weight: f32,
) {
    for (gradient, point) in gradients.iter_mut().zip(first..) {
        let [x, y] = pull(places[point], partners.of(point), places, reach);
        *gradient = [gradient[0] + weight * x, gradient[1] + weight * y];
    }
}

/// The far pairs' gradient for the ring's places from `first` on. Each axis goes round twice.
#[multiversion(targets("x86_64+avx2"))]
fn push(gradients: &mut [Place], first: usize, steps: &[usize], xs: &[f32], ys: &[f32]) {
    let count = gradients.len().min(CHUNK);
    let (mut sum_x, mut sum_y) = ([0.0; CHUNK], [0.0; CHUNK]);
    let (own_x, own_y) = (&xs[first..][..count], &ys[first..][..count]);
    for &step in steps {
        let (other_x, other_y) = (&xs[first + step..][..count], &ys[first + step..][..count]);
        for at in 0..count {
            let [x, y] = [own_x[at] - other_x[at], own_y[at] - other_y[at]];
            let factor = -2.0 / (2.0 + x * x + y * y).powi(2);
            sum_x[at] += factor * x;
            sum_y[at] += factor * y;
        }
    }
    gradients
        .iter_mut()
        .zip(sum_x.into_iter().zip(sum_y))
        .for_each(|(gradient, (x, y))| *gradient = [x, y]);
}

/// Room that [`Pairs::gradient`] uses again at each step.
#[derive(Default)]
pub struct Scratch {
    axes: [Vec<f32>; 2],
    along_ring: Vec<Place>,
}

impl Pairs {
    /// For two points or more.
    pub fn new(points: usize, neighbours: Partners, mid_near: Partners) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut ring: Vec<u32> = (0..points as u32).collect();
        ring.shuffle(&mut random);
        let ahead = (0..FAR.min(points / 2)).map(|_| random.random_range(1..points));
        let steps = ahead.flat_map(|step| [step, points - step]).collect();
        Self { neighbours, mid_near, ring, steps }
    }

    /// `weights` are those of the neighbour and of the mid-near pairs; the far ones have 1.
    pub fn gradient(
        &self,
        places: &[Place],
        weights: [f32; 2],
        scratch: &mut Scratch,
        gradients: &mut [Place],
    ) {
        let Scratch { axes, along_ring } = scratch;
        axes.par_iter_mut().enumerate().for_each(|(axis, values)| {
            values.clear();
            values.extend(self.ring.iter().map(|&point| places[point as usize][axis]));
            values.extend_from_within(..);
        });
        along_ring.resize(places.len(), [0.0; 2]);
        let chunks = along_ring.par_chunks_mut(CHUNK).enumerate();
        chunks.for_each(|(at, chunk)| push(chunk, at * CHUNK, &self.steps, &axes[0], &axes[1]));
        self.ring
            .iter()
            .zip(along_ring)
            .for_each(|(&point, gradient)| gradients[point as usize] = *gradient);

        let kinds = [(&self.neighbours, NEIGHBOUR_REACH), (&self.mid_near, MID_NEAR_REACH)];
        gradients.par_chunks_mut(CHUNK).enumerate().for_each(|(at, chunk)| {
            for ((partners, reach), weight) in
                kinds.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0)
            {
                add_pulls(chunk, at * CHUNK, partners, places, reach, weight);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_that_of_the_loss() {
        let (points, mut random) = (CHUNK + 37, Xoshiro256PlusPlus::seed_from_u64(1));
        let places: Vec<Place> =
            (0..points).map(|_| [(); 2].map(|()| random.random_range(-4.0..4.0))).collect();
        let [near, mid] = [10, 5].map(|each| {
            (0..points * each).map(|_| random.random_range(0..points as u32)).collect::<Vec<_>>()
        });
        let pairs = Pairs::new(points, Partners::new(&near, 10), Partners::new(&mid, 5));
        let loss = |places: &[[f64; 2]]| {
            let q = |a: usize, b: u32| {
                (0..2).map(|axis| (places[a][axis] - places[b as usize][axis]).powi(2)).sum::<f64>()
                    + 1.0
            };
            let pulled = |choices: &[u32], each: usize, reach: f64| -> f64 {
                choices
                    .iter()
                    .enumerate()
                    .map(|(at, &other)| q(at / each, other))
                    .map(|q| q / (reach + q))
                    .sum()
            };
            let far = pairs
                .steps
                .iter()
                .step_by(2)
                .flat_map(|step| (0..points).map(move |at| (at, (at + step) % points)));
            let pushed: f64 =
                far.map(|(a, b)| 1.0 / (1.0 + q(pairs.ring[a] as usize, pairs.ring[b]))).sum();
            2.0 * pulled(&near, 10, 10.0) + 500.0 * pulled(&mid, 5, 10_000.0) + pushed
        };
        let mut gradients = vec![[0.0; 2]; points];
        pairs.gradient(&places, [2.0, 500.0], &mut Scratch::default(), &mut gradients);
        for (point, axis) in [(0, 0), (5, 1), (CHUNK, 1), (points - 1, 0)] {
            let moved = |by: f64| {
                let mut places: Vec<[f64; 2]> =
                    places.iter().map(|place| place.map(f64::from)).collect();
                places[point][axis] += by;
                loss(&places)
            };
            let slope = (moved(1e-4) - moved(-1e-4)) / 2e-4;
            assert!((f64::from(gradients[point][axis]) - slope).abs() < 1e-3, "{point}: {slope}");
        }
    }
}
