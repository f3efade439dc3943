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

use crate::{
    Device, Error, Step,
    autodiff::{Frozen, Parameters, Pass},
    optimiser,
    plain::{self, PlainRecipe},
    random::{self, Purpose},
    recipe::Schedule,
    start,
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

impl PlainRecipe for Recipe {
    const NAME: &str = "embedding";
    const TERMS: &[&str] = &Loss::TERMS;

    fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    fn continued(&self, schedule: Schedule, later: &Self) -> Self {
        Self { schedule, blend: later.blend, ..self.clone() }
    }
}

impl Run {
    /// Trains to the last step, or until `on_step` breaks, and returns the file of the weights.
    /// The result depends neither on the number of cores nor on where the run was interrupted.
    pub fn train(&self, on_step: impl FnMut(&Step) -> ControlFlow<()>) -> Result<PathBuf, Error> {
        let recipe = &self.recipe;
        recipe.check().map_err(|problem| Error::input(Path::new("the recipe"), problem))?;
        let examples = Examples::load(recipe, &self.data)?;
        let (device, no_base) = (self.device.open()?, Weights::default());
        let frozen = Frozen::on(self.device, device, Vec::new(), &no_base);
        let learn =
            |parameters: &Parameters, step| Ok(self.batch(&examples, &frozen, parameters, step));
        let start = (&self.first_weights(), &frozen.device);
        plain::train(recipe, start, &self.out, learn, |weights| self.write(weights), on_step)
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

    fn write(&self, mut weights: Weights) -> Result<PathBuf, Error> {
        let Recipe { network: shape, blend, .. } = self.recipe;
        let link = loss::link(&weights[loss::LINK]);
        let kept: Vec<_> =
            shape.layers().iter().flat_map(Layer::parameters).map(|(name, _)| name).collect();
        weights.0.retain(|name, _| kept.contains(name));
        let path = self.out.join(Models::EMBEDDING);
        files::write(&path, &Trained { shape, weights, link, blend }.encode())?;
        Ok(path)
    }
}
