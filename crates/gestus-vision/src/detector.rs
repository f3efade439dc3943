//! The first stage: from a picture to the boxes of its figures.
//!
//! Each patch proposes a score and its distances to the four edges of a figure's box. Proposals
//! that overlap are then averaged into one.

use gestus_pose::{Point, Rect};

use crate::{
    Error, Models, Picture,
    model::Loaded,
    network::{Matrix, Ops, Stage, backbone},
    view::{Grid, PATCH, View},
};

/// The pixels of the view that a distance of 1, an output of 0, stands for.
pub const DISTANCE_UNIT: f32 = 4.0 * PATCH as f32;

/// In fewer pixels than this, no pose can be read: neither in a picture's shorter side nor in a
/// box's longer one.
const MIN_SIDE: u32 = 24;

/// A picture more oblong than this gets no more oblong grid.
const MAX_ASPECT: f32 = 8.0;

/// A proposal that overlaps a better one by this much is the same figure.
const SAME_FIGURE: f32 = 0.5;

/// Proposals that overlap the best one by this much have a say in its box.
const VOTING_OVERLAP: f32 = 0.65;

/// A box inside a better one, or around it, is often a part of the same figure and sometimes a
/// child in arms. It loses this share of its score.
const NESTING_COST: f32 = 0.4;

/// Weaker proposals have no say.
const MIN_VOTE: f32 = 0.05;

/// The most figures in one picture, as in the COCO protocol.
const MAX_FIGURES: usize = 100;

/// A box that probably holds a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    pub bbox: Rect,
    /// From 0 to 1.
    pub score: f32,
}

/// One row per patch: the score's logit, then the logarithms of the distances to the left, top,
/// right and bottom edge.
pub(crate) fn head<O: Ops>(ops: &mut O, mut x: O::Tokens, width: usize) -> Vec<O::Tokens> {
    for dilation in [1, 2, 4] {
        let y = ops.norm(x.clone(), None);
        let y = ops.gelu(y);
        let y = ops.convolution(y, &format!("head.dilated{dilation}"), width, 1, dilation);
        x = ops.add(x, y);
    }
    let x = backbone::transformer_block(ops, x, "head.block", width, width / 32, false);
    let x = ops.norm(x, None);
    vec![ops.linear(x, "head.output", 5)]
}

/// The view of a region of a picture, on a grid of the region's shape.
pub fn view(region: &Rect, patches: usize, bounds: Rect) -> View {
    let aspect = (region.width / region.height).clamp(1.0 / MAX_ASPECT, MAX_ASPECT);
    View::framing(region, Grid::fitting(aspect, patches), bounds)
}

/// What each patch proposes, in pixels of the view.
pub fn proposals(output: &Matrix, grid: Grid) -> impl Iterator<Item = Detection> {
    grid.centres(PATCH as f32).zip(output.rows()).map(|(Point { x, y }, row)| {
        let distance = |edge: usize| row[1 + edge].exp() * DISTANCE_UNIT;
        let bbox =
            Rect::from_edges(x - distance(0), y - distance(1), x + distance(2), y + distance(3));
        Detection { bbox, score: sigmoid(row[0]) }
    })
}

pub(crate) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// The mean of the boxes that nearly agree with `best`, weighted by their scores.
fn vote(best: &Detection, sorted: &[Detection]) -> Rect {
    let voters = sorted.iter().take_while(|voter| voter.score >= MIN_VOTE.min(best.score));
    let (mut sum, mut total) = ([0.0; 4], 0.0);
    for voter in voters.filter(|voter| voter.bbox.iou(&best.bbox) > VOTING_OVERLAP) {
        let weight = voter.score.powi(2).max(f32::MIN_POSITIVE);
        sum.iter_mut()
            .zip(<[f32; 4]>::from(voter.bbox))
            .for_each(|(sum, value)| *sum += weight * value);
        total += weight;
    }
    sum.map(|sum| sum / total).into()
}

/// One detection per figure, best first. The threshold never changes one, only ends the list.
fn merge(mut proposals: Vec<Detection>, min_score: f32) -> Vec<Detection> {
    proposals.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut figures: Vec<Detection> = Vec::new();
    for best in proposals.iter().take_while(|proposal| proposal.score >= min_score) {
        if figures.iter().any(|figure| figure.bbox.iou(&best.bbox) > SAME_FIGURE) {
            continue;
        }
        let bbox = vote(best, &proposals);
        let nesting = |figure: &Detection| {
            Some(figure.bbox.intersection(&bbox)?.area() / figure.bbox.area().min(bbox.area()))
        };
        let nested = figures.iter().filter_map(nesting).fold(0.0, f32::max);
        figures
            .push(Detection { bbox, score: best.score * (1.0 - NESTING_COST * nested * nested) });
    }
    figures.retain(|figure| figure.score >= min_score);
    figures.sort_by(|a, b| b.score.total_cmp(&a.score));
    figures.truncate(MAX_FIGURES);
    figures
}

/// Finds the figures in pictures.
pub struct Detector(pub(crate) Loaded);

impl Detector {
    pub fn load(models: &Models) -> Result<Self, Error> {
        models.load(Stage::Detector).map(Self)
    }

    /// The boxes with at least this score, best first.
    pub fn detect(&self, picture: &Picture, min_score: f32) -> Result<Vec<Detection>, Error> {
        if picture.width().min(picture.height()) < MIN_SIDE {
            return Ok(Vec::new());
        }
        let bounds = picture.bounds();
        let view = view(&bounds, self.0.patches, bounds);
        let outputs = self.0.session.run(&view.render(picture), view.grid)?;
        let to_picture = view.from_picture.inverse();
        let in_picture = proposals(&outputs[0], view.grid).filter_map(|proposal| {
            let bbox = to_picture.apply_to_rect(&proposal.bbox).intersection(&bounds)?;
            (bbox.width.max(bbox.height) >= MIN_SIDE as f32)
                .then_some(Detection { bbox, ..proposal })
        });
        Ok(merge(in_picture.collect(), min_score))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, score: f32) -> Detection {
        Detection { bbox: Rect::new(x, 0.0, 100.0, 200.0), score }
    }

    #[test]
    fn overlapping_proposals_become_one_figure_whose_box_ignores_the_threshold() {
        let proposals = vec![at(10.0, 0.4), at(0.0, 0.8), at(300.0, 0.3)];
        let (strict, lenient) = (merge(proposals.clone(), 0.5), merge(proposals, 0.1));
        assert_eq!((strict.len(), lenient.len(), strict[0]), (1, 2, lenient[0]));
        assert!((strict[0].bbox.x - 2.0).abs() < 1e-3 && strict[0].score == 0.8, "{strict:?}");
    }

    #[test]
    fn a_box_inside_a_better_one_counts_less() {
        let child = Detection { bbox: Rect::new(20.0, 50.0, 40.0, 60.0), score: 0.7 };
        let figures = merge(vec![at(0.0, 0.8), child, at(300.0, 0.6)], 0.1);
        let scores: Vec<f32> =
            figures.iter().map(|figure| (figure.score * 100.0).round()).collect();
        assert_eq!(scores, [80.0, 60.0, 42.0]);
    }
}
