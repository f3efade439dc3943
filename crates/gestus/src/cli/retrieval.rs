//! `gestus eval retrieval`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use gestus::{
    Comparison, DEFAULT_MIN_SCORE, Embedder, Method, Part,
    embedding::{
        body::mocap,
        evaluation::{
            cameras::{self, Hits},
            classes::{self, Confusion},
            labels::{self, Field},
        },
        postures::{Classifier, Support},
    },
    pose::coco::{self, Dataset},
};
use serde::Serialize;

use super::{Common, estimate, eval, printable};

/// Each label, the part that it is searched by, and the size from which its classes count.
const TESTS: [(Field, Part, usize); 4] = [
    (Field::Posture, Part::Whole, 2),
    (Field::Arms, Part::Upper, 2),
    (Field::Gesture, Part::Whole, 10),
    (Field::Gesture, Part::Upper, 10),
];

#[derive(Args)]
#[command(group = ArgGroup::new("data").required(true).multiple(true))]
pub struct Retrieval {
    /// Motion capture, for Hit@k across cameras
    #[arg(long, group = "data", value_name = "PATH")]
    mocap: Option<PathBuf>,
    /// Take these actors, between commas [default: those of the test split]
    #[arg(long, requires = "mocap", value_delimiter = ',', value_name = "NAMES")]
    actors: Vec<String>,
    /// Of poses nearer than this, in NP-MPJPE, only one is kept
    #[arg(long, requires = "mocap", default_value_t = cameras::DUPLICATE, value_parser = super::score, value_name = "D")]
    duplicates: f32,
    /// A COCO data set whose annotations have a posture, arms or gesture
    #[arg(long, group = "data", value_name = "FILE")]
    coco: Option<PathBuf>,
    /// Estimate the poses from the data set's pictures, in this folder
    #[arg(long, requires = "coco", conflicts_with = "results", value_name = "DIR")]
    images: Option<PathBuf>,
    /// Estimate them in the labelled boxes, instead of finding figures
    #[arg(long, requires = "images")]
    given_boxes: bool,
    /// Take the poses from this COCO results file [default: the labels' own keypoints]
    #[arg(long, requires = "coco", value_name = "FILE")]
    results: Option<PathBuf>,
    /// Score only these methods, between commas
    #[arg(long, value_delimiter = ',', default_values_t = Method::ALL, value_name = "NAMES")]
    method: Vec<Method>,
    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    /// How many poses the cameras saw.
    poses: usize,
    cameras: Vec<Hits>,
    /// How many figures are labelled, and how many of them have a pose.
    figures: usize,
    found: usize,
    retrieval: Vec<classes::Retrieval>,
    iconclass: Option<Confusion>,
}

impl Retrieval {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let custom = common.custom()?;
        let (embedder, mut report) = (custom.embedder()?, Report::default());
        if let Some(path) = &self.mocap {
            let bodies = mocap::read(path, |actor, split| match self.actors.is_empty() {
                true => split == "test",
                false => self.actors.iter().any(|name| name == actor),
            })?;
            let bodies = cameras::without_duplicates(&bodies, self.duplicates);
            report.poses = bodies.len();
            for &method in &self.method {
                report.cameras.push(cameras::hits(&embedder, &bodies, Part::Whole, method)?);
            }
        }
        if let Some(path) = &self.coco {
            self.score_classes(path, &embedder, custom.support()?, common, &mut report)?;
        }
        if self.json { super::write_json(None, &report) } else { Ok(report.print()?) }
    }

    fn score_classes(
        &self,
        path: &Path,
        embedder: &Embedder,
        support: Support,
        common: &Common,
        report: &mut Report,
    ) -> Result<()> {
        // Labels that cannot be scored are refused before the long part.
        let unposed = labels::read(path, Some(&[]))?;
        ensure!(
            unposed
                .iter()
                .any(|figure| TESTS.iter().any(|&(field, ..)| figure.class(field).is_some())),
            "no annotation of {} has a posture, arms or gesture to score against",
            path.display()
        );
        let results = match (&self.results, &self.images) {
            (Some(results), _) => Some(coco::read_results(results)?),
            (_, Some(images)) => {
                let truth = Dataset::read(path)?;
                let jobs = estimate::jobs_of(&truth, images, self.given_boxes)?;
                let method =
                    estimate::Method::load(&common.models(), self.given_boxes, DEFAULT_MIN_SCORE)?;
                Some(eval::results_of(&method, &jobs, &truth)?)
            }
            _ => None,
        };
        let figures = labels::read(path, results.as_deref())?;
        report.figures = figures.len();
        report.found = figures.iter().filter(|figure| figure.pose.is_some()).count();
        for (field, part, min_class) in TESTS {
            for &method in &self.method {
                let comparison = Comparison { method, ..part.into() };
                report.retrieval.extend(classes::retrieval(
                    embedder,
                    &figures,
                    (field, min_class),
                    comparison,
                )?);
            }
        }
        let classifier = Classifier::new(embedder, support)?;
        report.iconclass = classes::iconclass(embedder, &classifier, &figures)?;
        Ok(())
    }
}

impl Report {
    fn print(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        if !self.cameras.is_empty() {
            let heads = cameras::RANKS.map(|k| format!("{:>8}", format!("Hit@{k}")));
            writeln!(
                out,
                "{} poses across cameras\n{:<12}{}",
                self.poses,
                "method",
                heads.concat()
            )?;
        }
        for Hits { method, hits } in &self.cameras {
            writeln!(
                out,
                "{:<12}{}",
                method.to_string(),
                hits.map(|hit| format!("{hit:>8.3}")).concat()
            )?;
        }
        if self.figures > 0 {
            writeln!(out, "{} of {} labelled figures have a pose", self.found, self.figures)?;
            writeln!(out, "label    part   method         P@5  NDCG@10  P@5 per class")?;
        }
        for row in &self.retrieval {
            let classes: Vec<_> =
                row.classes.iter().map(|(class, score)| format!("{class} {score:.2}")).collect();
            writeln!(
                out,
                "{:<9}{:<7}{:<12}{:>6.3}{:>9.3}  {}",
                format!("{:?}", row.label).to_lowercase(),
                row.part.name(),
                row.method.to_string(),
                row.precision_at_5,
                row.ndcg_at_10,
                printable(&classes.join(", "))
            )?;
        }
        let Some(Confusion { accuracy, columns, rows }) = &self.iconclass else { return Ok(()) };
        writeln!(out, "Iconclass accuracy {accuracy:.3}; a row per label")?;
        writeln!(
            out,
            "{:<10}{}",
            "",
            columns.iter().map(|name| format!("{name:>10}")).collect::<String>()
        )?;
        for (name, row) in columns.iter().zip(rows) {
            writeln!(out, "{name:<10}{}", row.map(|count| format!("{count:>10}")).concat())?;
        }
        Ok(())
    }
}
