//! Whether adapted models are better, by a labelled set.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use gestus::Models;
use gestus_pose::{
    coco::Dataset,
    scores::{self, Measure},
};

use crate::cli::{
    estimate::{self, Job, Method},
    eval,
};

/// Labels with their pictures.
pub struct Judge {
    labels: Dataset,
    pictures: Vec<Job>,
    /// Those with boxes, if there are keypoints to score.
    boxes: Option<Vec<Job>>,
}

/// AP, as `gestus eval` computes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    boxes: f64,
    /// With given boxes.
    keypoints: Option<f64>,
}

impl Judge {
    /// Fails now, before any training, if the labels cannot be scored.
    pub fn new(labels: Dataset, folder: PathBuf) -> Result<Self> {
        scores::score(Measure::Boxes, &labels, &[])?;
        let boxes = match scores::score(Measure::Keypoints, &labels, &[]) {
            Err(scores::Error::NothingLabelled(_)) => None,
            scored => scored.map(|_| estimate::jobs_of(&labels, &folder, true))?.map(Some)?,
        };
        Ok(Self { pictures: estimate::jobs_of(&labels, &folder, false)?, boxes, labels })
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.pictures.iter().map(|job| job.path.clone()).collect()
    }

    pub fn scores(&self, models: &Models) -> Result<Scores> {
        let average_precision = |measure, jobs, given_boxes| -> Result<f64> {
            let method = Method::load(models, given_boxes, eval::MIN_SCORE)?;
            let results = eval::results_of(&method, jobs, &self.labels)?;
            Ok(scores::score(measure, &self.labels, &results)?[0].1)
        };
        let keypoints =
            self.boxes.as_ref().map(|jobs| average_precision(Measure::Keypoints, jobs, true));
        Ok(Scores {
            boxes: average_precision(Measure::Boxes, &self.pictures, false)?,
            keypoints: keypoints.transpose()?,
        })
    }
}

impl Scores {
    /// A gain in one score makes up for no loss in the other.
    pub fn is_worse_than(&self, other: &Self) -> bool {
        self.boxes < other.boxes || self.keypoints < other.keypoints
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "box AP {:.4}", self.boxes)?;
        self.keypoints.iter().try_for_each(|score| write!(formatter, ", keypoint AP {score:.4}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_in_either_score_is_worse() {
        let scores = |boxes, keypoints| Scores { boxes, keypoints: Some(keypoints) };
        let worse = [(0.5, 0.7), (0.6, 0.8), (0.4, 0.9), (0.9, 0.6)]
            .map(|(boxes, keypoints)| scores(boxes, keypoints).is_worse_than(&scores(0.5, 0.7)));
        assert_eq!(worse, [false, false, true, true]);
    }
}
