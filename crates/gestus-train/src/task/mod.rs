//! What differs between training the two stages: labels, views and losses.

pub mod detector;
pub mod keypoints;
mod outline;
pub mod sets;
#[cfg(test)]
mod tests;

use burn::tensor::{Tensor, activation::log_sigmoid};
use gestus_pose::{
    Rect,
    coco::{Annotation, Dataset},
};
use gestus_vision::{
    network::{Architecture, Matrix, Stage},
    view::{Framing, Grid, View},
};

use crate::{
    history::Tally,
    random::Random,
    recipe::{Augment, DataSet, Teacher},
};

pub struct Loss {
    /// Weighted, so that their sum is minimised.
    pub terms: Vec<Tensor<1>>,
    pub tally: Tally,
}

/// One stage's way from annotations to a loss.
pub trait Task: Sized {
    const STAGE: Stage;

    /// Whether parts of a strong view are painted over.
    const ERASES: bool;

    /// One example's labels, in pixels of its picture or of a view.
    type Labels: Clone + Send + Sync;

    /// The names of the loss's terms, in the order of [`Self::loss`].
    fn terms(architecture: &Architecture) -> &'static [&'static str];

    fn for_set(set: &DataSet, dataset: &Dataset) -> Self;

    /// The examples in one labelled picture. An error completes the sentence "image 7 ...".
    fn examples(
        &self,
        annotations: &[&Annotation],
        bounds: &Rect,
    ) -> Result<Vec<Self::Labels>, String>;

    /// A region of which nothing is known.
    fn unlabelled(region: Rect) -> Self::Labels;

    /// A region without a figure.
    fn background(region: Rect) -> Self::Labels;

    fn has_figure(labels: &Self::Labels) -> bool;

    /// A random view of an example.
    fn view(
        labels: &Self::Labels,
        bounds: Rect,
        framing: Framing,
        augment: &Augment,
        random: &mut Random,
    ) -> View;

    /// The positives that a teacher is sure of, from its outputs for a view of `subject`. They
    /// leave the negatives to the student (Springstein et al., equations 12 and 13).
    fn pseudo_labels(
        subject: &Self::Labels,
        outputs: &[Matrix],
        view: View,
        teacher: &Teacher,
    ) -> Self::Labels;

    /// The labels in pixels of a view.
    fn labels_in(labels: &Self::Labels, view: &View) -> Self::Labels;

    fn loss(outputs: Vec<Tensor<2>>, labels: &Self::Labels, grid: Grid) -> Loss;

    /// Like [`Self::pseudo_labels`], from the last layer of a transformer.
    fn pseudo_set(
        subject: &Self::Labels,
        output: &Matrix,
        view: View,
        teacher: &Teacher,
    ) -> Self::Labels;

    /// Labels in pixels of a view, as a transformer is to predict them.
    fn targets(labels: &Self::Labels, frame: Rect) -> sets::Targets;
}

/// The cross-entropy of each logit against its target probability.
fn binary_cross_entropy(logits: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
    -log_sigmoid(-logits.clone()) - logits * targets
}

/// The chances, summing to 1, of places at these distances from a Gaussian's centre.
fn gaussian(distances: impl Iterator<Item = f32>, sigma: f32) -> Vec<f32> {
    let heat = |distance: f32| (-(distance / sigma).powi(2) / 2.0).max(-30.0).exp();
    let heats: Vec<f32> = distances.map(heat).collect();
    let total: f32 = heats.iter().sum();
    heats.into_iter().map(|heat| heat / total).collect()
}

/// With this taken off a cross-entropy, a perfect answer costs nothing.
fn entropy(chances: &[f32]) -> f32 {
    chances.iter().filter(|&&chance| chance > 0.0).map(|chance| -chance * chance.ln()).sum()
}
