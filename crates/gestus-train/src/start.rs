//! The weights before the first step.

use std::{fs, path::Path};

use gestus_vision::{
    Trained,
    base::Base,
    network::{Matrix, Network, Stage, Weights},
};

use crate::{
    Error, augment,
    random::{self, Purpose},
};

/// A new detector gives every patch this logit: figures are rare.
const FIRST_SCORE: f32 = -4.0;

/// The base's own weights or adapters that change nothing yet, and a random head.
pub fn fresh(network: &Network, base: &Weights, seed: u64) -> Weights {
    let mut weights = random(network.parameters(base), seed);
    for (name, matrix) in &mut weights.0 {
        match base.0.get(name) {
            Some(pretrained) => matrix.clone_from(pretrained),
            None if name.ends_with("norm.weight") => matrix.values.fill(1.0),
            // Queries that start alike would take long to part ways.
            None if name == "queries.weight" => {
                let gain = (3.0 * matrix.columns as f32).sqrt();
                matrix.values.iter_mut().for_each(|value| *value *= gain);
            }
            None => {}
        }
    }
    if network.stage == Stage::Detector {
        weights.0.entry("head.output.bias".into()).and_modify(|bias| bias.values[0] = FIRST_SCORE);
    }
    weights
}

/// Matrices of these names and shapes: weights and the adapters' first halves random, the rest 0.
pub fn random(parameters: impl IntoIterator<Item = (String, [usize; 2])>, seed: u64) -> Weights {
    let mut weights = Weights::default();
    for (index, (name, shape)) in parameters.into_iter().enumerate() {
        let mut matrix = Matrix::zeros(shape);
        if name.ends_with(".weight") || name.ends_with(".down") {
            let limit = (matrix.columns as f32).sqrt().recip();
            let mut random = random::stream(seed, Purpose::Initialise, index as u64, 0);
            matrix.values.fill_with(|| augment::spread(limit, &mut random));
        }
        weights.0.insert(name, matrix);
    }
    weights
}

pub fn read(path: &Path, stage: Stage, base: &Base) -> Result<Trained, Error> {
    let bytes = fs::read(path).map_err(gestus_vision::Error::file("read", path))?;
    Trained::decode(&bytes, stage, base).map_err(|problem| Error::input(path, problem))
}

/// Replaces each matrix of `fresh` that an earlier run has too, so a network can grow or shrink.
pub fn inherit(fresh: &mut Weights, earlier: Weights) -> Result<(), String> {
    for (name, matrix) in earlier.0 {
        match fresh.0.get_mut(&name) {
            Some(new) if new.shape() == matrix.shape() => *new = matrix,
            Some(_) => {
                return Err(format!(
                    "its {name} has another size; the recipe needs its width, rank and number of taps"
                ));
            }
            None => {}
        }
    }
    Ok(())
}
