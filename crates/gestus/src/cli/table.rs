//! `gestus train table`: trains recipes in their variations, scores them, and writes tables.

use std::{
    collections::BTreeMap,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gestus_pose::{
    coco::Dataset,
    scores::{self, Measure},
};
use gestus_train::{Device, Means, Recipe, Run};
use gestus_vision::{Detector, Estimator, KeypointEstimator, Models, files, network::Stage};
use serde::Deserialize;

use super::{
    Common,
    estimate::{self, Method},
    eval, train,
};

const SCORES: [&str; 4] = ["AP", "AP50", "AP75", "AR"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    table: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    title: String,
    /// The test set, from the data folder.
    labels: PathBuf,
    images: PathBuf,
    /// The lowest score of a box that counts.
    #[serde(default)]
    min_score: f32,
    rows: Vec<Row>,
}

/// With a detector alone it scores boxes, and with keypoints alone those in the given boxes.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    /// Recipes, from the table's own folder.
    detector: Option<PathBuf>,
    keypoints: Option<PathBuf>,
    /// A recipe whose plain run gives the keypoint network its first weights.
    start: Option<PathBuf>,
    /// The share for the recipes' sets that have stylised copies.
    #[serde(default)]
    stylised: f64,
    /// Whether their unlabelled sets are used.
    #[serde(default)]
    semi: bool,
}

struct Work<'a> {
    places: &'a train::Places,
    models: Models,
    device: Device,
}

/// A file or folder that a row needs, and that the user does not have.
#[derive(Debug, thiserror::Error)]
#[error("{0} is missing")]
struct Missing(String);

impl Work<'_> {
    fn require(&self, path: &Path) -> Result<()> {
        ensure!(self.places.data().join(path).exists(), Missing(path.display().to_string()));
        Ok(())
    }

    fn run_of(&self, stage: Stage, path: &Path, row: &Row) -> Result<Run> {
        let mut recipe = Recipe::read(&self.places.recipe.with_file_name("").join(path))?;
        let has_copies = recipe.data.iter().any(|set| set.stylised.is_some());
        ensure!(has_copies || row.stylised == 0.0, "{} has no stylised set", path.display());
        ensure!(recipe.has_unlabelled() || !row.semi, "{} has no unlabelled set", path.display());
        recipe.data.retain(|set| row.semi || !set.role().is_unlabelled());
        for set in &mut recipe.data {
            set.stylised.iter_mut().for_each(|copies| copies.share = row.stylised);
            let copies =
                set.stylised.iter().filter(|_| row.stylised > 0.0).map(|copies| &copies.images);
            set.labels
                .iter()
                .chain([&set.images])
                .chain(copies)
                .try_for_each(|path| self.require(path))?;
        }
        let (stem, semi) = (path.with_extension(""), if row.semi { "-semi" } else { "" });
        let name = format!(
            "{}-{:.0}{semi}",
            stem.to_string_lossy().replace("../", "").replace(['/', '\\'], "-"),
            100.0 * row.stylised
        );
        let (data, out, base) =
            (self.places.data(), self.places.out.join(name), self.models.base.clone());
        Ok(Run { stage, recipe, data, out, start: None, base })
    }

    /// The keypoint network's unlabelled crops are those of the row's own detector.
    fn scores(&self, table: &Table, row: &Row) -> Result<BTreeMap<String, f64>> {
        [&table.labels, &table.images].into_iter().try_for_each(|path| self.require(path))?;
        let runs = [(Stage::Detector, &row.detector), (Stage::Keypoints, &row.keypoints)];
        let [detector, keypoints] = runs.map(|(stage, path)| {
            path.as_ref().map(|path| self.run_of(stage, path, row)).transpose()
        });
        let (detector, mut keypoints, labels) =
            (detector?, keypoints?, self.places.data().join(&table.labels));
        if let Some((run, start)) = keypoints.as_mut().zip(row.start.as_ref()) {
            let first = self.run_of(Stage::Keypoints, start, &Row::default())?;
            let means = Means { device: self.device, teacher: None, models: self.models.clone() };
            run.start = Some(train::with_progress(&first, &means)?);
        }
        let of = |run: &Option<Run>| Models {
            folder: run.as_ref().map(|run| run.out.clone()),
            ..self.models.clone()
        };
        let mut identity = format!(
            "{} {} {:?} {}",
            env!("CARGO_PKG_VERSION"),
            files::checksum_of(&labels)?,
            self.models.precision,
            table.min_score
        );
        for run in [&detector, &keypoints].into_iter().flatten() {
            let means = Means { device: self.device, teacher: None, models: of(&detector) };
            identity += &files::checksum_of(&train::with_progress(run, &means)?)?;
        }
        let kept = self
            .places
            .out
            .join("scores")
            .join(format!("{:.32}.json", files::checksum(identity.as_bytes())));
        if let Some(scores) =
            fs::read(&kept).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            return Ok(scores);
        }

        let [boxes, poses] = [&detector, &keypoints].map(of);
        let (measure, method) = match (&detector, &keypoints) {
            (None, None) => bail!("it has no recipe"),
            (Some(_), None) => (
                Measure::Boxes,
                Method::DetectorOnly(Detector::load(&boxes)?.into(), table.min_score),
            ),
            (None, Some(_)) => (Measure::Keypoints, Method::load(&poses, true, 0.0)?),
            (Some(_), Some(_)) => {
                let (detector, keypoints) =
                    (Detector::load(&boxes)?, KeypointEstimator::load(&poses)?);
                (
                    Measure::Keypoints,
                    Method::Detect(
                        Estimator { detector, keypoints, min_score: table.min_score }.into(),
                    ),
                )
            }
        };
        let truth = Dataset::read(&labels)?;
        let jobs =
            estimate::jobs_of(&truth, &self.places.data().join(&table.images), detector.is_none())?;
        let scores = scores::score(measure, &truth, &eval::results_of(&method, &jobs, &truth)?)?;
        let scores = scores.into_iter().map(|(name, score)| (name.into(), score)).collect();
        super::write_json(Some(&kept), &scores).map(|()| scores)
    }
}

