//! The COCO scores for boxes and keypoints, as pycocotools computes them.

use std::collections::HashSet;

use hotcoco::{COCO, COCOeval, params::IouType};

use crate::{
    InvalidPose,
    coco::{Annotation, Dataset},
};

/// What is scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Boxes,
    Keypoints,
}

/// Why results cannot be scored against a data set.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the data set has no labelled {0} to score against")]
    NothingLabelled(&'static str),
    #[error("{which} {number} {problem}")]
    Entry { which: &'static str, number: usize, problem: String },
    #[error("no result has the category_id {0}, which the data set gives to persons")]
    OtherCategory(u64),
    #[error("the scores cannot be computed: {0}")]
    Engine(String),
}

impl From<hotcoco::error::Error> for Error {
    fn from(error: hotcoco::error::Error) -> Self {
        Self::Engine(error.to_string())
    }
}

/// Scores the results on the data set's persons: COCO's named figures in COCO's order, "AP"
/// first. A figure is -1 where the set has no person of that size.
pub fn score(
    measure: Measure,
    truth: &Dataset,
    results: &[Annotation],
) -> Result<Vec<(&'static str, f64)>, Error> {
    let person = truth.person_category();
    let image_ids: HashSet<u64> = truth.images.iter().map(|image| image.id).collect();
    let convert =
        |which, entries: &[Annotation], check: &dyn Fn(&Annotation) -> Result<(), String>| {
            let persons = entries.iter().zip(1..).filter(|(entry, _)| entry.category_id == person);
            persons
                .map(|(entry, number)| match check(entry) {
                    Ok(()) => Ok(to_engine(entry, number as u64, measure)),
                    Err(problem) => Err(Error::Entry { which, number, problem }),
                })
                .collect::<Result<Vec<_>, _>>()
        };

    let labels = convert("annotation", &truth.annotations, &|label| check_label(label, measure))?;
    match measure {
        Measure::Boxes if labels.is_empty() => return Err(Error::NothingLabelled("boxes")),
        Measure::Keypoints if labels.iter().all(|label| label.num_visible_keypoints() == 0) => {
            return Err(Error::NothingLabelled("keypoints"));
        }
        _ => {}
    }
    let found = convert("result", results, &|result| check_result(result, measure, &image_ids))?;
    if found.is_empty() && !results.is_empty() {
        return Err(Error::OtherCategory(person));
    }

    let image = |id| hotcoco::types::Image { id, ..Default::default() };
    let truth = COCO::from_dataset(hotcoco::types::Dataset {
        images: truth.images.iter().map(|listed| image(listed.id)).collect(),
        annotations: labels,
        categories: vec![hotcoco::types::Category {
            id: person,
            name: "person".into(),
            ..Default::default()
        }],
        ..Default::default()
    });
    let found = truth.load_res_anns(found)?;
    let kind = match measure {
        Measure::Boxes => IouType::Bbox,
        Measure::Keypoints => IouType::Keypoints,
    };
    let mut evaluation = COCOeval::new(truth, found, kind);
    evaluation.evaluate()?;
    evaluation.accumulate();
    evaluation.summarize_lines();
    let figures = evaluation.stats().unwrap_or_default().iter().copied();
    Ok(evaluation.metric_keys().into_iter().zip(figures).collect())
}

fn check_pose(entry: &Annotation) -> Result<(), String> {
    entry.pose().map(drop).map_err(|error: InvalidPose| format!("has no usable keypoints: {error}"))
}

fn check_label(label: &Annotation, measure: Measure) -> Result<(), String> {
    if label.bbox.is_none() {
        return Err("has no bbox".into());
    }
    if measure == Measure::Keypoints && !label.keypoints.is_empty() {
        check_pose(label)?;
    }
    Ok(())
}

fn check_result(
    result: &Annotation,
    measure: Measure,
    image_ids: &HashSet<u64>,
) -> Result<(), String> {
    if !image_ids.contains(&result.image_id) {
        return Err(format!("is on image {}, which the data set does not list", result.image_id));
    }
    if result.score.is_none() {
        return Err("has no score".into());
    }
    match measure {
        Measure::Boxes if result.bbox.is_some() => Ok(()),
        _ => check_pose(result),
    }
}

/// Entries are numbered anew from 1, because the COCO protocol reads the id 0 as "unmatched".
fn to_engine(entry: &Annotation, id: u64, measure: Measure) -> hotcoco::types::Annotation {
    let keypoints = match (entry.keypoints.is_empty(), measure) {
        (false, _) => Some(entry.keypoints.clone()),
        (true, Measure::Keypoints) => Some(vec![0.0; 3 * crate::Joint::COUNT]),
        (true, Measure::Boxes) => None,
    };
    hotcoco::types::Annotation {
        id,
        image_id: entry.image_id,
        category_id: entry.category_id,
        bbox: entry.bbox,
        area: entry.area.or(entry.bbox.map(|[_, _, width, height]| width * height)),
        iscrowd: entry.iscrowd != 0,
        keypoints,
        num_keypoints: entry.num_keypoints,
        score: entry.score,
        ..Default::default()
    }
}
