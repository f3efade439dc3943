//! The second stage: from a figure's box to its pose.
//!
//! For each joint the network draws a heat map of where it is, and says whether it is in the
//! picture and whether it is hidden. It can also correct the box that it was shown.

mod head;
mod look;
pub mod outline;

use gestus_pose::{Figure, Pose, Rect};
pub(crate) use head::head;
pub use look::{Look, heat_maps, patch_shares};
pub use outline::Outline;

use crate::{
    Error, Models, Picture,
    foreign::{self, Manifest},
    model::{Loaded, Source},
    network::Stage,
    sets,
    view::{Framing, Grid, PATCH, View},
};

/// How many times finer than the patches the heat maps are.
pub const FINENESS: usize = 4;

/// The side of a heat map's cell, in pixels of the view.
pub const CELL: f32 = PATCH as f32 / FINENESS as f32;

/// The view is this much larger than the box.
const MARGIN: f32 = 1.2;

/// A box more oblong than this gets no more oblong grid.
const MAX_ASPECT: f32 = 2.4;

/// The view of a figure's box, on a grid of the box's shape: a lying figure gets as many patches
/// as a standing one, and neither spends them on background.
pub fn view(bbox: &Rect, framing: impl Into<Framing>, bounds: Rect) -> View {
    let aspect = (bbox.width / bbox.height).clamp(1.0 / MAX_ASPECT, MAX_ASPECT);
    let region = bbox.scaled(MARGIN);
    match framing.into() {
        Framing::Patches(patches) => View::framing(&region, Grid::fitting(aspect, patches), bounds),
        Framing::Pixels { size, cell } => {
            View::sized(&region, size.map(|side| side as f32), cell, bounds)
        }
    }
}

/// Estimates the pose of the figure in a box.
pub struct KeypointEstimator(Source<foreign::Keypoints>);

/// A network that draws heat maps of Gestus's own kind.
#[derive(Clone, Copy)]
pub(crate) struct Looker<'a>(pub &'a Loaded);

impl KeypointEstimator {
    pub fn load(models: &Models) -> Result<Self, Error> {
        let foreign = Manifest::of(models)?.keypoints()?;
        foreign.map_or_else(|| models.load(Stage::Keypoints).map(Source::Own), Ok).map(Self)
    }

    pub(crate) fn identity(&self) -> &str {
        self.0.identity()
    }

    pub(crate) fn looker(&self) -> Option<Looker<'_>> {
        match &self.0 {
            Source::Own(network) if network.architecture.transformer.is_none() => {
                Some(Looker(network))
            }
            _ => None,
        }
    }

    /// No joint outside the picture is reported as present. A box without a part in the picture
    /// gives a pose without joints.
    pub fn estimate(&self, picture: &Picture, bbox: &Rect) -> Result<Pose, Error> {
        Ok(self.figure_in(picture, *bbox)?.pose)
    }

    /// The figure in a given box, scored by the confidence of its sure joints.
    pub fn figure_in(&self, picture: &Picture, bbox: Rect) -> Result<Figure, Error> {
        let Some(seen) = bbox.intersection(&picture.bounds()) else {
            return Ok(Figure { bbox, score: 0.0, pose: Pose::default() });
        };
        let pose = match (&self.0, self.looker()) {
            (_, Some(looker)) => {
                let look = looker.look_again(picture, &seen, looker.look(picture, &seen)?)?;
                return Ok(Figure {
                    bbox,
                    score: look.sure_pose().confidence(),
                    pose: look.pose(),
                });
            }
            (Source::Own(network), _) => {
                let view = view(&seen, network.framing(1.0), picture.bounds());
                sets::pose(&network.run(picture, &view)?[0], &view)
            }
            (Source::Foreign(network, _), _) => network.estimate(picture, &seen)?,
        };
        Ok(Figure { bbox, score: pose.confidence(), pose })
    }
}

impl Looker<'_> {
    pub fn look(self, picture: &Picture, bbox: &Rect) -> Result<Look, Error> {
        let view = view(bbox, self.0.framing(self.0.effort.first_look), picture.bounds());
        Ok(Look::read(&self.0.run(picture, &view)?, view))
    }

    /// The first look joined with one at the mirror image, which errs in other ways, if the preset
    /// takes two.
    pub fn look_again(self, picture: &Picture, bbox: &Rect, first: Look) -> Result<Look, Error> {
        let Some(multiple) = self.0.effort.second_look else { return Ok(first) };
        let view = view(bbox, self.0.framing(multiple), picture.bounds()).mirrored();
        Ok(Look::read(&self.0.run(picture, &view)?, view).with(&first))
    }
}
