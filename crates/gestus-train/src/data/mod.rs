//! From a recipe's COCO files and folders to checked examples.

mod example;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

pub use example::Example;
use example::Subject;
use gestus_pose::{
    Rect,
    coco::{self, Annotation, Dataset},
};
use gestus_vision::{Picture, network::Stage, workers};
use rand::seq::SliceRandom;
use walkdir::WalkDir;

use crate::{
    Error,
    random::{self, Purpose},
    recipe::{DataSet, Role},
    style,
    task::Task,
};

/// A set's examples, and the images that `hold_out` kept from training, with their annotations.
pub type Loaded<L> = (Vec<Example<L>>, Dataset);

/// Reads a set, and fails on the first picture or label that training could not use. An
/// unlabelled set only loses its unreadable pictures.
pub fn load<T: Task>(set: &DataSet, folder: &Path, seed: u64) -> Result<Loaded<T::Labels>, Error> {
    let source = folder.join(set.labels.as_ref().unwrap_or(&set.images));
    let dataset = if set.labels.is_some() { Dataset::read(&source)? } else { listing(&source)? };
    let mut images = dataset.figures_by_image();
    images.shuffle(&mut random::stream(seed, Purpose::Split, 0, 0));
    let held_out =
        images.split_off(images.len() - (set.hold_out * images.len() as f64).round() as usize);
    images.truncate(set.limit.unwrap_or(usize::MAX));

    let (task, role) = (T::for_set(set, &dataset), set.role());
    let mut examples = Vec::new();
    let stylised = set.stylised.as_ref().filter(|stylised| stylised.share > 0.0);
    let variants = stylised
        .map_or(Ok(Vec::new()), |stylised| style::variants(&folder.join(&stylised.images)))?;
    let path_of = |image: &coco::Image| folder.join(&set.images).join(&image.file_name);
    workers::for_each(
        &images,
        |(image, _)| Picture::size_of(&path_of(image)),
        |(image, annotations), size| {
            let path = path_of(image);
            let (width, height) = match size {
                Err(_) if role.is_unlabelled() => return Ok(()),
                size => size.map_err(|cause| Error::input(&path, cause))?,
            };
            let broken = |problem| {
                Error::input(&source, format!("image {} ({}) {problem}", image.id, image.file_name))
            };
            image.check_size(width, height).map_err(broken)?;
            let stylised: Vec<PathBuf> = variants
                .iter()
                .map(|variant| variant.join(style::name_of(&image.file_name)))
                .collect();
            for path in &stylised {
                if Picture::size_of(path).map_err(|cause| Error::input(path, cause))?
                    != (width, height)
                {
                    return Err(Error::input(path, "it has another size than its original"));
                }
            }
            let subjects = subjects(&task, role, annotations, Rect::of_size(width, height));
            let subjects = subjects.map_err(broken)?.into_iter();
            examples.extend(
                subjects.map(|subject| Example::new(path.clone(), stylised.clone(), subject)),
            );
            Ok::<(), Error>(())
        },
    )?;
    if examples.is_empty() {
        let problem = format!("it has no examples for the {} network", T::STAGE.name());
        return Err(Error::input(&source, problem));
    }

    let ids: HashSet<u64> = held_out.iter().map(|(image, _)| image.id).collect();
    let mut held_out = dataset.clone();
    held_out.images.retain(|image| ids.contains(&image.id));
    held_out.annotations.retain(|annotation| ids.contains(&annotation.image_id));
    Ok((examples, held_out))
}

/// The files in a folder and below it, as a data set without annotations.
pub fn listing(folder: &Path) -> Result<Dataset, Error> {
    folder.read_dir().map_err(gestus_vision::Error::file("read", folder))?;
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
    let images = entries.filter(|entry| entry.file_type().is_file()).zip(1..).map(|(entry, id)| {
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        coco::Image { id, file_name: name.to_string_lossy().into(), ..Default::default() }
    });
    Ok(Dataset { images: images.collect(), ..Dataset::default() })
}

/// What there is to learn in one picture. An error completes the sentence "image 7 ...".
fn subjects<T: Task>(
    task: &T,
    role: Role,
    annotations: &[&Annotation],
    bounds: Rect,
) -> Result<Vec<Subject<T::Labels>>, String> {
    let boxes = || {
        let boxes = annotations.iter().filter_map(|given| box_in(given, &bounds).transpose());
        boxes.collect::<Result<Vec<Rect>, String>>()
    };
    Ok(match (role, T::STAGE) {
        (Role::Labels | Role::Joints | Role::Boxes, _) => {
            task.examples(annotations, &bounds)?.into_iter().map(Subject::Given).collect()
        }
        (Role::Crops, _) => boxes()?.into_iter().map(T::unlabelled).map(Subject::Given).collect(),
        (Role::Pictures, Stage::Detector) => vec![Subject::Given(T::unlabelled(bounds))],
        (Role::Pictures, Stage::Keypoints) => vec![Subject::Detected],
        (Role::Background, _) => vec![Subject::Mistaken(boxes()?)],
    })
}

/// The part of an annotation's box that lies in its picture; `None` for a box without an area.
pub fn box_in(annotation: &Annotation, bounds: &Rect) -> Result<Option<Rect>, String> {
    annotation.bbox.ok_or("has an annotation without a bbox")?;
    let inside = |bbox: Rect| {
        bbox.intersection(bounds).ok_or_else(|| "has a box outside the picture".into())
    };
    annotation.rect().map(inside).transpose()
}
