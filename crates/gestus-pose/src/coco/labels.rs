//! The figures that an annotation tool's data set labels.

use std::collections::HashMap;

use super::{Annotation, Category, Dataset, Image};
use crate::{Figure, Joint, Keypoint, Point, Pose, Rect, Visibility};

/// An image, and its figures with their ids.
type Labelled<'a> = (&'a Image, Vec<(Option<u64>, Figure)>);

/// "Left Shoulder", "left_shoulder" and "LeftShoulder" are one.
fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

/// The joint of each of a category's keypoints: by name, or else in COCO's order.
fn joints(category: Option<&Category>) -> Vec<Option<Joint>> {
    let names = category.map_or(&[][..], |category| &category.keypoints);
    let joint =
        |name: &String| Joint::ALL.into_iter().find(|joint| letters(joint.name()) == letters(name));
    let named: Vec<Option<Joint>> = names.iter().map(joint).collect();
    match named.iter().flatten().count() > Joint::COUNT / 3 {
        true => named,
        false => Joint::ALL.map(Some).into(),
    }
}

/// `None` if it has neither a box nor joints to put one around.
fn figure(annotation: &Annotation, joints: &[Option<Joint>]) -> Result<Option<Figure>, String> {
    let (numbers, mut pose) = (&annotation.keypoints, Pose::default());
    if numbers.len() != 3 * joints.len() && numbers.iter().any(|&number| number != 0.0) {
        return Err(format!("has {} numbers for {} keypoints", numbers.len(), joints.len()));
    }
    for (at, (joint, triple)) in joints.iter().zip(numbers.as_chunks::<3>().0).enumerate() {
        let ([x, y, flag], Some(joint)) = (triple.map(|number| number as f32), *joint) else {
            continue;
        };
        let confidence =
            annotation.keypoint_scores.get(at).map_or(flag, |&score| score as f32).clamp(0.0, 1.0);
        pose[joint] = Keypoint {
            point: Point::new(x, y),
            visibility: Visibility::from_coco(flag),
            confidence,
        };
    }
    pose.check_finite().map_err(|cause| format!("is broken: {cause}"))?;
    let around = pose
        .points()
        .map(|point| Rect::around(point, 1.0, 1.0))
        .reduce(|all, one| all.including(one.centre()));
    let (bbox, score) =
        (annotation.rect().or(around), annotation.score.unwrap_or(1.0).clamp(0.0, 1.0) as f32);
    Ok(bbox.filter(Rect::is_proper).map(|bbox| Figure {
        bbox,
        score,
        pose: pose.without_guesses(),
    }))
}

impl Dataset {
    /// The human figures: those of the category "person" if there is one. Otherwise the categories
    /// may be gestures or sitters, and all count whose figures have keypoints. Crowds do not.
    pub fn labelled_figures(&self) -> Result<Vec<Labelled<'_>>, String> {
        let has_person =
            self.categories.iter().any(|category| category.name.eq_ignore_ascii_case("person"));
        let jointed = self
            .annotations
            .iter()
            .filter(|annotation| !has_person && !annotation.keypoints.is_empty());
        let mut human = HashMap::new();
        for id in jointed.map(|annotation| annotation.category_id) {
            human.entry(id).or_insert_with(|| {
                joints(self.categories.iter().find(|category| category.id == id))
            });
        }
        if human.is_empty() {
            if !has_person && self.categories.len() > 1 {
                return Err("no category is called \"person\" or has keypoints".into());
            }
            let id = self.person_category();
            human.insert(id, joints(self.categories.iter().find(|category| category.id == id)));
        }
        let mut figures = HashMap::<u64, Vec<_>>::new();
        for annotation in self.annotations.iter().filter(|annotation| annotation.iscrowd == 0) {
            let Some(joints) = human.get(&annotation.category_id) else { continue };
            let found = figure(annotation, joints).map_err(|problem| {
                format!("an annotation of image {} {problem}", annotation.image_id)
            })?;
            figures
                .entry(annotation.image_id)
                .or_default()
                .extend(found.map(|figure| (annotation.id, figure)));
        }
        Ok(self
            .images
            .iter()
            .map(|image| (image, figures.remove(&image.id).unwrap_or_default()))
            .collect())
    }
}
