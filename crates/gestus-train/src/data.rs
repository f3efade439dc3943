//! From a recipe's COCO files to checked examples.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use gestus_pose::{
    Rect,
    coco::{self, Annotation, Dataset},
};
use gestus_vision::{Picture, workers};
use rand::seq::SliceRandom;

use crate::{
    Error,
    random::{self, Purpose},
    recipe::DataSet,
    task::Task,
};

/// A picture with the labels of one example.
pub struct Example<L> {
    pub path: PathBuf,
    pub bounds: Rect,
    pub labels: L,
}

/// The examples of one of a recipe's sets.
pub struct Examples<L> {
    pub examples: Vec<Example<L>>,
    /// The images that `hold_out` kept from training, with their annotations.
    pub held_out: Dataset,
}

/// Reads a set, and fails on the first picture or label that training could not use.
pub fn load<T: Task>(
    set: &DataSet,
    folder: &Path,
    seed: u64,
) -> Result<Examples<T::Labels>, Error> {
    let labels_path = folder.join(&set.labels);
    let dataset = Dataset::read(&labels_path)?;
    let mut images = dataset.figures_by_image();
    images.shuffle(&mut random::stream(seed, Purpose::Split, 0, 0));
    let held_out =
        images.split_off(images.len() - (set.hold_out * images.len() as f64).round() as usize);
    images.truncate(set.limit.unwrap_or(usize::MAX));

    let task = T::for_set(set, &dataset);
    let mut examples = Vec::new();
    let path_of = |image: &coco::Image| folder.join(&set.images).join(&image.file_name);
    workers::for_each(
        &images,
        |(image, _)| Picture::size_of(&path_of(image)),
        |(image, annotations), size| {
            let path = path_of(image);
            let (width, height) = size.map_err(|cause| Error::input(&path, cause))?;
            let broken = |problem| {
                Error::input(
                    &labels_path,
                    format!("image {} ({}) {problem}", image.id, image.file_name),
                )
            };
            image.check_size(width, height).map_err(broken)?;
            let bounds = Rect::of_size(width, height);
            let labels = task.examples(annotations, &bounds).map_err(broken)?;
            examples.extend(labels.into_iter().map(|labels| Example {
                path: path.clone(),
                bounds,
                labels,
            }));
            Ok::<(), Error>(())
        },
    )?;
    if examples.is_empty() {
        return Err(Error::input(
            &labels_path,
            format!("it has no examples for the {} network", T::STAGE.name()),
        ));
    }

    let ids: HashSet<u64> = held_out.iter().map(|(image, _)| image.id).collect();
    let mut held_out = dataset.clone();
    held_out.images.retain(|image| ids.contains(&image.id));
    held_out.annotations.retain(|annotation| ids.contains(&annotation.image_id));
    Ok(Examples { examples, held_out })
}

/// The part of an annotation's box that lies in its picture; `None` for a box without an area.
pub fn box_in(annotation: &Annotation, bounds: &Rect) -> Result<Option<Rect>, String> {
    annotation.bbox.ok_or("has an annotation without a bbox")?;
    let inside = |bbox: Rect| {
        bbox.intersection(bounds).ok_or_else(|| "has a box outside the picture".into())
    };
    annotation.rect().map(inside).transpose()
}
