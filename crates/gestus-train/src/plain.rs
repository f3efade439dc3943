//! A run that its recipe tells all about, as the embedding's and the style network's are.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use burn::tensor::Device;
use gestus_vision::network::Weights;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Error, Step,
    autodiff::Parameters,
    checkpoint::{self, Note},
    optimiser::Optimiser,
    plot::Chart,
    recipe::Schedule,
    steps::Course,
};

pub trait PlainRecipe: Clone + PartialEq + Serialize + DeserializeOwned {
    /// Its checkpoint and its plot are called after this.
    const NAME: &str;
    const TERMS: &[&str];

    fn schedule(&self) -> &Schedule;

    /// With that schedule, and with whatever else of `later` may change when a run goes on.
    fn continued(&self, schedule: Schedule, later: &Self) -> Self;
}

#[derive(Serialize, Deserialize)]
struct History<R> {
    recipe: R,
    losses: Vec<Vec<f32>>,
}

impl<R: PlainRecipe> Note for History<R> {
    fn continues(&self, earlier: &Self) -> bool {
        let schedule =
            earlier.recipe.schedule().continued(self.recipe.schedule(), earlier.losses.len());
        self.recipe == earlier.recipe.continued(schedule, &self.recipe)
    }
}

/// Trains from `first`, or from the checkpoint in `out`. `learn` gives a step's terms and their
/// gradients, and `write` stores the weights and names their file.
pub fn train<R: PlainRecipe>(
    recipe: &R,
    (first, device): (&Weights, &Device),
    out: &Path,
    learn: impl Fn(&Parameters, usize) -> Result<(Vec<f32>, Parameters), Error>,
    write: impl Fn(Weights) -> Result<PathBuf, Error>,
    on_step: impl FnMut(&Step) -> ControlFlow<()>,
) -> Result<PathBuf, Error> {
    let file = out.join(format!("{}-checkpoint.safetensors", R::NAME));
    let mut optimiser = Optimiser::new(first, None, device);
    let mut history = History { recipe: recipe.clone(), losses: Vec::new() };
    if let Some(earlier) = checkpoint::resume(&file, &history, &mut optimiser, device)? {
        history.losses = earlier.losses;
    }
    let learn = |history: &mut History<R>, optimiser: &Optimiser, step| {
        learn(&optimiser.parameters, step).inspect(|(loss, _)| history.losses.push(loss.clone()))
    };
    let save = |history: &History<R>, optimiser: &Optimiser| {
        let weights = optimiser.storable_weights(history.losses.len())?;
        checkpoint::save(&file, history, optimiser)?;
        let path = write(weights)?;
        Chart::of_losses(R::TERMS, &history.losses)
            .write(&out.join(format!("{}-loss", R::NAME)))?;
        Ok(path)
    };
    let course =
        Course { schedule: recipe.schedule(), terms: R::TERMS, done: history.losses.len() };
    course.run(history, optimiser, learn, save, on_step)
}
