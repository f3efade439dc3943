//! Figures with class labels, from COCO annotations that have a `posture`, `arms` or `gesture`.

use std::{collections::HashMap, path::Path};

use gestus_pose::{
    Pose,
    coco::{self, Annotation},
};
use serde::{Deserialize, Serialize};

/// An estimate belongs to a labelled box from this overlap.
const MIN_OVERLAP: f32 = 0.5;

/// A key of the annotations that holds a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Posture,
    Arms,
    Gesture,
}

#[derive(Deserialize)]
struct File {
    annotations: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(flatten)]
    annotation: Annotation,
    posture: Option<String>,
    arms: Option<String>,
    gesture: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Labelled {
    pub image: u64,
    /// `None` for a figure that was not found.
    pub pose: Option<Pose>,
    /// By [`Field`].
    pub classes: [Option<String>; 3],
}

impl Labelled {
    /// The class that is scored. Leaning, walking and running count as standing; flying,
    /// crouching, "none" and lists of several are left out.
    pub fn class(&self, field: Field) -> Option<&str> {
        match self.classes[field as usize].as_deref()? {
            "leaning" | "walking" | "running" => Some("standing"),
            "flying" | "crouching" | "none" | "None" | "" => None,
            class => Some(class).filter(|class| !class.contains(',')),
        }
    }
}

/// A file's figures, each with the pose of the result that overlaps it most, or without results
/// with its own keypoints.
pub fn read(path: &Path, results: Option<&[Annotation]>) -> Result<Vec<Labelled>, coco::Error> {
    let File { annotations } = coco::read_json(path, "a COCO data set with class labels")?;
    let mut by_image: HashMap<u64, Vec<&Annotation>> = HashMap::new();
    for result in results.into_iter().flatten() {
        by_image.entry(result.image_id).or_default().push(result);
    }
    let mut figures = Vec::new();
    for Entry { annotation, posture, arms, gesture } in annotations {
        let overlap = |result: &Annotation| Some(result.rect()?.iou(&annotation.rect()?));
        let near = by_image.get(&annotation.image_id).into_iter().flatten();
        let near = near.filter_map(|&result| Some((overlap(result)?, result)));
        let best =
            near.filter(|&(overlap, _)| overlap >= MIN_OVERLAP).max_by(|a, b| a.0.total_cmp(&b.0));
        let source =
            if results.is_some() { best.map(|(_, result)| result) } else { Some(&annotation) };
        let pose = source.map(Annotation::pose).transpose().map_err(|cause| {
            coco::Error::Inconsistent {
                path: path.into(),
                problem: format!(
                    "a figure of image {} has no usable keypoints: {cause}",
                    annotation.image_id
                ),
            }
        })?;
        figures.push(Labelled {
            image: annotation.image_id,
            pose,
            classes: [posture, arms, gesture],
        });
    }
    Ok(figures)
}
