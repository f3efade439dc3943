//! The two stages in one call.

use gestus_pose::{Figure, Point, Rect};

use crate::{
    Detection, Detector, Error, KeypointEstimator, Models, Picture,
    keypoints::{Look, Outline},
};

/// The score from which a box counts as a figure. On validation data, five of six large figures
/// then have a label.
pub const DEFAULT_MIN_SCORE: f32 = 0.55;

/// A figure's score is at most this many times the square of the detector's, so that weaker boxes
/// cost no look. At the default threshold, those are the boxes under 0.26.
const MAX_GAIN: f32 = 8.0;

/// A figure's score is this power of the product of the networks' confidences: about their mean.
const CALIBRATION: f32 = 0.315;

/// A figure with a lower score is not worth a second look.
const SECOND_LOOK_SCORE: f32 = 0.35;

/// The room around a joint in a widened box, as a share of the box's longer side.
const ROOM: f32 = 0.1;

/// Two joints this near, as a share of the smaller box's mean side, are the same one.
const SAME_JOINT: f32 = 0.07;

/// Two boxes that overlap by more hold the same figure, whatever their poses.
const SAME_BOX: f32 = 0.65;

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
            self.detector.identity(),
            self.keypoints.identity(),
            self.min_score
        )
    }

    /// The figures of a picture, the most certain first. The threshold never changes a figure, and
    /// only ends the list.
    pub fn estimate(&self, picture: &Picture) -> Result<Vec<Figure>, Error> {
        let Some(looker) = self.keypoints.looker() else {
            let posed = |Detection { bbox, score }| {
                Ok(Figure { bbox, score, pose: self.keypoints.estimate(picture, &bbox)? })
            };
            return self.detector.detect(picture, self.min_score)?.into_iter().map(posed).collect();
        };
        let outlines = looker.0.architecture.outlines;
        let least = if outlines { (self.min_score / MAX_GAIN).sqrt() } else { self.min_score };
        let mut candidates = Vec::new();
        for Detection { bbox, score } in self.detector.detect(picture, least)? {
            let look = looker.look(picture, &bbox)?;
            let found = Figure { bbox, score, pose: look.sure_pose() };
            candidates.extend(
                if outlines { outlined(found, &look) } else { Some(found) }.zip(Some(look)),
            );
        }
        candidates.retain(|(figure, _)| figure.score >= self.min_score);
        candidates.sort_by(|(a, _), (b, _)| b.score.total_cmp(&a.score));

        // Figures are compared by their sure joints, and get the others at the end.
        let mut kept: Vec<(Figure, Look)> = Vec::new();
        for (mut figure, mut look) in candidates {
            let is_new = |figure: &Figure| !kept.iter().any(|(better, _)| repeats(figure, better));
            if figure.score >= SECOND_LOOK_SCORE && is_new(&figure) {
                look = looker.look_again(picture, &with_room_for_limbs(&figure), look)?;
                figure.pose = look.sure_pose();
                if let Some(outline) = look.outline {
                    figure.bbox = figure.bbox.midway_to(&outline.bbox);
                }
            }
            if is_new(&figure) {
                kept.push((figure, look));
            }
        }
        Ok(kept.into_iter().map(|(figure, look)| Figure { pose: look.pose(), ..figure }).collect())
    }
}

/// A detected figure in the box that the keypoint network draws, with a score that both networks
/// give. `None` if that network finds no box there.
fn outlined(found: Figure, look: &Look) -> Option<Figure> {
    let Outline { bbox, figure, sharpness } = look.outline?;
    let score =
        (found.score * figure.sqrt() * sharpness * found.pose.confidence()).powf(CALIBRATION);
    Some(Figure { bbox, score: score.min(MAX_GAIN * found.score.powi(2)), ..found })
}

/// A box often cuts off an outstretched limb.
fn with_room_for_limbs(figure: &Figure) -> Rect {
    let room = ROOM * figure.bbox.length();
    let outside = figure.pose.points().filter(|&point| !figure.bbox.contains(point));
    outside.fold(figure.bbox, |wider, Point { x, y }| {
        wider.including(Point::new(x - room, y - room)).including(Point::new(x + room, y + room))
    })
}

/// In a crowd, two quite different boxes can lead to one body. They do if half of the figure's
/// joints are those of the better one.
fn repeats(figure: &Figure, better: &Figure) -> bool {
    let reach = SAME_JOINT * figure.bbox.area().min(better.bbox.area()).sqrt();
    let pairs =
        figure.pose.0.iter().zip(&better.pose.0).filter_map(|(a, b)| a.present().zip(b.present()));
    let same = pairs.filter(|(a, b)| (a.x - b.x).hypot(a.y - b.y) < reach).count();
    same > 0 && 2 * same >= figure.pose.points().count() || figure.bbox.iou(&better.bbox) > SAME_BOX
}

#[cfg(test)]
mod tests {
    use gestus_pose::Pose;

    use super::*;

    /// A column of joints, of which the first `moved` stand further to the right.
    fn figure(moved: u8, by: f32) -> Figure {
        let joint =
            |joint: u8| [if joint < moved { by } else { 0.0 }, 10.0 * f32::from(joint), 2.0];
        let pose = Pose::from_coco(&(0..17).flat_map(joint).collect::<Vec<_>>()).unwrap();
        Figure { bbox: Rect::new(by.min(15.0), 0.0, 50.0, 200.0), score: 1.0, pose }
    }

    #[test]
    fn a_figure_repeats_another_if_most_of_its_joints_do() {
        let repeated = [(17, 3.0), (6, 40.0), (11, 40.0)]
            .map(|(moved, by)| repeats(&figure(moved, by), &figure(0, 0.0)));
        assert_eq!(repeated, [true, true, false]);
    }
}
