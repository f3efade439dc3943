//! The training loop: the same for both stages, with a teacher or without, on any device.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use gestus_vision::{
    Detector, Models, Trained,
    base::{Base, BaseSource},
    files,
    network::{Architecture, Network, Stage, Storage, Weights},
};

use crate::{
    Device, Error, Recipe, Step,
    autodiff::Frozen,
    checkpoint, data,
    history::History,
    learner::{Learner, Lesson},
    optimiser::Optimiser,
    plot::Chart,
    recipe::first_broken,
    sampler::Sampler,
    start,
    stem::Stem,
    steps::Course,
    task::{Task, detector::Detecting, keypoints::Posing},
    teacher::FixedTeacher,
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

/// What a run works with, besides its recipe.
#[derive(Clone, Default)]
pub struct Means {
    pub device: Device,
    /// Trained weights to distil. Without them, the teacher is a running mean of the student.
    pub teacher: Option<PathBuf>,
    /// Their detector picks the keypoint network's examples in pictures without boxes.
    pub models: Models,
}

impl Run {
    /// [`Self::train_with`] on the processor, with the shipped detector.
    pub fn train(&self, on_step: impl FnMut(&Step) -> ControlFlow<()>) -> Result<PathBuf, Error> {
        let models = Models { base: self.base.clone(), ..Models::default() };
        self.train_with(&Means { models, ..Means::default() }, on_step)
    }

    /// Trains to the last step, or until `on_step` breaks, and returns the file of the weights.
    /// The result depends neither on the number of cores nor on where the run was interrupted.
    pub fn train_with(
        &self,
        means: &Means,
        on_step: impl FnMut(&Step) -> ControlFlow<()>,
    ) -> Result<PathBuf, Error> {
        let checked = self.recipe.check().and_then(|()| self.recipe.check_for(self.stage, means));
        checked.map_err(|problem| Error::input(Path::new("the recipe"), problem))?;
        match self.stage {
            Stage::Detector => self.train_for::<Detecting>(means, on_step),
            Stage::Keypoints => self.train_for::<Posing>(means, on_step),
        }?;
        Ok(self.out.join(self.stage.file_name()))
    }

    /// The file or folder of this run whose name has this ending.
    pub(crate) fn file(&self, ending: &str) -> PathBuf {
        self.out.join(format!("{}-{ending}", self.stage.name()))
    }

    /// Where the run keeps all that it needs to go on.
    pub fn checkpoint(&self) -> PathBuf {
        self.file("checkpoint.safetensors")
    }

    fn train_for<T: Task>(
        &self,
        means: &Means,
        on_step: impl FnMut(&Step) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (recipe, schedule) = (&self.recipe, &self.recipe.schedule);
        let device = means.device.open()?;
        let split_seed = recipe.split_seed.unwrap_or(recipe.seed);
        let sets = recipe.data.iter().map(|set| data::load::<T>(set, &self.data, split_seed));
        let (examples, held_out): (Vec<_>, Vec<_>) = sets.collect::<Result<_, _>>()?;
        let base = self.base.load_named(recipe.network.base)?;
        let network = Network::new(self.stage, recipe.network.clone(), &base)
            .map_err(|problem| Error::input(Path::new("the recipe's [network]"), problem))?;
        let first = self.first_weights(&network, &base)?;
        let teacher =
            means.teacher.as_ref().map(|path| FixedTeacher::read(path, self.stage, &base));
        let fixed_teacher = teacher.transpose()?;
        let predicts_sets = |architecture: &Architecture| architecture.transformer.is_some();
        let problem = first_broken([
            (
                !first.0.is_empty() || schedule.steps == 0,
                "it trains nothing; give [network] a rank",
            ),
            (
                fixed_teacher.as_ref().is_none_or(|teacher| {
                    predicts_sets(&teacher.architecture) == predicts_sets(&recipe.network)
                }),
                "a transformer can only teach a transformer, and be taught by one",
            ),
        ]);
        problem.map_err(|problem| Error::input(Path::new("the recipe"), problem))?;

        let averages = recipe.has_unlabelled() && fixed_teacher.is_none();
        let mut optimiser =
            Optimiser::new(&first, averages.then_some(recipe.teacher.memory), &device);
        let mut history = History {
            stage: self.stage,
            recipe: recipe.clone(),
            base_checksum: base.checksum.clone(),
            start_checksum: files::checksum(&first.encode(Storage::Single, &())),
            teacher_checksum: fixed_teacher.as_ref().map(|teacher| teacher.checksum.clone()),
            losses: Vec::new(),
            tallies: Vec::new(),
        };
        if let Some(earlier) =
            checkpoint::resume(&self.checkpoint(), &history, &mut optimiser, &device)?
        {
            (history.losses, history.tallies) = (earlier.losses, earlier.tallies);
        }
        for (set, number) in held_out.iter().zip(1..).filter(|(set, _)| !set.images.is_empty()) {
            files::write_with(&self.file(&format!("held-out-{number}.json")), |file| {
                Ok(serde_json::to_writer(file, set)?)
            })?;
        }

        let frozen = Frozen::on(means.device, device, network.trained_layers(), &base.weights);
        let detects = examples.iter().flatten().any(data::Example::needs_detector);
        let learner = Learner::<T> {
            recipe,
            examples,
            network: &network,
            stem: Stem::new(&network, &base, &frozen, self.file("features")),
            frozen: &frozen,
            fixed_teacher,
            detector: detects.then(|| Detector::load(&means.models)).transpose()?,
        };
        let terms = learner.terms();
        let has_figures = |set: &Vec<_>| set.iter().map(data::Example::has_figure::<T>).collect();
        let sampler = Sampler::new(recipe, learner.examples.iter().map(has_figures).collect());
        let course = Course { schedule, terms: &terms, done: history.losses.len() };
        let mut batches = sampler.skip(course.done);
        let learn = |history: &mut History, optimiser: &Optimiser, _| {
            let Lesson { record, gradients } =
                learner.batch(&batches.next().unwrap_or_default(), optimiser)?;
            history.push(record.clone());
            Ok((record.loss, gradients))
        };
        let save = |history: &History, optimiser: &Optimiser| {
            self.save(&terms, history, optimiser, &network, &base)
        };
        course.run(history, optimiser, learn, save, on_step)
    }

    fn first_weights(&self, network: &Network, base: &Base) -> Result<Weights, Error> {
        let mut weights = start::fresh(network, &base.weights, self.recipe.seed);
        if let Some(path) = &self.start {
            start::inherit(&mut weights, start::read(path, self.stage, base)?.weights)
                .map_err(|problem| Error::input(path, problem))?;
        }
        Ok(weights)
    }

    fn save(
        &self,
        terms: &[&str],
        history: &History,
        optimiser: &Optimiser,
        network: &Network,
        base: &Base,
    ) -> Result<(), Error> {
        let weights = optimiser.storable_weights(history.losses.len())?;
        let trained = Trained { network: network.clone(), weights };
        checkpoint::save(&self.checkpoint(), history, optimiser)?;
        files::write(&self.out.join(self.stage.file_name()), &trained.encode(base))?;
        Chart::of_losses(terms, &history.losses).write(&self.file("loss"))?;
        if self.recipe.has_unlabelled() {
            Chart::of_tallies(&history.tallies).write(&self.file("pseudo-labels"))?;
        }
        Ok(())
    }
}
