//! The losses of set prediction, for both stages: equations 1 to 7 of Springstein et al. with
//! labels, and 10 to 13 with a teacher's.

#[cfg(test)]
mod tests;

use burn::tensor::{
    Int, Tensor, TensorData,
    activation::{log_softmax, sigmoid},
};
use gestus_pose::{Point, Rect};
use gestus_vision::{
    network::{Matrix, Stage},
    sets::{self, Guess},
};

use super::{Loss, detector::giou_loss};
use crate::{
    history::Tally,
    tensors::{constant, matrix},
};

/// In the matching and in the loss; a class has the weight 1.
const L1_WEIGHT: f32 = 5.0;
const GIOU_WEIGHT: f32 = 2.0;

/// Of a query that is to say "nothing", in the classes' loss.
const NOTHING_WEIGHT: f32 = 0.1;

/// The logarithm of a chance that does not count.
const NEVER: f32 = -1e4;

/// What one view holds.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// 4 for boxes and 2 for points.
    pub coordinates: usize,
    /// Each one's class, and its place as in a [`Guess`].
    pub items: Vec<(usize, Vec<f32>)>,
    /// The classes that the labels are silent on. A query without an item may say one of them.
    pub unknown: Vec<usize>,
    /// A query without an item is a negative only if it gives "nothing" this chance: 0 for
    /// complete labels.
    pub background: f32,
}

pub fn terms(stage: Stage) -> &'static [&'static str] {
    &["class", "place", "overlap"][..if stage == Stage::Detector { 3 } else { 2 }]
}

fn giou(a: &[f32], b: &[f32]) -> f32 {
    let [a, b] =
        [a, b].map(|place| Rect::around(Point::new(place[0], place[1]), place[2], place[3]));
    let hull = a.including(Point::new(b.x, b.y)).including(Point::new(b.right(), b.bottom()));
    let union = a.area() + b.area() - a.intersection(&b).map_or(0.0, |shared| shared.area());
    a.iou(&b) + union / hull.area() - 1.0
}

/// Each item with its query (equations 1 to 5).
pub fn matched(guesses: &[Guess], targets: &Targets) -> Vec<(usize, usize)> {
    sets::assign(targets.items.len(), guesses.len(), |item, query| {
        let ((class, wanted), Guess { chances, place }) = (&targets.items[item], &guesses[query]);
        let distance: f32 = wanted.iter().zip(place).map(|(a, b)| (a - b).abs()).sum();
        let overlap = if targets.coordinates == 4 { giou(wanted, place) } else { 0.0 };
        L1_WEIGHT * distance - chances[*class] - GIOU_WEIGHT * overlap
    })
}

/// The distances from the origin to the left, top, right and bottom edge.
fn edges(places: Tensor<2>) -> Tensor<2> {
    let (centres, halves) = (places.clone().narrow(1, 0, 2), places.narrow(1, 2, 2) / 2.0);
    Tensor::cat(vec![halves.clone() - centres.clone(), halves + centres], 1)
}

/// As in DETR, the classes' loss is a weighted mean over the queries, and the others are means
/// over the items.
fn layer_loss(output: Tensor<2>, targets: &Targets) -> (Tensor<1>, Tally) {
    let (guesses, device) =
        (sets::guesses(&matrix(output.clone()), targets.coordinates), output.device());
    let (pairs, classes) = (matched(&guesses, targets), output.dims()[1] - targets.coordinates);

    let mut allowed = Matrix { columns: classes, values: vec![NEVER; guesses.len() * classes] };
    let (mut weights, mut tally) = (Vec::new(), Tally::default());
    for (query, (row, guess)) in allowed.rows_mut().zip(&guesses).enumerate() {
        let item =
            pairs.iter().find(|pair| pair.1 == query).map(|&(item, _)| targets.items[item].0);
        let is_negative = item.is_none() && guess.chances[classes - 1] >= targets.background;
        row[item.unwrap_or(classes - 1)] = 0.0;
        targets.unknown.iter().filter(|_| item.is_none()).for_each(|&class| row[class] = 0.0);
        weights.push(f32::from(item.is_some()) + NOTHING_WEIGHT * f32::from(is_negative));
        tally += Tally { positives: item.is_some().into(), negatives: is_negative.into() };
    }
    let logits = log_softmax(output.clone().narrow(1, 0, classes), 1) + constant(allowed, &device);
    let peak = logits.clone().detach().max_dim(1);
    let surprise = -((logits - peak.clone()).exp().sum_dim(1).log() + peak);
    let total = pairs.len() as f32 + NOTHING_WEIGHT * (guesses.len() - pairs.len()) as f32;
    let mut terms =
        vec![(surprise * constant(Matrix { columns: 1, values: weights }, &device)).sum() / total];

    // With no item, one that counts for nothing keeps the places' layers in the graph.
    let share = if pairs.is_empty() { 0.0 } else { (pairs.len() as f32).recip() };
    let mut queries: Vec<i32> = pairs.iter().map(|&(_, query)| query as i32).collect();
    let mut values: Vec<f32> =
        pairs.iter().flat_map(|&(item, _)| targets.items[item].1.clone()).collect();
    queries.resize(queries.len().max(1), 0);
    values.resize(queries.len() * targets.coordinates, 0.5);
    let queries =
        Tensor::<1, Int>::from_data(TensorData::new(queries.clone(), [queries.len()]), &device);
    let found = sigmoid(output.narrow(1, classes, targets.coordinates).select(0, queries));
    let wanted = constant(Matrix { columns: targets.coordinates, values }, &device);
    terms.push((found.clone() - wanted.clone()).abs().sum() * (L1_WEIGHT * share));
    if targets.coordinates == 4 {
        terms.push(giou_loss(edges(found), edges(wanted)).sum() * (GIOU_WEIGHT * share));
    }
    (Tensor::cat(terms, 0), tally)
}

/// The sum over the decoder's layers, each with its own matching. The tally is the last layer's.
pub fn loss(outputs: Vec<Tensor<2>>, targets: &Targets) -> Loss {
    let layers = outputs.into_iter().map(|output| layer_loss(output, targets));
    let (sum, tally) = layers
        .reduce(|(sum, tally), (more, _)| (sum + more, tally))
        .expect("a decoder has a layer");
    Loss { terms: sum.split(1, 0), tally }
}
