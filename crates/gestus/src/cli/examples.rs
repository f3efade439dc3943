//! The example poses that `search` and `postures add` take: figures, pictures and skeleton files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gestus::{
    Comparison, Estimator, Figure, FigureId, Method, Picture, Pose,
    collection::Example,
    embedding::input::{Selection, input},
    pose::{Query, coco},
};
use serde::Deserialize;

use super::{Common, printable};

#[derive(Args)]
#[group(skip)]
pub struct Examples {
    /// A figure of the collection; each kind of example can be given several times
    #[arg(long, group = "query", value_delimiter = ',', value_name = "ID")]
    pub figure: Vec<i64>,
    /// The most prominent figure of a picture
    #[arg(long, group = "query", value_name = "FILE")]
    pub image: Vec<PathBuf>,
    /// Take the picture's Nth figure from the left instead; once for each --image
    #[arg(long, requires = "image", value_delimiter = ',', value_name = "N")]
    pub choose: Vec<usize>,
    /// A JSON file with COCO's 17 keypoints as x, y and visibility
    #[arg(long, group = "query", value_name = "FILE")]
    pub pose: Vec<PathBuf>,
}

/// The ways in which people write one skeleton.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "give 51 numbers, 17 lists of [x, y, visibility], or an object with such \"keypoints\""
)]
enum PoseFile {
    Flat(Vec<f32>),
    Triples(Vec<[f32; 3]>),
    Pairs(Vec<[f32; 2]>),
    Many(Vec<PoseFile>),
    Annotation { keypoints: Box<PoseFile> },
    Dataset { annotations: Box<PoseFile> },
}

impl PoseFile {
    fn numbers(self) -> Result<Vec<f32>> {
        match self {
            Self::Flat(numbers) => Ok(numbers),
            Self::Triples(joints) => Ok(joints.concat()),
            Self::Pairs(joints) => Ok(joints
                .into_iter()
                .flat_map(|[x, y]| [x, y, if [x, y] == [0.0; 2] { 0.0 } else { 2.0 }])
                .collect()),
            Self::Annotation { keypoints: inner } | Self::Dataset { annotations: inner } => {
                inner.numbers()
            }
            Self::Many(poses) => match <[Self; 1]>::try_from(poses) {
                Ok([pose]) => pose.numbers(),
                Err(poses) => bail!("it holds {} poses; keep the one to search by", poses.len()),
            },
        }
    }
}

fn read_pose(path: &Path) -> Result<Pose> {
    // JSON has no such numbers, but Python and JavaScript write them so. As numbers too large for
    // a pose, they are refused with their joint's name.
    let mend = |text| {
        ["NaN", "Infinity", "null"]
            .iter()
            .fold(text, |text: String, word| text.replace(word, "1e39"))
    };
    let file: PoseFile = coco::read_mended_json(path, "a pose", mend)?;
    file.numbers()
        .and_then(|numbers| Ok(Pose::from_coco(&numbers)?))
        .with_context(|| path.display().to_string())
}

fn can_search_by(pose: &Pose, comparison: Comparison) -> bool {
    let selection = comparison.joints.map_or(comparison.part.into(), Selection::of_joints);
    match comparison.method {
        Method::Descriptor => Query::new(&pose.only(selection.joints), selection.part).is_ok(),
        _ => input(pose, selection).is_ok(),
    }
}

/// The pose of the chosen figure, or else of the largest and surest that shows the part.
fn pose_in(
    path: &Path,
    choice: Option<usize>,
    comparison: Comparison,
    estimator: &Estimator,
) -> Result<Pose> {
    let picture = Picture::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut figures = estimator.estimate(&picture)?;
    figures.sort_by(|a, b| a.bbox.centre().x.total_cmp(&b.bbox.centre().x));
    let numbered = || figures.iter().zip(1..);
    let prominence = |(figure, _): &(&Figure, usize)| {
        (can_search_by(&figure.pose, comparison), (figure.score * figure.bbox.area()) as u64)
    };
    let (_, prominent) = numbered()
        .max_by_key(prominence)
        .with_context(|| format!("no figure was found in {}; try a closer crop", path.display()))?;
    let (number, count) = (choice.unwrap_or(prominent), figures.len());
    ensure!(
        (1..=count).contains(&number),
        "{} has no figure {number}; --choose takes 1 to {count}",
        path.display()
    );
    if count > 1 && choice.is_none() {
        let name = printable(&path.display().to_string());
        eprintln!(
            "Taking figure {number}, the most prominent of {count} in {name}; --choose takes another:"
        );
        for (figure, number) in numbered() {
            eprintln!("{number:>4}  at {:.0?}", <[f32; 4]>::from(figure.bbox));
        }
    }
    Ok(figures[number - 1].pose)
}

impl Examples {
    pub(super) fn read(&self, comparison: Comparison, common: &Common) -> Result<Vec<Example>> {
        ensure!(
            [0, self.image.len()].contains(&self.choose.len()),
            "give --choose once for each --image"
        );
        let mut examples: Vec<Example> =
            self.figure.iter().map(|&id| FigureId(id).into()).collect();
        for path in &self.pose {
            examples.push(read_pose(path)?.into());
        }
        if !self.image.is_empty() {
            let estimator = Estimator::load(&common.models())?;
            for (at, path) in self.image.iter().enumerate() {
                examples.push(
                    pose_in(path, self.choose.get(at).copied(), comparison, &estimator)?.into(),
                );
            }
        }
        Ok(examples)
    }
}
