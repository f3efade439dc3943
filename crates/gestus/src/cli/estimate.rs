//! `gestus estimate`: figures and poses without a collection.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use gestus_collection::sources;
use gestus_embedding::{Custom, postures::Classifier};
use gestus_pose::{
    Figure, Pose, Rect,
    coco::{self, Annotation, Dataset},
};
use gestus_vision::{
    DEFAULT_MIN_SCORE, Detection, Detector, Estimator, KeypointEstimator, Models, Picture, files,
    overlay, workers,
};

use super::{
    Common,
    progress::{self, Progress},
    score,
};

const OVERLAY_ENDING: &str = ".overlay.jpg";

#[derive(Args)]
pub struct Estimate {
    /// A folder of pictures, or one picture
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    /// Take this COCO file's images and ids, and write a list of COCO results
    #[arg(long, value_name = "FILE")]
    coco: Option<PathBuf>,
    /// Estimate the poses in that file's boxes, instead of finding figures
    #[arg(long, requires = "coco")]
    given_boxes: bool,
    /// The score from which a box counts as a figure
    #[arg(long, default_value_t = DEFAULT_MIN_SCORE, value_parser = score, value_name = "SCORE")]
    min_score: f32,
    /// The JSON file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also write each picture with its skeletons into this folder
    #[arg(long, value_name = "DIR")]
    overlays: Option<PathBuf>,
}

/// How a picture's figures are come by.
pub(super) enum Method {
    Detect(Box<Estimator>),
    GivenBoxes(Box<KeypointEstimator>),
    /// The boxes from this score, without poses.
    DetectorOnly(Box<Detector>, f32),
}

impl Method {
    pub fn load(models: &Models, given_boxes: bool, min_score: f32) -> Result<Self> {
        Ok(match given_boxes {
            true => Self::GivenBoxes(Box::new(KeypointEstimator::load(models)?)),
            false => Self::Detect(Box::new(Estimator { min_score, ..Estimator::load(models)? })),
        })
    }

    fn figures(
        &self,
        picture: &Picture,
        boxes: &[Rect],
    ) -> Result<Vec<Figure>, gestus_vision::Error> {
        match self {
            Self::Detect(estimator) => estimator.estimate(picture),
            Self::GivenBoxes(keypoints) => {
                boxes.iter().map(|&bbox| keypoints.figure_in(picture, bbox)).collect()
            }
            Self::DetectorOnly(detector, min_score) => {
                let figure =
                    |Detection { bbox, score }| Figure { bbox, score, pose: Pose::default() };
                Ok(detector.detect(picture, *min_score)?.into_iter().map(figure).collect())
            }
        }
    }
}

/// A picture to estimate.
pub(super) struct Job {
    pub path: PathBuf,
    image: coco::Image,
    boxes: Vec<Rect>,
}

/// The pictures of a data set; with `given_boxes`, only those that have a box.
pub(super) fn jobs_of(dataset: &Dataset, folder: &Path, given_boxes: bool) -> Result<Vec<Job>> {
    if !folder.is_dir() {
        bail!(
            "{} is no folder; --images names the folder that the COCO file's names start from",
            folder.display()
        );
    }
    let jobs = dataset.figures_by_image().into_iter().map(|(image, annotations)| Job {
        path: folder.join(&image.file_name),
        image: image.clone(),
        boxes: annotations
            .iter()
            .filter(|given| given.iscrowd == 0)
            .filter_map(|given| given.rect())
            .collect(),
    });
    Ok(jobs.filter(|job| !given_boxes || !job.boxes.is_empty()).collect())
}