pub(super) fn run(places: &train::Places, common: &Common) -> Result<()> {
    let path = places.recipe.display();
    let text = fs::read_to_string(&places.recipe).with_context(|| format!("cannot read {path}"))?;
    let tables: Tables =
        gestus_embedding::from_toml(&text).map_err(|problem| anyhow!("{path}: {problem}"))?;
    let (work, mut page) =
        (Work { places, device: common.device, models: common.models() }, String::new());
    for table in &tables.table {
        let columns = SCORES.join(" | ");
        writeln!(
            page,
            "## {}\n\n| Training | Stylised | Semi | {columns} |\n|{}",
            table.title,
            "---|".repeat(3 + SCORES.len())
        )?;
        for row in &table.rows {
            let label = format!(
                "{} | {:.0}% | {}",
                row.name,
                100.0 * row.stylised,
                if row.semi { "yes" } else { "no" }
            );
            eprintln!("{}: {label}", table.title);
            let cells = match work.scores(table, row) {
                Ok(scores) => {
                    // The recall of boxes is named after the most that count.
                    let score = |name: &str| {
                        scores.get(name).or(scores.get(&format!("{name}100"))).copied()
                    };
                    SCORES.map(|name| format!("{:.3}", score(name).unwrap_or(f64::NAN))).join(" | ")
                }
                Err(missing) if missing.is::<Missing>() => format!("not run: {missing} | | |"),
                Err(error) => return Err(error.context(format!("the row {label}"))),
            };
            writeln!(page, "| {label} | {cells} |")?;
            files::write(&places.out.join("table.md"), page.as_bytes())?;
        }
        writeln!(page)?;
    }
    super::write_out(None, |out| out.write_all(page.as_bytes()))
}
