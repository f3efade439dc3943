//! All that a run needs to go on, in one file that is replaced in one step.

use std::{fs, io, path::Path};

use gestus_vision::{
    files,
    network::{Stage, Storage, Weights},
};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Recipe,
    optimiser::{Optimiser, to_parameters, to_weights},
};

/// What a run is, and how far it has come.
#[derive(Serialize, Deserialize)]
pub struct History {
    pub stage: Stage,
    pub recipe: Recipe,
    pub base_checksum: String,
    /// Of the weights before the first step.
    pub start_checksum: String,
    /// The loss's terms at each step done.
    pub losses: Vec<Vec<f32>>,
}

impl History {
    /// Whether `self`, a new run, can go on from `earlier`. Only the length and the interval of
    /// checkpoints may differ.
    fn continues(&self, earlier: &Self) -> bool {
        let mut recipe = earlier.recipe.clone();
        recipe.schedule.steps = self.recipe.schedule.steps.max(earlier.losses.len());
        recipe.schedule.checkpoint_every = self.recipe.schedule.checkpoint_every;
        (self.stage, &self.recipe, &self.base_checksum, &self.start_checksum)
            == (earlier.stage, &recipe, &earlier.base_checksum, &earlier.start_checksum)
    }
}

pub fn save(path: &Path, history: &History, optimiser: &Optimiser) -> Result<(), Error> {
    let mut weights = to_weights(&optimiser.parameters);
    weights.0.extend(to_weights(&optimiser.moments).0);
    Ok(files::write(path, &weights.encode(Storage::Single, history))?)
}

/// Takes up the checkpoint at `path`, if there is one.
pub fn resume(path: &Path, history: &mut History, optimiser: &mut Optimiser) -> Result<(), Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(gestus_vision::Error::file("read", path))?,
    };
    let unusable =
        |problem: String| Error::input(path, format!("{problem}; choose another --out folder"));
    let earlier: History = Weights::decode_note(&bytes).map_err(unusable)?;
    if !history.continues(&earlier) {
        return Err(unusable(
            "it belongs to a run with another recipe or other weights to start from".into(),
        ));
    }
    let tensors = to_parameters(&Weights::decode(&bytes).map_err(unusable)?);
    (optimiser.parameters, optimiser.moments) =
        tensors.into_iter().partition(|(name, _)| optimiser.parameters.contains_key(name));
    history.losses = earlier.losses;
    Ok(())
}
