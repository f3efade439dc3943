//! Pr-VIPE's loss, with the terms that make it learn in minutes.

use std::f32::consts::{LN_2, PI};

use burn::tensor::{
    Device, Int, Tensor, TensorData,
    activation::{log_softmax, sigmoid},
};
use gestus_embedding::{
    Link,
    body::{JOINTS, POINTS, SAME_POSE},
    input::INPUTS,
    network::{DIMENSIONS, OUTPUTS, Shape},
};
use gestus_pose::{JointSet, Part};
use gestus_vision::network::{Layer, Matrix, Ops};

use super::examples::{Example, Group};
use crate::{
    autodiff::Pass,
    tensors::{constant, matrix},
};

/// The logarithm of the link's slope, and its offset.
pub const LINK: &str = "link.bias";

/// The layers that only training has: from a mean to each part's body, and from features to each
/// point's depth.
const BODY: &str = "head.output.body";
const DEPTH: &str = "head.output.depth";

/// So many of the nearest negatives are checked for being the same pose after all.
const CHECKED: usize = 2;

/// Added to squared distances, so that their roots have a gradient at 0.
const SOFTENING: f32 = 1.0;

/// Added to the distance of two views that do not count as negatives.
const EXCLUDED: f32 = 1e4;

pub fn training_layers(shape: Shape) -> [Layer; 2] {
    [
        Layer { name: BODY.into(), inputs: DIMENSIONS, outputs: Part::ALL.len() * 3 * POINTS },
        Layer { name: DEPTH.into(), inputs: shape.width, outputs: POINTS },
    ]
}

pub fn link(parameter: &Matrix) -> Link {
    Link { slope: parameter.values[0].exp(), offset: parameter.values[1] }
}

/// A Gaussian per row.
#[derive(Clone)]
pub struct Gaussians {
    pub mean: Tensor<2>,
    pub variance: Tensor<2>,
}

impl Gaussians {
    fn map(&self, change: impl Fn(Tensor<2>) -> Tensor<2>) -> Self {
        Self { mean: change(self.mean.clone()), variance: change(self.variance.clone()) }
    }

    /// Per row, minus the logarithm of `Embedding::match_probability`.
    pub fn mismatch(&self, other: &Self, slope: &Tensor<2>, offset: &Tensor<2>) -> Tensor<2> {
        let gap = (self.mean.clone() - other.mean.clone()).square();
        let variance = self.variance.clone() + other.variance.clone();
        let squared = (gap.clone() + variance.clone()).sum_dim(1) + 1e-9;
        let spread = (variance.clone() * (variance / 2.0 + gap)).sum_dim(1) / squared.clone();
        let logit = offset.clone() - slope.clone() * (squared - spread.clone()).sqrt();
        let logit = logit / (spread * slope.clone().square() * (PI / 8.0) + 1.0).sqrt();
        -(sigmoid(logit) * 0.9 + 0.05).log()
    }

    /// From each row's mean to each of `other`'s. The variances stay out of it, because a softmax
    /// over these would make them all alike.
    fn distances(&self, other: &Self) -> Tensor<2> {
        let size = |rows: &Self| rows.mean.clone().square().sum_dim(1);
        let products = (self.mean.clone() * -2.0).matmul(other.mean.clone().transpose());
        (products + size(self) + (size(other) + SOFTENING).transpose()).sqrt()
    }
}

/// For each first view its semi-hard negative among the second views, and what to add to the
/// distances so that the same pose is no negative.
fn mine(group: &Group, distances: &Matrix) -> (Vec<i32>, Matrix) {
    let pairs = group.bodies.len();
    let mut excluded = Matrix::zeros([pairs, pairs]);
    let mut negatives = Vec::new();
    for (anchor, (row, excluded)) in distances.rows().zip(excluded.rows_mut()).enumerate() {
        let is_same = |other: usize| {
            let [own, others] = [anchor, pairs + other].map(|view| group.views[view].shown);
            let shared: JointSet = own.iter().filter(|&joint| others.has(joint)).collect();
            shared.iter().count() < 3
                || group.bodies[anchor].distance(&group.bodies[other], shared) < SAME_POSE
        };
        let nearest_beyond = |beyond: f32| {
            let others = (0..pairs).filter(|&other| other != anchor && row[other] > beyond);
            others.min_by(|&a, &b| row[a].total_cmp(&row[b]))
        };
        let nearest_first = |beyond| {
            std::iter::successors(nearest_beyond(beyond), move |&at| nearest_beyond(row[at]))
        };
        for other in nearest_first(0.0).take(CHECKED).filter(|&other| is_same(other)) {
            excluded[other] = EXCLUDED;
        }
        let semi_hard = nearest_first(row[anchor]).take(8).find(|&other| !is_same(other));
        negatives.push(semi_hard.unwrap_or((anchor + pairs / 2) % pairs) as i32);
    }
    (negatives, excluded)
}

/// The mean weighted cross-entropy over all rows; a row without a class adds nothing.
fn cross_entropy(
    logits: Tensor<2>,
    classes: impl Iterator<Item = Option<(usize, f32)>>,
    device: &Device,
) -> Tensor<1> {
    let mut targets = Matrix::zeros(logits.dims());
    for (row, class) in targets.rows_mut().zip(classes) {
        class.inspect(|&(class, weight)| row[class] = -weight);
    }
    (log_softmax(logits, 1) * constant(targets, device)).sum_dim(1).mean()
}

