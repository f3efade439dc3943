//! From a batch of draws to its loss and gradients.

use burn::tensor::Tensor;
use gestus_vision::{
    Detector, Picture,
    network::{Matrix, Network},
    workers,
};
use rand::{RngExt, seq::IndexedRandom};

use crate::{
    Error, Recipe,
    augment::Shot,
    autodiff::{Frozen, Parameters, Pass},
    data::Example,
    history::Record,
    optimiser::{Optimiser, accumulate},
    random::{Purpose, Random},
    recipe::Augment,
    sampler::Draw,
    stem::Stem,
    task::{Loss, Task, sets},
    teacher::FixedTeacher,
    tensors::{constant, matrix},
};

/// What some examples teach.
pub struct Lesson {
    pub record: Record,
    pub gradients: Parameters,
}

pub struct Learner<'a, T: Task> {
    pub recipe: &'a Recipe,
    /// Per set of the recipe.
    pub examples: Vec<Vec<Example<T::Labels>>>,
    pub network: &'a Network,
    pub stem: Stem<'a>,
    pub frozen: &'a Frozen<'a>,
    pub fixed_teacher: Option<FixedTeacher>,
    /// For the sets in which it picks the examples.
    pub detector: Option<Detector>,
}

impl<T: Task> Learner<'_, T> {
    /// The names of the loss's terms. That of the unlabelled examples comes last.
    pub fn terms(&self) -> Vec<&'static str> {
        let unlabelled = self.recipe.has_unlabelled().then_some("unlabelled");
        let architecture = &self.network.architecture;
        let terms =
            architecture.transformer.map_or(T::terms(architecture), |_| sets::terms(T::STAGE));
        terms.iter().copied().chain(unlabelled).collect()
    }

    /// Each core takes whole examples; their gradients are summed in the batch's order.
    pub fn batch(&self, batch: &[Draw], optimiser: &Optimiser) -> Result<Lesson, Error> {
        let mut sum =
            Lesson { record: Record::empty(self.terms().len()), gradients: Parameters::new() };
        workers::for_each(
            batch,
            |draw| self.example(draw, optimiser),
            |_, lesson| {
                let Some(lesson) = lesson? else { return Ok(()) };
                sum.record += lesson.record;
                accumulate(&mut sum.gradients, lesson.gradients);
                Ok::<(), Error>(())
            },
        )?;
        Ok(sum)
    }

    /// An example's share of its batch's lesson; `None` if its picture offers nothing.
    fn example(&self, draw: &Draw, optimiser: &Optimiser) -> Result<Option<Lesson>, Error> {
        let Recipe { seed, schedule, teacher, data, .. } = self.recipe;
        let (set, example) = (&data[draw.set], &self.examples[draw.set][draw.example]);
        let unlabelled = set.role().is_unlabelled();
        let (mut style, share) = (
            draw.random(*seed, Purpose::Stylise),
            set.stylised.as_ref().map_or(0.0, |stylised| stylised.share),
        );
        let path = example
            .stylised
            .choose(&mut style)
            .filter(|_| style.random_bool(share))
            .unwrap_or(&example.path);
        let picture = match Picture::open(path) {
            Ok(picture) => picture,
            Err(_) if unlabelled => return Ok(None),
            Err(cause) => return Err(Error::input(path, cause)),
        };
        let mut random = draw.random(*seed, Purpose::Augment);
        let Some(labels) = example.labels::<T>(&picture, self.detector.as_ref(), &mut random)?
        else {
            return Ok(None);
        };
        let (shot, labels) = match unlabelled {
            true => self.taught(&labels, &picture, optimiser, &mut random)?,
            false => {
                let (framing, augment) =
                    (self.network.architecture.framing(), &self.recipe.augment);
                let view = T::view(&labels, picture.bounds(), framing, augment, &mut random);
                (Shot::varied(view, augment, &mut random), labels)
            }
        };
        let features = match set.views.filter(|_| !unlabelled) {
            Some(_) => self.stem.run_cached(path, &picture, &shot)?,
            None => self.stem.run(&picture, &shot),
        };

        let mut pass = Pass::new(self.frozen, &optimiser.parameters, shot.view.grid);
        let outputs = self.rest(&mut pass, features);
        let labels = T::labels_in(&labels, &shot.view);
        let Loss { terms, tally } = match self.network.architecture.transformer {
            Some(_) => sets::loss(outputs, &T::targets(&labels, shot.view.frame())),
            None => T::loss(outputs, &labels, shot.view.grid),
        };
        let weight = match unlabelled {
            true => teacher.weight / self.recipe.unlabelled_batch() as f32,
            false => 1.0 / schedule.batch as f32,
        };
        let terms = Tensor::cat(terms, 0) * weight;
        let gradients = pass.gradients(terms.clone());

        let (terms, mut record) = (terms.into_data(), Record::empty(self.terms().len()));
        match record.loss.last_mut().filter(|_| unlabelled) {
            Some(last) => (*last, record.unlabelled) = (terms.iter::<f32>().sum(), tally),
            None => {
                record.loss.iter_mut().zip(terms.iter()).for_each(|(slot, term)| *slot = term);
                record.labelled = tally;
            }
        }
        Ok(Some(Lesson { record, gradients }))
    }

    /// The student's strong view of an unlabelled example, and the labels that the teacher reads
    /// from the weak one. They are in pixels of the picture, and so hold in any view.
    fn taught(
        &self,
        subject: &T::Labels,
        picture: &Picture,
        optimiser: &Optimiser,
        random: &mut Random,
    ) -> Result<(Shot, T::Labels), Error> {
        let (bounds, own) = (picture.bounds(), &self.network.architecture);
        let teachers = self.fixed_teacher.as_ref().map_or(own, |fixed| &fixed.architecture);
        let weak = T::view(subject, bounds, teachers.framing(), &Augment::default(), random);
        let outputs = match &self.fixed_teacher {
            Some(fixed) => fixed.outputs(picture, &weak),
            None => {
                let mut pass = Pass::fixed(self.frozen, &optimiser.averaged(), weak.grid);
                let features = self.stem.run(picture, &Shot::weak(weak));
                self.rest(&mut pass, features).into_iter().map(matrix).collect()
            }
        };
        let labels = match teachers.transformer {
            Some(_) => T::pseudo_set(subject, &outputs[0], weak, &self.recipe.teacher),
            None => T::pseudo_labels(subject, &outputs, weak, &self.recipe.teacher),
        };

        let upright = Augment { rotation: 0.0, ..self.recipe.augment };
        let strong =
            Shot::strong(T::view(&labels, bounds, own.framing(), &upright, random), random);
        Ok((if T::ERASES { strong.with_erasing(random) } else { strong }, labels))
    }

    fn rest(&self, pass: &mut Pass, features: Vec<Matrix>) -> Vec<Tensor<2>> {
        let features = features.into_iter().map(|matrix| constant(matrix, &self.frozen.device));
        self.network.rest(pass, features.collect())
    }
}
