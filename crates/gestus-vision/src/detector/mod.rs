//! The first stage: from a picture to the boxes of its figures.
//!
//! Each patch proposes a score and its distances to the four edges of a figure's box. Proposals
//! that overlap are then averaged into one.

mod closer;
mod merge;

use gestus_pose::{Point, Rect};
pub use merge::merge;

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

/// What the patches propose, in pixels of the picture, less the boxes too small for a pose.
pub fn proposals_in_picture(output: &Matrix, view: &View) -> Vec<Detection> {
    let to_picture = view.from_picture.inverse();
    let in_picture = proposals(output, view.grid).filter_map(|proposal| {
        let bbox = to_picture.apply_to_rect(&proposal.bbox).intersection(&view.bounds)?;
        (bbox.length() >= MIN_SIDE as f32).then_some(Detection { bbox, ..proposal })
    });
    in_picture.collect()
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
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
        let look = |region: &Rect| {
            let view = view(region, self.0.patches(self.0.effort.detector_patches), bounds);
            Ok::<_, Error>((proposals_in_picture(&self.0.run(picture, &view)?[0], &view), view))
        };
        let (mut proposals, whole) = look(&bounds)?;
        for part in closer::parts(&proposals, &whole, self.0.effort.closer_looks) {
            let found = look(&part)?.0.into_iter();
            proposals.extend(found.filter(|found| closer::belongs_to(&found.bbox, &part, &whole)));
        }
        Ok(merge(proposals, min_score))
    }
}
