//! Random numbers that depend on what they are for, and not on the order in which they are asked.

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

/// What a stream of random numbers decides.
#[derive(Clone, Copy)]
pub enum Purpose {
    Initialise,
    Split,
    ChooseSet,
    Shuffle,
    Augment,
    Stylise,
}

pub type Random = Xoshiro256PlusPlus;

/// The stream for one purpose and one pair of numbers.
pub fn stream(seed: u64, purpose: Purpose, first: u64, second: u64) -> Random {
    let mix = |mut random: Random, word: u64| Random::seed_from_u64(random.next_u64() ^ word);
    [purpose as u64, first, second].into_iter().fold(Random::seed_from_u64(seed), mix)
}
