//! The two stages in one call.

use gestus_pose::{Figure, Point, Pose, Rect};

use crate::{Detection, Detector, Error, KeypointEstimator, Models, Picture};

/// The score from which a box counts as a figure.
pub const DEFAULT_MIN_SCORE: f32 = 0.5;

/// The room around a joint in a widened box, as a share of the box's longer side.
const ROOM: f32 = 0.1;

/// Two joints this near, as a share of the smaller box's mean side, are the same one.
const SAME_JOINT: f32 = 0.07;

/// Finds the figures in pictures and estimates their poses. Threads can share one.
pub struct Estimator {
    pub detector: Detector,
    pub keypoints: KeypointEstimator,
    pub min_score: f32,
}

impl Estimator {
    pub fn load(models: &Models) -> Result<Self, Error> {
        Ok(Self {
            detector: Detector::load(models)?,
            keypoints: KeypointEstimator::load(models)?,
            min_score: DEFAULT_MIN_SCORE,
        })
    }

    /// Names the weights and settings, so that a collection knows what estimated each image.
    pub fn identity(&self) -> String {
        format!(
            "{}, {}, from {}",
            self.detector.0.identity, self.keypoints.0.identity, self.min_score
        )
    }

    /// The figures of a picture, the most certain first.
    pub fn estimate(&self, picture: &Picture) -> Result<Vec<Figure>, Error> {
        let mut figures: Vec<Figure> = Vec::new();
        for Detection { bbox, score } in self.detector.detect(picture, self.min_score)? {
            let figure = Figure { bbox, score, pose: self.pose_near(picture, &bbox)? };
            if !figures.iter().any(|better| repeats(&figure, better)) {
                figures.push(figure);
            }
        }
        Ok(figures)
    }

    /// A detected box often cuts off an outstretched limb. Where a joint lies outside the box, the
    /// pose is estimated once more in a box with room around that joint.
    fn pose_near(&self, picture: &Picture, bbox: &Rect) -> Result<Pose, Error> {
        let pose = self.keypoints.estimate(picture, bbox)?;
        let room = ROOM * bbox.width.max(bbox.height);
        let wider = pose.points().filter(|&point| !bbox.contains(point)).fold(
            *bbox,
            |wider, Point { x, y }| {
                wider
                    .including(Point::new(x - room, y - room))
                    .including(Point::new(x + room, y + room))
            },
        );
        if wider == *bbox { Ok(pose) } else { self.keypoints.estimate(picture, &wider) }
    }
}

impl KeypointEstimator {
    /// The figure in a given box, scored by the confidence of its pose.
    pub fn figure_in(&self, picture: &Picture, bbox: Rect) -> Result<Figure, Error> {
        let pose = self.estimate(picture, &bbox)?;
        Ok(Figure { bbox, score: pose.confidence(), pose })
    }
}

/// In a crowd, two quite different boxes can lead to one body. They do if half of the figure's
/// joints are those of the better one.
fn repeats(figure: &Figure, better: &Figure) -> bool {
    let reach = SAME_JOINT * figure.bbox.area().min(better.bbox.area()).sqrt();
    let pairs =
        figure.pose.0.iter().zip(&better.pose.0).filter_map(|(a, b)| a.present().zip(b.present()));
    let same = pairs.filter(|(a, b)| (a.x - b.x).hypot(a.y - b.y) < reach).count();
    same > 0 && 2 * same >= figure.pose.points().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A column of joints, of which the first `moved` stand further to the right.
    fn figure(moved: u8, by: f32) -> Figure {
        let joint =
            |joint: u8| [if joint < moved { by } else { 0.0 }, 10.0 * f32::from(joint), 2.0];
        let pose = Pose::from_coco(&(0..17).flat_map(joint).collect::<Vec<_>>()).unwrap();
        Figure { bbox: Rect::new(0.0, 0.0, 50.0, 200.0), score: 1.0, pose }
    }

    #[test]
    fn a_figure_repeats_another_if_most_of_its_joints_do() {
        let repeated = [(17, 3.0), (6, 40.0), (11, 40.0)]
            .map(|(moved, by)| repeats(&figure(moved, by), &figure(0, 0.0)));
        assert_eq!(repeated, [true, true, false]);
    }
}