/// The terms of `Loss::TERMS`, not yet weighted.
pub fn terms(pass: &mut Pass, shape: Shape, group: &Group, device: &Device) -> [Tensor<1>; 8] {
    let (pairs, views) = (group.bodies.len(), group.views.len());
    let examples: Vec<&Example> =
        group.views.iter().map(|view| &view.example).chain(&group.figures).collect();
    let table = |columns, values: Vec<f32>| constant(Matrix { columns, values }, device);
    let inputs = table(INPUTS, examples.iter().flat_map(|example| example.input).collect());
    let features = shape.features(pass, inputs);
    let outputs = shape.head(pass, features.clone()).split_with_sizes(OUTPUTS.into(), 1);
    let [mean, deviation, stance, arms, upright] =
        outputs.try_into().expect("there are five outputs");
    let of_views = |rows: Tensor<2>| rows.narrow(0, 0, views);
    let deviation = deviation.clone().clamp_min(0.0) + deviation.clamp_max(0.0).exp();
    let all = Gaussians { mean, variance: deviation.square() }.map(of_views);
    let [first, second] = [0, pairs].map(|start| all.map(|rows| rows.narrow(0, start, pairs)));

    let link = |at| pass.parameters[LINK].clone().narrow(0, at, 1);
    let (slope, offset) = (link(0).exp(), link(1));
    let distances = first.distances(&second);
    let (negatives, excluded) = mine(group, &matrix(distances.clone().detach()));
    let negatives =
        Tensor::<1, Int>::from_data(TensorData::new(negatives, [pairs]), &distances.device());
    let negative =
        first.mismatch(&second.map(|rows| rows.select(0, negatives.clone())), &slope, &offset);
    let positive = first.mismatch(&second, &slope, &offset);
    let triplet = (positive.clone() - negative + LN_2).clamp_min(0.0);
    let prior =
        (all.mean.clone().square() + all.variance.clone() - (all.variance + 1e-12).log() - 1.0)
            .sum_dim(1)
            / 2.0;
    let contrast = cross_entropy(
        (distances + constant(excluded, device)) * -slope,
        (0..pairs).map(|own| Some((own, 1.0))),
        device,
    );

    // The likelihood of the gap between the two views, which teaches the deviations alone. It is
    // Student's, with three degrees of freedom, since some views are simply wrong.
    let variance = first.variance + second.variance + 1e-6;
    let gap = (first.mean - second.mean).detach().square() / variance.clone();
    let spread = (gap / 3.0 + 1.0).log() * 4.0 + variance.log();

    // Only the part's own points are asked for.
    let in_part = JOINTS.map(|joint| f32::from(group.part.has(joint)));
    let error = |guess: Tensor<2>, truth: Vec<f32>| {
        let columns = guess.dims()[1];
        let mask = (0..columns).map(|column| in_part[column * POINTS / columns]).collect();
        ((guess - table(columns, truth)).abs() * table(columns, mask)).mean()
    };
    let [body_layer, depth_layer] = training_layers(shape);
    let squared: Vec<f32> =
        group.bodies.iter().flat_map(|body| body.squared().0).flat_map(|p| p.to_array()).collect();
    let bodies = pass.linear(all.mean, BODY, body_layer.outputs);
    let body =
        error(bodies.narrow(1, group.part as usize * 3 * POINTS, 3 * POINTS), squared.repeat(2));
    let depths = group.views.iter().flat_map(|view| view.body.0.map(|point| point.z)).collect();
    let depth = error(of_views(pass.linear(features, DEPTH, depth_layer.outputs)), depths);

    let uprights: Vec<f32> =
        group.bodies.iter().map(|body| body.neck().normalize_or_zero().y).collect();
    let uprights = table(1, uprights.repeat(2));
    let has_arms = group.part != Part::Lower;
    let kinds = cross_entropy(stance, examples.iter().map(|example| example.stance), device)
        + cross_entropy(
            arms,
            examples.iter().map(|example| example.arms.filter(|_| has_arms)),
            device,
        )
        + (of_views(upright) - uprights).abs().mean();
    [triplet.mean(), positive.mean(), prior.mean(), contrast, spread.mean(), body, depth, kinds]
}

#[cfg(test)]
mod tests {
    use gestus_embedding::Embedding;

    use super::*;

    #[test]
    fn training_and_search_agree_on_the_match_probability() {
        let row =
            |values: Vec<f32>| constant(Matrix { columns: values.len(), values }, &Device::flex());
        let [a, b] = [1.0, 1.02].map(|pitch: f32| {
            let outputs: Vec<f32> =
                (0..47_u8).map(|at| (pitch * f32::from(at)).sin() - 1.5).collect();
            Embedding::from_outputs(&outputs)
        });
        let [first, second] = [a, b].map(|one| Gaussians {
            mean: row(one.mean.into()),
            variance: row(one.deviation.into()).square(),
        });
        let trained = matrix(first.mismatch(&second, &row(vec![3.0]), &row(vec![5.0]))).values[0];
        let searched = a.match_probability(&b, Link { slope: 3.0, offset: 5.0 });
        assert!(
            (0.1..0.9).contains(&searched) && (trained + searched.ln()).abs() < 1e-5,
            "{trained} {searched}"
        );
    }
}
