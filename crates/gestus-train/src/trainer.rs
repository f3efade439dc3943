//! The training loop, the same for both stages.

use std::{
    fs,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use burn::tensor::Tensor;
use gestus_vision::{
    Trained,
    base::{Base, BaseSource},
    files,
    network::{Architecture, Network, Stage, Storage, Weights},
    workers,
};

use crate::{
    Error, Recipe,
    augment::Shot,
    autodiff::{Frozen, Parameters, Pass},
    checkpoint::{self, History},
    data::{self, Example},
    optimiser::{self, Optimiser},
    plot,
    sampler::{Draw, Sampler},
    stem::Stem,
    task::{Task, detector::Detecting, keypoints::Posing},
    tensors::constant,
};

/// A training run.
pub struct Run {
    pub stage: Stage,
    pub recipe: Recipe,
    /// The folder from which the recipe's paths start.
    pub data: PathBuf,
    /// The folder for the weights, the checkpoint and the losses. A checkpoint there is resumed.
    pub out: PathBuf,
    /// Trained weights to start from, in place of new ones.
    pub start: Option<PathBuf>,
    pub base: BaseSource,
}

/// A finished step.
#[derive(Clone, Debug)]
pub struct Step {
    /// Counted from 1.
    pub number: usize,
    /// The terms of the batch's mean loss.
    pub loss: Vec<(&'static str, f32)>,
}

impl Run {
    /// Trains to the last step, or until `on_step` breaks, and returns the file of the weights.
    /// The result depends neither on the number of cores nor on where the run was interrupted.
    pub fn train(&self, on_step: impl FnMut(&Step) -> ControlFlow<()>) -> Result<PathBuf, Error> {
        self.recipe.check().map_err(|problem| Error::input(Path::new("the recipe"), problem))?;
        match self.stage {
            Stage::Detector => self.train_for::<Detecting>(on_step),
            Stage::Keypoints => self.train_for::<Posing>(on_step),
        }?;
        Ok(self.out.join(self.stage.file_name()))
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.out.join(format!("{}-{ending}", self.stage.name()))
    }

    fn train_for<T: Task>(
        &self,
        mut on_step: impl FnMut(&Step) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (recipe, schedule) = (&self.recipe, &self.recipe.schedule);
        let sets = recipe
            .data
            .iter()
            .map(|set| data::load::<T>(set, &self.data, recipe.seed))
            .collect::<Result<Vec<_>, _>>()?;
        let base = self.base.load()?;
        let network = Network::new(self.stage, recipe.network.clone(), base.backbone)
            .map_err(|problem| Error::input(Path::new("the recipe's [network]"), problem))?;

        let first = match &self.start {
            Some(path) => read_start(path, &network, &base)?,
            None => optimiser::first_weights(&network, &base.weights, recipe.seed),
        };
        let mut optimiser =
            Optimiser { parameters: optimiser::to_parameters(&first), moments: Parameters::new() };
        let mut history = History {
            stage: self.stage,
            recipe: recipe.clone(),
            base_checksum: base.checksum.clone(),
            start_checksum: files::checksum(&first.encode(Storage::Single, &())),
            losses: Vec::new(),
        };
        checkpoint::resume(&self.file("checkpoint.safetensors"), &mut history, &mut optimiser)?;
        for (set, number) in sets.iter().zip(1..).filter(|(set, _)| !set.held_out.images.is_empty())
        {
            files::write_with(&self.file(&format!("held-out-{number}.json")), |file| {
                Ok(serde_json::to_writer(file, &set.held_out)?)
            })?;
        }

        let learner = Learner::<T> {
            recipe,
            examples: sets.iter().map(|set| set.examples.as_slice()).collect(),
            stem: Stem::new(&network, &base, self.file("features"))?,
            frozen: Frozen::fused(network.trained_layers(), &base.weights),
            network: &network,
        };
        let has_figures = sets
            .iter()
            .map(|set| set.examples.iter().map(|example| T::has_figure(&example.labels)).collect());
        for (step, batch) in
            Sampler::new(recipe, has_figures.collect()).enumerate().skip(history.losses.len())
        {
            let Lesson { loss, gradients } = learner.batch(&batch, &optimiser.parameters)?;
            if !loss.iter().all(|term| term.is_finite()) {
                return Err(Error::Diverged(step + 1));
            }
            optimiser.step(&gradients, schedule, step);
            let done = Step {
                number: step + 1,
                loss: T::TERMS.iter().copied().zip(loss.iter().copied()).collect(),
            };
            history.losses.push(loss);
            if on_step(&done).is_break() {
                break;
            }
            if done.number.is_multiple_of(schedule.checkpoint_every) && done.number < schedule.steps
            {
                self.save(T::TERMS, &history, &optimiser, &network, &base)?;
            }
        }
        self.save(T::TERMS, &history, &optimiser, &network, &base)
    }

    fn save(
        &self,
        terms: &[&str],
        history: &History,
        optimiser: &Optimiser,
        network: &Network,
        base: &Base,
    ) -> Result<(), Error> {
        let trained = Trained {
            network: network.clone(),
            weights: optimiser::to_weights(&optimiser.parameters),
        };
        if !trained
            .weights
            .0
            .values()
            .flat_map(|matrix| &matrix.values)
            .all(|value| value.abs() < half::f16::MAX.to_f32())
        {
            return Err(Error::Diverged(history.losses.len()));
        }
        checkpoint::save(&self.file("checkpoint.safetensors"), history, optimiser)?;
        files::write(&self.out.join(self.stage.file_name()), &trained.encode(base))?;
        files::write(&self.file("loss.csv"), plot::table(terms, &history.losses).as_bytes())?;
        let picture_path = self.file("loss.svg");
        let picture = plot::picture(terms, &history.losses)
            .map_err(|cause| Error::input(&picture_path, cause))?;
        Ok(files::write(&picture_path, picture.as_bytes())?)
    }
}

/// The weights of an earlier run, whose network may differ from this one only in its patches.
fn read_start(path: &Path, network: &Network, base: &Base) -> Result<Weights, Error> {
    let bytes = fs::read(path).map_err(gestus_vision::Error::file("read", path))?;
    let earlier = Trained::decode(&bytes, network.stage, base)
        .map_err(|problem| Error::input(path, problem))?;
    let patches = network.architecture.patches;
    if (Architecture { patches, ..earlier.network.architecture }) != network.architecture {
        return Err(Error::input(path, "its network is not the recipe's; only patches may differ"));
    }
    Ok(earlier.weights)
}

/// The loss's terms and its gradients.
struct Lesson {
    loss: Vec<f32>,
    gradients: Parameters,
}

/// Turns draws into gradients.
struct Learner<'a, T: Task> {
    recipe: &'a Recipe,
    examples: Vec<&'a [Example<T::Labels>]>,
    network: &'a Network,
    stem: Stem,
    frozen: Frozen<'a>,
}

impl<T: Task> Learner<'_, T> {
    /// Each core takes whole examples; their gradients are summed in the batch's order.
    fn batch(&self, batch: &[Draw], parameters: &Parameters) -> Result<Lesson, Error> {
        let mut sum = Lesson { loss: vec![0.0; T::TERMS.len()], gradients: Parameters::new() };
        workers::for_each(
            batch,
            |draw| self.example(draw, parameters),
            |_, lesson| {
                let lesson = lesson?;
                sum.loss.iter_mut().zip(lesson.loss).for_each(|(sum, term)| *sum += term);
                for (name, gradient) in lesson.gradients {
                    let total = sum
                        .gradients
                        .remove(&name)
                        .into_iter()
                        .fold(gradient, |gradient, earlier| gradient + earlier);
                    sum.gradients.insert(name, total);
                }
                Ok::<(), Error>(())
            },
        )?;
        Ok(sum)
    }

    /// An example's share of its batch's lesson.
    fn example(&self, draw: &Draw, parameters: &Parameters) -> Result<Lesson, Error> {
        let Example { path, bounds, labels } = &self.examples[draw.set][draw.example];
        let mut random = draw.random(self.recipe.seed);
        let shot = Shot::new(
            T::view(labels, *bounds, self.recipe, &mut random),
            &self.recipe.augment,
            &mut random,
        );
        let features = match self.recipe.data[draw.set].views {
            Some(_) => self.stem.run_cached(path, &shot)?,
            None => self.stem.run(path, &shot)?,
        };

        let mut pass = Pass::new(&self.frozen, parameters, shot.view.grid);
        let outputs = self.network.rest(&mut pass, features.into_iter().map(constant).collect());
        let terms =
            Tensor::cat(T::loss(outputs, &T::labels_in(labels, &shot.view), shot.view.grid), 0)
                / self.recipe.schedule.batch as f32;
        Ok(Lesson {
            gradients: pass.gradients(terms.clone()),
            loss: terms.into_data().iter().collect(),
        })
    }
}
