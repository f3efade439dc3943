//! The two stages in one call.

use gestus_pose::{Figure, Rect};

use crate::{Detector, Error, KeypointEstimator, Models, Picture};

/// The score from which a box counts as a figure.
pub const DEFAULT_MIN_SCORE: f32 = 0.4;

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
        let detections = self.detector.detect(picture, self.min_score)?;
        detections
            .into_iter()
            .map(|found| {
                Ok(Figure {
                    bbox: found.bbox,
                    score: found.score,
                    pose: self.keypoints.estimate(picture, &found.bbox)?,
                })
            })
            .collect()
    }
}

impl KeypointEstimator {
    /// The figure in a given box, scored by the confidence of its pose.
    pub fn figure_in(&self, picture: &Picture, bbox: Rect) -> Result<Figure, Error> {
        let pose = self.estimate(picture, &bbox)?;
        Ok(Figure { bbox, score: pose.confidence(), pose })
    }
}
