//! One picture, and what there is to learn in it.

use std::{path::PathBuf, sync::OnceLock};

use gestus_pose::Rect;
use gestus_vision::{Detection, Detector, Picture};
use rand::seq::IndexedRandom;

use crate::{Error, random::Random, task::Task};

/// A detection from this score is an unlabelled figure.
const FIGURE_SCORE: f32 = 0.5;

/// The faintest detection that is worth learning as background.
const FAINT_SCORE: f32 = 0.03;

/// Beside labelled figures, a detection above this score is more often one that the labels
/// skipped than a mistake.
const SKIPPED_SCORE: f32 = 0.35;

/// Background overlaps no labelled figure by more.
const MAX_OVERLAP: f32 = 0.25;

/// Background is at least this share of its picture's length, since labels often skip small figures.
const MIN_LENGTH: f32 = 0.25;

pub enum Subject<L> {
    /// In pixels of the picture.
    Given(L),
    /// A figure that the detector finds.
    Detected,
    /// Something that the detector mistakes for a figure, in a picture with these figures.
    Mistaken(Vec<Rect>),
}

pub struct Example<L> {
    pub path: PathBuf,
    /// The same picture in other styles.
    pub stylised: Vec<PathBuf>,
    subject: Subject<L>,
    /// Filled at the first draw, so that a run pays only for the pictures that it reaches.
    detections: OnceLock<Vec<Detection>>,
}

fn is_mistake(found: &Detection, figures: &[Rect], bounds: Rect) -> bool {
    found.bbox.length() >= MIN_LENGTH * bounds.length()
        && figures.iter().all(|bbox| bbox.iou(&found.bbox) <= MAX_OVERLAP)
        && (figures.is_empty() || found.score <= SKIPPED_SCORE)
}

impl<L: Clone> Example<L> {
    pub fn new(path: PathBuf, stylised: Vec<PathBuf>, subject: Subject<L>) -> Self {
        Self { path, stylised, subject, detections: OnceLock::new() }
    }

    pub fn needs_detector(&self) -> bool {
        !matches!(self.subject, Subject::Given(_))
    }

    pub fn has_figure<T: Task<Labels = L>>(&self) -> bool {
        matches!(&self.subject, Subject::Given(labels) if T::has_figure(labels))
    }

    /// The labels of one draw; `None` if the detector finds nothing suitable.
    pub fn labels<T: Task<Labels = L>>(
        &self,
        picture: &Picture,
        detector: Option<&Detector>,
        random: &mut Random,
    ) -> Result<Option<L>, Error> {
        let mut choose = |suits: &dyn Fn(&Detection) -> bool| {
            if let (None, Some(detector)) = (self.detections.get(), detector) {
                let found = detector.detect(picture, FAINT_SCORE)?;
                self.detections.get_or_init(|| found);
            }
            let found: Vec<_> =
                self.detections.get().into_iter().flatten().filter(|found| suits(found)).collect();
            let chosen = found.choose_weighted(random, |found| found.score);
            Ok::<_, Error>(chosen.ok().map(|found| found.bbox))
        };
        Ok(match &self.subject {
            Subject::Given(labels) => Some(labels.clone()),
            Subject::Detected => choose(&|found| found.score >= FIGURE_SCORE)?.map(T::unlabelled),
            Subject::Mistaken(figures) => {
                choose(&|found| is_mistake(found, figures, picture.bounds()))?.map(T::background)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_large_and_is_neither_a_labelled_figure_nor_a_likely_unlabelled_one() {
        let (bounds, figure) = (Rect::of_size(400, 300), Rect::new(0.0, 0.0, 100.0, 200.0));
        let found = |x, height, score| Detection { bbox: Rect::new(x, 0.0, 90.0, height), score };
        let cases = [
            (found(200.0, 200.0, 0.2), &[figure][..], true),
            (found(200.0, 200.0, 0.8), &[], true),
            (found(200.0, 200.0, 0.8), &[figure], false),
            (found(20.0, 200.0, 0.2), &[figure], false),
            (found(200.0, 90.0, 0.2), &[], false),
        ];
        for (found, figures, expected) in cases {
            assert_eq!(is_mistake(&found, figures, bounds), expected, "{found:?}");
        }
    }
}
