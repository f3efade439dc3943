//! The embedding with its shipped weights, on made-up bodies.

mod evaluation;
mod numbers;
mod postures;
mod queries;

use std::sync::LazyLock;

use gestus_embedding::{
    Embedder,
    body::{Body, Stance, Synthesis},
};
use proptest::test_runner::{Config, RngSeed};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

static EMBEDDER: LazyLock<Embedder> =
    LazyLock::new(|| Embedder::shipped().expect("the shipped weights load"));

fn bodies(seed: u64) -> impl Iterator<Item = Body> {
    let (synthesis, mut random) =
        (Synthesis::new(Vec::new()), Xoshiro256PlusPlus::seed_from_u64(seed));
    std::iter::repeat_with(move || synthesis.draw(1.0, &mut random))
}

fn body(seed: u64) -> Body {
    bodies(seed).next().expect("they never end")
}

fn bodies_that_are(stance: Stance) -> impl Iterator<Item = Body> {
    bodies(stance as u64).filter(move |body| Stance::of(body) == Some(stance))
}

fn seeded() -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
