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
    foreign::{self, Manifest},
    model::Source,
    network::{Matrix, Ops, Stage, backbone},
    sets,
    view::{Framing, Grid, PATCH, View},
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
pub fn view(region: &Rect, framing: impl Into<Framing>, bounds: Rect) -> View {
    let aspect = (region.width / region.height).clamp(1.0 / MAX_ASPECT, MAX_ASPECT);
    match framing.into() {
        Framing::Patches(patches) => View::framing(region, Grid::fitting(aspect, patches), bounds),
        Framing::Pixels { size: [shorter, longest], cell } => {
            let sides = [aspect.max(1.0), aspect.recip().max(1.0)];
            let unit = (shorter as f32).min(longest as f32 / (sides[0] * sides[1]));
            View::sized(region, sides.map(|side| side * unit), cell, bounds)
        }
    }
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

/// Boxes of a view in pixels of its picture, less those too small for a pose.
pub(crate) fn in_picture(found: impl Iterator<Item = Detection>, view: &View) -> Vec<Detection> {
    let to_picture = view.from_picture.inverse();
    let in_picture = found.filter_map(|proposal| {
        let bbox = to_picture.apply_to_rect(&proposal.bbox).intersection(&view.bounds)?;
        (bbox.length() >= MIN_SIDE as f32).then_some(Detection { bbox, ..proposal })
    });
    in_picture.collect()
}

/// What the patches propose, in pixels of the picture.
pub fn proposals_in_picture(output: &Matrix, view: &View) -> Vec<Detection> {
    in_picture(proposals(output, view.grid), view)
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Finds the figures in pictures.
pub struct Detector(Source<foreign::Detector>);

impl Detector {
    pub fn load(models: &Models) -> Result<Self, Error> {
        let foreign = Manifest::of(models)?.detector()?;
        foreign.map_or_else(|| models.load(Stage::Detector).map(Source::Own), Ok).map(Self)
    }

    pub(crate) fn identity(&self) -> &str {
        self.0.identity()
    }

    /// The boxes with at least this score, best first.
    pub fn detect(&self, picture: &Picture, min_score: f32) -> Result<Vec<Detection>, Error> {
        if picture.width().min(picture.height()) < MIN_SIDE {
            return Ok(Vec::new());
        }
        let network = match &self.0 {
            Source::Own(network) => network,
            Source::Foreign(network, _) => return network.detect(picture, min_score),
        };
        let bounds = picture.bounds();
        let look = |region: &Rect| {
            let view = view(region, network.framing(network.effort.detector_patches), bounds);
            Ok::<_, Error>((network.run(picture, &view)?.remove(0), view))
        };
        let (output, whole) = look(&bounds)?;
        if network.architecture.transformer.is_some() {
            return Ok(sets::detections(&output, &whole, min_score));
        }
        let mut proposals = proposals_in_picture(&output, &whole);
        for part in closer::parts(&proposals, &whole, network.effort.closer_looks) {
            let (output, view) = look(&part)?;
            let found = proposals_in_picture(&output, &view).into_iter();
            proposals.extend(found.filter(|found| closer::belongs_to(&found.bbox, &part, &whole)));
        }
        Ok(merge(proposals, min_score))
    }
}
