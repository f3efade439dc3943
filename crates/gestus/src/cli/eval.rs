//! `gestus eval`: the COCO scores.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use gestus_pose::{
    coco::{self, Annotation, Dataset},
    scores::{self, Measure},
};
use gestus_vision::Detector;

use super::{
    Common,
    estimate::{self, Job, Method},
    retrieval::Retrieval,
};

/// The default lowest score of a box that counts.
pub(super) const MIN_SCORE: f32 = 0.1;

#[derive(Args)]
pub struct Eval {
    #[command(subcommand)]
    measure: What,
}

#[derive(Subcommand)]
enum What {
    /// Score the boxes of figures
    Boxes {
        #[command(flatten)]
        options: Options,
        /// Take the detector's boxes as they are, not as the keypoint network corrects them
        #[arg(long, conflicts_with = "results")]
        detector_only: bool,
    },
    /// Score the keypoints
    Keypoints {
        #[command(flatten)]
        options: Options,
        /// Estimate the poses in the labelled boxes, instead of finding figures
        #[arg(long, conflicts_with = "results")]
        given_boxes: bool,
    },
    /// Score search and Iconclass postures, across cameras or against class labels
    Retrieval(Retrieval),
}

#[derive(Args)]
struct Options {
    /// The labels, a COCO data set
    #[arg(long, value_name = "FILE")]
    coco: PathBuf,
    /// Score the models on the data set's pictures, which are in this folder
    #[arg(
        long,
        value_name = "DIR",
        required_unless_present = "results",
        conflicts_with = "results"
    )]
    images: Option<PathBuf>,
    /// Score this COCO results file, from any program
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// The lowest score of a box that counts; low, because AP rewards every ranked guess
    #[arg(long, default_value_t = MIN_SCORE, value_parser = super::score, value_name = "SCORE", conflicts_with = "results")]
    min_score: f32,
    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (measure, options, given_boxes, detector_only) = match self.measure {
            What::Boxes { options, detector_only } => {
                (Measure::Boxes, options, false, detector_only)
            }
            What::Keypoints { options, given_boxes } => {
                (Measure::Keypoints, options, given_boxes, false)
            }
            What::Retrieval(command) => return command.run(common),
        };
        let truth = Dataset::read(&options.coco)?;
        let results = match &options.results {
            Some(path) => coco::read_results(path)?,
            None => {
                // Labels that cannot be scored are refused before the long part.
                scores::score(measure, &truth, &[])?;
                let jobs =
                    estimate::jobs_of(&truth, &options.images.unwrap_or_default(), given_boxes)?;
                let (models, min_score) = (common.models(), options.min_score);
                let method = match detector_only {
                    true => Method::DetectorOnly(Box::new(Detector::load(&models)?), min_score),
                    false => Method::load(&models, given_boxes, min_score)?,
                };
                results_of(&method, &jobs, &truth)?
            }
        };
        let scores = scores::score(measure, &truth, &results)?;
        if options.json {
            let object: serde_json::Map<_, _> =
                scores.into_iter().map(|(name, score)| (name.into(), score.into())).collect();
            return super::write_json(None, &object);
        }
        Ok(scores
            .iter()
            .try_for_each(|(name, score)| writeln!(io::stdout(), "{name:<6}{score:>7.4}"))?)
    }
}

/// The method's results on all the jobs' pictures.
pub(super) fn results_of(
    method: &Method,
    jobs: &[Job],
    truth: &Dataset,
) -> Result<Vec<Annotation>> {
    let estimated = estimate::estimate_all(jobs, method, None)?;
    let unread = jobs.len() - estimated.len();
    ensure!(
        unread == 0,
        "{unread} of the pictures cannot be read, so a score would be too low; check --images"
    );
    Ok(estimate::results(truth, &estimated))
}
