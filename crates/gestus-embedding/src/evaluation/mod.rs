//! How well retrieval and classification do.

pub mod cameras;
pub mod classes;
pub mod labels;

use crate::{Candidate, Query};

/// The places of the `count` best of the allowed candidates, best first.
fn ranking(
    query: &Query,
    candidates: &[Candidate],
    count: usize,
    allowed: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let scored = candidates.iter().enumerate().filter(|&(at, _)| allowed(at));
    let mut scored: Vec<(u32, usize)> = scored
        .filter_map(|(at, other)| Some((query.compare(other)?.distance.to_bits(), at)))
        .collect();
    if count < scored.len() {
        scored.select_nth_unstable(count);
        scored.truncate(count);
    }
    scored.sort_unstable();
    scored.into_iter().map(|(_, at)| at).collect()
}

fn mean(numbers: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = numbers.len().max(1);
    numbers.sum::<f32>() / count as f32
}
