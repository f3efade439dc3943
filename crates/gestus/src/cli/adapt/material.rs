//! What a collection and its corrections give to learn from and to check with.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use gestus::{Collection, Picture};
use gestus_collection::{StoredImage, sources};
use gestus_pose::coco::{self, Annotation, Dataset};
use gestus_vision::workers;

/// The most unlabelled images that a run takes, spread over the collection.
const MAX_IMAGES: usize = 10_000;

/// From this many corrected images, some can be spared to check with.
const ENOUGH_TO_CHECK: usize = 20;

/// One in this many is spared.
const SPARED: usize = 4;

/// A number that differs by less, in pixels, was only rounded by an annotation tool.
const ROUNDING: f64 = 0.6;

/// An image with its figures.
type Labelled<'a> = (&'a StoredImage, Vec<Annotation>);

/// Data sets with absolute file names.
pub struct Material {
    /// With the figures that Gestus estimated.
    pub unlabelled: Dataset,
    pub corrected: Dataset,
    /// Corrected images that are not trained on.
    pub spared: Dataset,
}

impl Material {
    /// The pictures in `checked_with` are left out. If there are none, corrections are spared.
    pub fn gather(
        collection: &Collection,
        corrections: Option<&Path>,
        checked_with: &[PathBuf],
    ) -> Result<Self> {
        let mut images = collection.images()?;
        images.iter_mut().for_each(|image| image.path = collection.file_of(image));
        let estimated = |image: &StoredImage| -> Result<Vec<Annotation>> {
            let figures = collection.figures_of(image.id)?.into_iter();
            Ok(figures.map(|stored| Annotation::of_figure(0, 0, &stored.figure)).collect())
        };
        let left_out: HashSet<PathBuf> =
            checked_with.iter().map(|path| sources::resolve(path)).collect();
        let usable = |image: &StoredImage| !left_out.contains(&sources::resolve(&image.path));

        let mut corrected = Vec::new();
        if let Some(path) = corrections {
            let given = located(&Dataset::read(path)?, &images);
            for (image, figures) in given.with_context(|| path.display().to_string())? {
                if usable(image) && differ(&figures, &estimated(image)?) {
                    corrected.push((image, figures));
                }
            }
        }

        let (given, worked_on): (HashSet<_>, _) =
            (corrected.iter().map(|(image, _)| image.id).collect(), collection.corrected_images()?);
        let is_there = |image: &StoredImage| {
            Picture::size_of(&image.path).is_ok_and(|size| size == (image.width, image.height))
        };
        for image in images.iter().filter(|image| {
            worked_on.binary_search(&image.id).is_ok() && !given.contains(&image.id)
        }) {
            if usable(image) && is_there(image) {
                corrected.push((image, estimated(image)?));
            }
        }

        let taken: HashSet<_> = corrected.iter().map(|(image, _)| image.id).collect();
        let sample = images.iter().step_by(images.len().div_ceil(MAX_IMAGES).max(1));
        let rest: Vec<_> = sample.filter(|image| usable(image)).collect();
        let present = workers::map(&rest, |image| is_there(image));
        let there = rest.into_iter().zip(present).filter(|&(_, is_present)| is_present);

        let spares = checked_with.is_empty() && corrected.len() >= ENOUGH_TO_CHECK;
        let (spared, corrected): (Vec<_>, Vec<_>) =
            corrected.into_iter().zip(0..).partition(|(_, index)| spares && index % SPARED == 0);
        let unlabelled = there
            .filter(|(image, _)| !taken.contains(&image.id))
            .map(|(image, _)| Ok((image, estimated(image)?)))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            !(unlabelled.is_empty() && corrected.is_empty()),
            "the collection has no readable picture to learn from, apart from any in --coco; add some"
        );
        let [spared, corrected] =
            [spared, corrected].map(|part| dataset(part.into_iter().map(|(labelled, _)| labelled)));
        Ok(Self { unlabelled: dataset(unlabelled), corrected, spared })
    }
}

/// The collection's image for each of the data set's, told by how its path ends.
fn located<'a>(given: &Dataset, images: &'a [StoredImage]) -> Result<Vec<Labelled<'a>>> {
    let mut by_name: HashMap<Option<&OsStr>, Vec<&StoredImage>> = HashMap::new();
    images.iter().for_each(|image| by_name.entry(image.path.file_name()).or_default().push(image));
    let exported_from = sources::common_folder(images.iter().map(|image| &image.path));
    let locate = |(listed, figures): (&coco::Image, Vec<&Annotation>)| {
        let name = Path::new(&listed.file_name);
        let namesakes = by_name.get(&name.file_name()).into_iter().flatten().copied();
        let matches: Vec<_> = namesakes.filter(|image| image.path.ends_with(name)).collect();
        let exported = matches.iter().find(|image| image.path == exported_from.join(name));
        let image = match (exported, &matches[..]) {
            (Some(&image), _) | (None, &[image]) => image,
            (None, []) => bail!("{} is not in the collection; add it first", name.display()),
            _ => bail!("several images are called {}; give it with its folder", name.display()),
        };
        if let Err(problem) = listed.check_size(image.width, image.height) {
            bail!("{} {problem}", name.display());
        }
        let jointed = figures.iter().filter(|figure| !figure.keypoints.is_empty());
        if let Some(cause) = jointed.filter_map(|figure| figure.pose().err()).next() {
            bail!("{} has broken keypoints: {cause}", name.display());
        }
        Ok((image, figures.into_iter().cloned().collect()))
    };
    given.figures_by_image().into_iter().map(locate).collect()
}

/// Whether somebody changed the estimates. Those that nobody touched are no labels.
fn differ(given: &[Annotation], estimated: &[Annotation]) -> bool {
    let numbers = |figure: &Annotation| -> Vec<f64> {
        figure.bbox.iter().flatten().chain(&figure.keypoints).copied().collect()
    };
    let same = |a: &Annotation, b: &Annotation| {
        numbers(a).iter().zip(numbers(b)).all(|(a, b)| (a - b).abs() < ROUNDING)
    };
    given.len() != estimated.len()
        || !given.iter().all(|figure| estimated.iter().any(|estimate| same(figure, estimate)))
}

fn dataset<'a>(images: impl IntoIterator<Item = Labelled<'a>>) -> Dataset {
    let mut dataset = Dataset::of_figures();
    for ((image, figures), id) in images.into_iter().zip(1..) {
        let (file_name, width, height) =
            (image.path.to_string_lossy().into(), image.width, image.height);
        dataset.images.push(coco::Image { id, file_name, width, height, ..Default::default() });
        dataset.annotations.extend(figures.into_iter().map(|figure| Annotation {
            id: None,
            image_id: id,
            category_id: coco::PERSON,
            ..figure
        }));
    }
    dataset
}
