//! `gestus search`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args};
use gestus::{
    Estimator, FigureId, Part, Picture, Pose,
    pose::{Query, coco},
    report::FigureReport,
};
use serde::Deserialize;

use super::{Common, printable};

#[derive(Args)]
#[command(group = ArgGroup::new("query").required(true))]
pub struct Search {
    /// Search by a figure of the collection
    #[arg(long, group = "query", value_name = "ID")]
    figure: Option<i64>,
    /// Search by the most prominent figure of a picture
    #[arg(long, group = "query", value_name = "FILE")]
    image: Option<PathBuf>,
    /// Search by a JSON file with COCO's 17 keypoints as x, y and visibility
    #[arg(long, group = "query", value_name = "FILE")]
    pose: Option<PathBuf>,
    /// The part of the body to compare: whole, upper or lower
    #[arg(long, default_value_t)]
    part: Part,
    /// How many figures to list
    #[arg(short, default_value_t = 20, value_name = "N")]
    k: usize,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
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
    let file: PoseFile = coco::read_json(path, "a pose")?;
    file.numbers()
        .and_then(|numbers| Ok(Pose::from_coco(&numbers)?))
        .with_context(|| path.display().to_string())
}

/// The pose of the largest and surest figure, preferring those that show the part.
fn pose_in(path: &Path, part: Part, common: &Common) -> Result<Pose> {
    let picture = Picture::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let figures = Estimator::load(&common.models())?.estimate(&picture)?;
    let prominence = |figure: &&gestus::Figure| {
        (Query::new(&figure.pose, part).is_ok(), (figure.score * figure.bbox.area()) as u64)
    };
    let figure = figures
        .iter()
        .max_by_key(prominence)
        .with_context(|| format!("no figure was found in {}; try a closer crop", path.display()))?;
    if figures.len() > 1 {
        eprintln!(
            "Searching by the most prominent of {} figures, at {:.0?}.",
            figures.len(),
            <[f32; 4]>::from(figure.bbox)
        );
    }
    Ok(figure.pose)
}

impl Search {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        let hits = match (self.figure, &self.image, &self.pose) {
            (Some(id), ..) => collection.similar(FigureId(id), self.part, self.k)?,
            (_, Some(path), _) => {
                collection.search(&pose_in(path, self.part, common)?, self.part, self.k)?
            }
            (.., Some(path)) => collection.search(&read_pose(path)?, self.part, self.k)?,
            (None, None, None) => bail!("give --figure, --image or --pose"),
        };
        let reports = FigureReport::of_hits(&collection, &hits)?;
        if self.json {
            return super::write_json(None, &reports);
        }
        let mut out = io::stdout().lock();
        writeln!(out, "  figure  distance  mirrored  image")?;
        for (hit, report) in hits.iter().zip(reports) {
            let mirrored = if hit.likeness.mirrored { "yes" } else { "no" };
            writeln!(
                out,
                "{:>8}  {:>8.3}  {mirrored:<8}  {}",
                report.figure,
                hit.likeness.distance,
                printable(&report.source)
            )?;
        }
        Ok(())
    }
}
