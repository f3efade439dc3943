//! PaCMAP: a place in the plane for each vector, near its neighbours and with the large shapes kept.

mod forces;
mod pairs;

use std::{array, io};

use forces::{NEIGHBOUR_REACH, Pairs, Scratch};
use rayon::prelude::*;

use crate::{DIMENSIONS, Vector};

pub type Place = [f32; 2];

/// The steps of the optimisation.
pub const STEPS: usize = 450;

/// The weights of the neighbour and the mid-near pairs: first the large shapes, last the detail.
fn weights(step: usize) -> [f32; 2] {
    match step {
        ..100 => [2.0, 1000.0 - 997.0 * step as f32 / 100.0],
        100..200 => [3.0, 3.0],
        _ => [1.0, 0.0],
    }
}

/// The first two principal components, with the numbers' whole range as a hundredth of a unit.
fn first_places(vectors: &[Vector]) -> Vec<Place> {
    type Exact = [f64; DIMENSIONS];
    let dot = |a: &Exact, b: &Exact| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let sample = || vectors.iter().step_by(vectors.len().div_ceil(50_000));
    let mean: Exact = array::from_fn(|at| {
        sample().map(|v| f64::from(v[at])).sum::<f64>() / sample().len() as f64
    });
    let centred =
        |vector: &Vector| -> Exact { array::from_fn(|at| f64::from(vector[at]) - mean[at]) };
    let mut covariance = [[0.0; DIMENSIONS]; DIMENSIONS];
    for vector in sample().map(centred) {
        for (row, factor) in covariance.iter_mut().zip(vector) {
            *row = array::from_fn(|at| row[at] + factor * vector[at]);
        }
    }
    let axes = [(); 2].map(|()| {
        let mut axis: Exact = array::from_fn(|at| (at as f64 + 1.0).sin());
        let mut variance = 0.0;
        for _ in 0..300 {
            let next = covariance.map(|row| dot(&row, &axis));
            variance = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
            axis = next.map(|number| number / variance);
        }
        covariance = array::from_fn(|row| {
            array::from_fn(|at| covariance[row][at] - variance * axis[row] * axis[at])
        });
        axis
    });
    let (low, high) =
        sample().flatten().fold((f32::MAX, f32::MIN), |(low, high), &n| (low.min(n), high.max(n)));
    let scale = 0.01 / f64::from(high - low).max(1e-12);
    vectors
        .par_iter()
        .map(|vector| axes.map(|axis| (scale * dot(&axis, &centred(vector))) as f32))
        .collect()
}

/// The place of each vector. `on_step` is told how many of the [`STEPS`] are done.
pub fn project(vectors: &[Vector], mut on_step: impl FnMut(usize)) -> io::Result<Vec<Place>> {
    if vectors.len() < 2 {
        return Ok(vec![[0.0; 2]; vectors.len()]);
    }
    let pairs = Pairs::new(vectors.len(), pairs::neighbours(vectors)?, pairs::mid_near(vectors));
    let mut places = first_places(vectors);
    let [mut gradients, mut means, mut squares] =
        [(); 3].map(|()| vec![[0.0_f32; 2]; vectors.len()]);
    let mut scratch = Scratch::default();
    for step in 0..STEPS {
        pairs.gradient(&places, weights(step), &mut scratch, &mut gradients);
        // Adam, at a rate of 1.
        let rate =
            (1.0 - 0.999_f32.powi(step as i32 + 1)).sqrt() / (1.0 - 0.9_f32.powi(step as i32 + 1));
        let numbers = places.as_flattened_mut().iter_mut().zip(gradients.as_flattened());
        let moments = means.as_flattened_mut().iter_mut().zip(squares.as_flattened_mut());
        for ((place, gradient), (mean, square)) in numbers.zip(moments) {
            *mean += 0.1 * (gradient - *mean);
            *square += 0.001 * (gradient * gradient - *square);
            *place -= rate * *mean / (square.sqrt() + 1e-7);
        }
        on_step(step + 1);
    }
    Ok(places)
}

/// The place of a new vector, from the distances and places of its nearest on the map, nearest
/// first. It settles among those that lie with the nearest, never between two groups.
pub fn place_among(neighbours: &[(f32, Place)]) -> Option<Place> {
    let settle = |own: Place, _| {
        let (mut sum, mut total) = ([0.0; 2], 0.0);
        for &(distance, [x, y]) in neighbours {
            let apart = (own[0] - x).powi(2) + (own[1] - y).powi(2);
            let weight = ((distance + 1e-3) * (NEIGHBOUR_REACH + 1.0 + apart)).powi(-2);
            (sum, total) = ([sum[0] + weight * x, sum[1] + weight * y], total + weight);
        }
        sum.map(|number| number / total)
    };
    Some((0..4).fold(neighbours.first()?.1, settle))
}
