//! What differs between training the two stages: labels, views and losses.

pub mod detector;
pub mod keypoints;

use burn::tensor::{Tensor, activation::log_sigmoid};
use gestus_pose::{
    Rect,
    coco::{Annotation, Dataset},
};
use gestus_vision::{
    network::Stage,
    view::{Grid, View},
};

use crate::{Recipe, random::Random, recipe::DataSet};

/// One stage's way from annotations to a loss.
pub trait Task: Sized {
    const STAGE: Stage;

    /// The names of the loss's terms, in the order of [`Self::loss`].
    const TERMS: &[&str];

    /// One example's labels, in pixels of its picture or of a view.
    type Labels: Send + Sync;

    fn for_set(set: &DataSet, dataset: &Dataset) -> Self;

    /// The examples in one picture. An error completes the sentence "image 7 ...".
    fn examples(
        &self,
        annotations: &[&Annotation],
        bounds: &Rect,
    ) -> Result<Vec<Self::Labels>, String>;

    fn has_figure(labels: &Self::Labels) -> bool;

    /// A random view of an example.
    fn view(labels: &Self::Labels, bounds: Rect, recipe: &Recipe, random: &mut Random) -> View;

    /// The labels in pixels of a view.
    fn labels_in(labels: &Self::Labels, view: &View) -> Self::Labels;

    /// The weighted terms, whose sum is minimised.
    fn loss(outputs: Vec<Tensor<2>>, labels: &Self::Labels, grid: Grid) -> Vec<Tensor<1>>;
}

/// The cross-entropy of each logit against its target probability.
fn binary_cross_entropy(logits: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
    -log_sigmoid(-logits.clone()) - logits * targets
}
