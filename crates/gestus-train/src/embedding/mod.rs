//! Training the embedding of poses, from motion capture and made-up bodies.

mod examples;
mod loss;
mod recipe;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use burn::tensor::Tensor;
use examples::Examples;
use gestus_embedding::network::{DIMENSIONS, Trained};
use gestus_pose::Part;
use gestus_vision::{
    Models, files,
    network::{Layer, Matrix, Weights},
    view::Grid,
    workers,
};
pub use recipe::{Bodies, Figures, Loss, Recipe, Views};
use serde::{Deserialize, Serialize};

use crate::{
    Device, Error, Step,
    autodiff::{Frozen, Parameters, Pass},
    checkpoint::{self, Note},
    optimiser::{self, Optimiser},
    plot::Chart,
    random::{self, Purpose},
    start,
    steps::Course,
    tensors::matrix,
};

/// Negatives are sought within a group of so many pairs, and each group can have its own core.
const GROUP: usize = 256;

/// The parts that the groups take in turn.
const PARTS: [Part; 8] = [
    Part::Whole,
    Part::Upper,
    Part::Whole,
    Part::Lower,
    Part::Whole,
    Part::Upper,
    Part::Whole,
    Part::Whole,
];

/// A run that trains the embedding.
pub struct Run {
    pub recipe: Recipe,
    /// The folder from which the recipe's paths start.
    pub data: PathBuf,
    /// The folder for the weights, the checkpoint and the losses. A checkpoint there is resumed.
    pub out: PathBuf,
    pub device: Device,
}

#[derive(Serialize, Deserialize)]
struct History {
    recipe: Recipe,
    losses: Vec<Vec<f32>>,
}

impl Note for History {
    fn continues(&self, earlier: &Self) -> bool {
        let schedule =
            earlier.recipe.schedule.continued(&self.recipe.schedule, earlier.losses.len());
        self.recipe == Recipe { schedule, blend: self.recipe.blend, ..earlier.recipe.clone() }
    }
}

impl Run {
    /// Trains to the last step, or until `on_step` breaks, and returns the file of the weights.
    /// The result depends neither on the number of cores nor on where the run was interrupted.
    pub fn train(&self, on_step: impl FnMut(&Step) -> ControlFlow<()>) -> Result<PathBuf, Error> {
        let (recipe, schedule) = (&self.recipe, &self.recipe.schedule);
        recipe.check().map_err(|problem| Error::input(Path::new("the recipe"), problem))?;
        let examples = Examples::load(recipe, &self.data)?;
        let (device, no_base) = (self.device.open()?, Weights::default());
        let mut optimiser = Optimiser::new(&self.first_weights(), None, &device);
        let mut history = History { recipe: recipe.clone(), losses: Vec::new() };
        if let Some(earlier) =
            checkpoint::resume(&self.checkpoint(), &history, &mut optimiser, &device)?
        {
            history.losses = earlier.losses;
        }
        let frozen = Frozen::on(self.device, device, Vec::new(), &no_base);
        let learn = |history: &mut History, optimiser: &Optimiser, step| {
            let (loss, gradients) = self.batch(&examples, &frozen, &optimiser.parameters, step);
            history.losses.push(loss.clone());
            Ok((loss, gradients))
        };
        let course = Course { schedule, terms: &Loss::TERMS, done: history.losses.len() };
        course.run(
            history,
            optimiser,
            learn,
            |history, optimiser| self.save(history, optimiser),
            on_step,
        )
    }

    fn checkpoint(&self) -> PathBuf {
        self.out.join("embedding-checkpoint.safetensors")
    }

    fn first_weights(&self) -> Weights {
        let shape = self.recipe.network;
        let layers = shape.layers().into_iter().chain(loss::training_layers(shape));
        let mut weights =
            start::random(layers.flat_map(|layer| layer.parameters()), self.recipe.seed);
        // Narrow Gaussians, or their noise would drown the means.
        weights
            .0
            .entry("head.output.bias".into())
            .and_modify(|bias| bias.values[DIMENSIONS..][..DIMENSIONS].fill(-2.0));
        weights.0.insert(loss::LINK.into(), Matrix { columns: 2, values: vec![1.0, 5.0] });
        weights
    }

    /// A step's weighted terms and their gradients, as means over its groups.
    fn batch(
        &self,
        examples: &Examples,
        frozen: &Frozen,
        parameters: &Parameters,
        step: usize,
    ) -> (Vec<f32>, Parameters) {
        let Recipe { seed, network, schedule, loss, .. } = &self.recipe;
        let groups: Vec<usize> = (0..schedule.batch.div_ceil(GROUP)).collect();
        let lessons = workers::map(&groups, |&index| {
            let mut random = random::stream(*seed, Purpose::Augment, step as u64, index as u64);
            let part = PARTS[(step * groups.len() + index) % PARTS.len()];
            let group = examples.group(part, schedule.batch / groups.len(), &mut random);
            let mut pass =
                Pass::new(frozen, parameters, Grid { rows: group.views.len(), columns: 1 });
            let terms = loss::terms(&mut pass, *network, &group, &frozen.device)
                .into_iter()
                .zip(loss.weights());
            let terms = Tensor::cat(
                terms.map(|(term, weight)| term * (weight / groups.len() as f32)).collect(),
                0,
            );
            (matrix(terms.clone().detach().unsqueeze()).values, pass.gradients(terms))
        });
        optimiser::sum(lessons)
    }

    fn save(&self, history: &History, optimiser: &Optimiser) -> Result<PathBuf, Error> {
        let Recipe { network: shape, blend, .. } = self.recipe;
        let mut weights = optimiser.storable_weights(history.losses.len())?;
        let link = loss::link(&weights[loss::LINK]);
        let kept: Vec<_> =
            shape.layers().iter().flat_map(Layer::parameters).map(|(name, _)| name).collect();
        weights.0.retain(|name, _| kept.contains(name));
        checkpoint::save(&self.checkpoint(), history, optimiser)?;
        let path = self.out.join(Models::EMBEDDING);
        files::write(&path, &Trained { shape, weights, link, blend }.encode())?;
        Chart::of_losses(&Loss::TERMS, &history.losses).write(&self.out.join("embedding-loss"))?;
        Ok(path)
    }
}