/// The pictures that could be read, each with its figures. The others are named on standard error.
pub(super) fn estimate_all(
    jobs: &[Job],
    method: &Method,
    overlays: Option<&Path>,
) -> Result<Vec<(coco::Image, Vec<Figure>)>> {
    let progress = Progress::new("Estimating", "images");
    let (mut estimated, mut done) = (Vec::new(), 0);
    let estimate = |job: &Job| -> Result<Result<_, String>> {
        let picture = match Picture::open(&job.path) {
            Ok(picture) => picture,
            Err(cause) => return Ok(Err(cause.to_string())),
        };
        if let (Err(problem), [_, ..]) =
            (job.image.check_size(picture.width(), picture.height()), &job.boxes[..])
        {
            return Ok(Err(format!("it {problem}")));
        }
        let figures = method.figures(&picture, &job.boxes)?;
        if let Some(folder) = overlays {
            files::write(
                &overlay_path(folder, &job.image.file_name),
                &gestus_vision::jpeg(&overlay::draw(&picture, &figures)),
            )?;
        }
        Ok(Ok((
            coco::Image { width: picture.width(), height: picture.height(), ..job.image.clone() },
            figures,
        )))
    };
    workers::for_each(jobs, estimate, |job, outcome| {
        match outcome? {
            Ok(found) => estimated.push(found),
            Err(cause) => progress.skipped(&job.path, &cause),
        }
        done += 1;
        progress.set(done, jobs.len(), String::new());
        anyhow::Ok(())
    })?;
    Ok(estimated)
}

/// The results in the category that the data set gives to persons.
pub(super) fn results(
    dataset: &Dataset,
    estimated: &[(coco::Image, Vec<Figure>)],
) -> Vec<Annotation> {
    let category_id = dataset.person_category();
    let figures = estimated.iter().flat_map(|(image, figures)| {
        figures.iter().map(|figure| Annotation::result(image.id, figure))
    });
    figures.map(|result| Annotation { category_id, ..result }).collect()
}

/// The whole name is kept, so that no two pictures share an overlay and none replaces a picture.
fn overlay_path(folder: &Path, file_name: &str) -> PathBuf {
    files::inside(folder, format!("{file_name}{OVERLAY_ENDING}"))
}

/// The pictures in a folder, numbered from 1 by name.
fn jobs_in(source: &Path) -> Result<Vec<Job>> {
    let found = sources::find(&[source.into()])?;
    found.failed.iter().for_each(|failure| progress::skipped(&failure.source, &failure.reason));
    let root = &found.roots[0];
    let folder = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
    let jobs = found
        .pictures
        .iter()
        .filter(|path| !path.to_string_lossy().ends_with(OVERLAY_ENDING))
        .zip(1..)
        .map(|(path, id)| {
            let image = coco::Image {
                id,
                file_name: sources::name_from(folder, path),
                ..Default::default()
            };
            Job { path: path.clone(), image, boxes: Vec::new() }
        });
    Ok(jobs.collect())
}

fn dataset(estimated: Vec<(coco::Image, Vec<Figure>)>, custom: &Custom) -> Result<Dataset> {
    let embedder = custom.embedder()?;
    let classifier = Classifier::new(&embedder, custom.support()?)?;
    let mut dataset = Dataset::of_figures();
    for (image, figures) in estimated {
        let poses: Vec<Pose> = figures.iter().map(|figure| figure.pose).collect();
        for (figure, embedded) in figures.iter().zip(embedder.embed_parts(&poses)?) {
            let labels = classifier.classify(&figure.pose, &embedded).into_iter();
            let (id, iconclass) =
                (dataset.annotations.len() as u64 + 1, labels.map(|label| label.posture).collect());
            dataset.annotations.push(Annotation {
                iconclass: Some(iconclass),
                ..Annotation::of_figure(id, image.id, figure)
            });
        }
        dataset.images.push(image);
    }
    Ok(dataset)
}

impl Estimate {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let out = self.out.as_deref();
        super::check_out(out, self.coco.as_deref())?;
        let given = self.coco.as_deref().map(Dataset::read).transpose()?;
        let jobs = match &given {
            Some(given) => jobs_of(given, &self.images, self.given_boxes)?,
            None => jobs_in(&self.images)?,
        };
        let method = Method::load(&common.models(), self.given_boxes, self.min_score)?;
        let custom = common.custom()?;
        let estimated = estimate_all(&jobs, &method, self.overlays.as_deref())?;
        match &given {
            Some(_) if estimated.is_empty() && !jobs.is_empty() => {
                bail!("none of the COCO file's pictures can be read; check --images")
            }
            Some(given) => super::write_json(out, &results(given, &estimated)),
            None => super::write_json(out, &dataset(estimated, &custom)?),
        }
    }
}
