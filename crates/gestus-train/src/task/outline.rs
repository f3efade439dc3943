//! Teaching the keypoint network to correct and rescore the box that it is shown.

use burn::tensor::{Tensor, activation::softmax};
use gestus_pose::Rect;
use gestus_vision::{
    keypoints::{CELL, FINENESS, outline::FIGURE},
    network::Matrix,
    view::Grid,
};

use super::{binary_cross_entropy, entropy, gaussian};
use crate::tensors::constant;

/// The standard deviation of an edge's Gaussian, in pixels of the view.
const SIGMA: f32 = 2.5;

const EDGE_WEIGHT: f32 = 0.125;
const FIGURE_WEIGHT: f32 = 0.4;

/// Keeps the logarithm of a chance finite.
const TINY: f32 = 1e-9;

/// The chance of an edge on each line of cells, as inference reads it. Edges 0 and 2 are upright.
fn lines(output: Tensor<2>, edge: usize, grid: Grid) -> Tensor<2> {
    let Grid { rows, columns } = grid;
    let logits = output.narrow(1, edge * FINENESS, FINENESS);
    let chances = softmax(logits.reshape([1, grid.cells() * FINENESS]), 1);
    match edge.is_multiple_of(2) {
        true => chances.reshape([rows, columns * FINENESS]).sum_dim(0),
        false => {
            chances.reshape([rows, columns, FINENESS]).sum_dim(1).reshape([1, rows * FINENESS])
        }
    }
}

/// `bbox` is the figure's box if that is known exactly, and `figure` the chance that there is one.
/// An edge beyond the view is asked for at the view's border.
pub fn loss(output: Tensor<2>, bbox: Option<Rect>, figure: f32, grid: Grid) -> Tensor<1> {
    let device = output.device();
    let row = |values: Vec<f32>| constant(Matrix { columns: values.len(), values }, &device);
    let logit = output.clone().narrow(1, FIGURE, 1).mean_dim(0);
    let figure = binary_cross_entropy(logit, row(vec![figure])).sum() * FIGURE_WEIGHT;
    let places = bbox.into_iter().flat_map(|bbox| [bbox.x, bbox.y, bbox.right(), bbox.bottom()]);
    places.enumerate().fold(figure, |sum, (edge, place)| {
        let found = lines(output.clone(), edge, grid);
        let count = found.dims()[1];
        let place = place.clamp(0.0, count as f32 * CELL);
        let wanted = gaussian((0..count).map(|line| (line as f32 + 0.5) * CELL - place), SIGMA);
        let least = entropy(&wanted);
        sum - (((found + TINY).log() * row(wanted)).sum() + least) * EDGE_WEIGHT
    })
}
