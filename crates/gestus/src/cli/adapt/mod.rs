//! `gestus train adapt`: the models go on learning from a collection.

mod judge;
mod material;

use std::{
    fs,
    io::{self, Write},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gestus::Models;
use gestus_pose::coco::Dataset;
use gestus_train::{Means, Recipe, Run, recipe::Sources};
use gestus_vision::{files, network::Stage};
use judge::Judge;
use material::Material;

use super::{Common, count, train, write_json};

const STAGES: [Stage; 2] = [Stage::Keypoints, Stage::Detector];

#[derive(Args)]
pub struct Adapt {
    /// Corrected figures of the collection's images: a COCO file, such as an edited export
    #[arg(long, value_name = "FILE")]
    corrections: Option<PathBuf>,
    /// Score the models before and after on these labels, a COCO data set
    #[arg(long, value_name = "FILE", requires = "images")]
    coco: Option<PathBuf>,
    /// The folder with that data set's pictures
    #[arg(long, value_name = "DIR", requires = "coco")]
    images: Option<PathBuf>,
    /// The model folder to write, for --models; an interrupted run there is resumed
    #[arg(long, value_name = "DIR", default_value = "runs/adapted")]
    out: PathBuf,
    /// The steps of each network [default: by the size of the collection, at most 300]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,
    /// Keep the adapted networks even if they score worse, or cannot be scored
    #[arg(long)]
    force: bool,
}

/// Makes `folder` a whole model folder with the weights of `models`.
fn copy_models(models: &Models, folder: &Path) -> Result<Models> {
    let is_foreign = models.folder.as_ref().is_some_and(|own| own.join(Models::MANIFEST).exists());
    anyhow::ensure!(
        !is_foreign,
        "ONNX files cannot be trained; name a folder without {}",
        Models::MANIFEST
    );
    for stage in STAGES {
        files::write(&folder.join(stage.file_name()), &models.trained(stage)?.1)?;
    }
    Ok(Models { folder: Some(folder.into()), ..models.clone() })
}

fn say(line: String) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

impl Adapt {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        common.device.adapter()?;
        let (material, judge) = self.gather(common)?;
        let start = common.models();
        let replaces = STAGES.iter().any(|stage| self.out.join(stage.file_name()).exists());
        ensure!(
            judge.is_some() || self.force || !replaces,
            "{} holds models, and there are no labels to compare with; pass --coco and --images, \
             another --out, or --force",
            self.out.display()
        );
        let held = Models { folder: Some(self.out.clone()), ..start.clone() };
        let best = copy_models(if replaces { &held } else { &start }, &self.work("best"))?;
        let mut best_scores = judge.as_ref().map(|judge| judge.scores(&best)).transpose()?;
        match best_scores {
            Some(scores) => say(format!("Before: {scores}"))?,
            None => say("Without labels (--coco, --images), the result cannot be checked.".into())?,
        }

        let start = copy_models(&start, &self.work("start"))?;
        let mut runs = Vec::new();
        for stage in STAGES {
            let Some(run) = self.plan(stage, &material, &start)? else { continue };
            let means = Means { device: common.device, teacher: None, models: start.clone() };
            let weights = fs::read(train::with_progress(&run, &means)?)?;
            let trial = copy_models(&best, &self.work("trial"))?;
            files::write(&self.work("trial").join(stage.file_name()), &weights)?;

            let scores = judge.as_ref().map(|judge| judge.scores(&trial)).transpose()?;
            let worse = scores.zip(best_scores).is_some_and(|(new, old)| new.is_worse_than(&old));
            if let Some(scores) = scores {
                let verdict = match (worse, self.force) {
                    (false, _) => "kept",
                    (true, true) => "worse, but kept by --force",
                    (true, false) => "worse, so not kept",
                };
                say(format!("With the adapted {} network: {scores}; {verdict}", stage.name()))?;
            }
            if self.force || !worse {
                copy_models(&trial, &self.work("best"))?;
                best_scores = scores;
            }
            runs.push(run);
        }
        copy_models(&best, &self.out)?;
        self.tidy(&runs).context("the models are written, but their run cannot be tidied up")?;
        best_scores.iter().try_for_each(|scores| say(format!("After: {scores}")))?;
        say(self.out.display().to_string())
    }

    fn gather(&self, common: &Common) -> Result<(Material, Option<Judge>)> {
        let collection = common.open_collection()?;
        let given = self.coco.as_deref().map(Dataset::read).transpose()?.zip(self.images.clone());
        let mut judge = given.map(|(labels, folder)| Judge::new(labels, folder)).transpose()?;
        let checked_with = judge.as_ref().map(Judge::paths).unwrap_or_default();
        let material = Material::gather(&collection, self.corrections.as_deref(), &checked_with)?;
        if !material.spared.annotations.is_empty() {
            judge = Some(Judge::new(material.spared.clone(), ".".into())?);
        }
        eprintln!(
            "Learning from {} and {}",
            count(material.unlabelled.images.len(), "unlabelled image"),
            count(material.corrected.images.len(), "corrected image")
        );
        Ok((material, judge))
    }

    /// A file or folder that lasts only as long as the run.
    fn work(&self, name: &str) -> PathBuf {
        self.out.join("adapting").join("unfinished").join(name)
    }

    /// `None` if there is nothing for the stage to learn from.
    fn plan(&self, stage: Stage, material: &Material, start: &Models) -> Result<Option<Run>> {
        let Material { unlabelled, corrected, .. } = material;
        let [pictures, corrections] =
            ["pictures.json", "corrections.json"].map(|name| self.work(name));
        write_json(Some(&pictures), unlabelled)?;
        write_json(Some(&corrections), corrected)?;
        let examples = |set: &Dataset| match stage {
            Stage::Detector => set.images.len(),
            Stage::Keypoints => set.annotations.iter().filter(|figure| figure.iscrowd == 0).count(),
        };
        let has_joints = |pose: gestus_pose::Pose| pose.points().count() > 0;
        let jointed =
            corrected.annotations.iter().any(|figure| figure.pose().is_ok_and(has_joints));
        let sources = Sources {
            pictures: (examples(unlabelled) > 0).then_some(&pictures),
            boxes: (examples(corrected) > 0).then_some(&corrections),
            keypoints: jointed.then_some(&corrections),
            examples: examples(unlabelled) + examples(corrected),
        };
        let mut recipe = Recipe::adapting(stage, start.architecture(stage)?, sources);
        recipe.schedule.steps = self.steps.map_or(recipe.schedule.steps, usize::from);
        Ok((!recipe.data.is_empty()).then(|| Run {
            stage,
            recipe,
            data: PathBuf::new(),
            out: self.out.join("adapting"),
            start: Some(self.work("start").join(stage.file_name())),
            base: start.base.clone(),
        }))
    }

    /// Leaves the plots and the adapted weights. The next run is a new one.
    fn tidy(&self, runs: &[Run]) -> io::Result<()> {
        runs.iter().try_for_each(|run| fs::remove_file(run.checkpoint()))?;
        fs::remove_dir_all(self.work(""))
    }
}
