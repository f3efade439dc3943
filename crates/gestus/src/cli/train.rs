//! `gestus train`.

use std::{collections::VecDeque, io::Write, ops::ControlFlow, path::PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use gestus_train::{Device, Means, Recipe, Run, Step, embedding, style};
use gestus_vision::network::Stage;

use super::{Common, adapt::Adapt, progress::Progress, table};

/// The loss shown is the mean of this many steps.
const SHOWN_STEPS: usize = 20;

#[derive(Args)]
pub struct Train {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// The network that finds figures
    Detector(Options),
    /// The network that estimates poses
    Keypoints(Options),
    /// The network that makes poses comparable from any viewpoint
    Embedding(Places),
    /// The network that paints photographs in the styles of artworks
    Style(Places),
    /// Several recipes, each with its scores, as a table
    Table(Places),
    /// Both networks, further, on the collection's own pictures and corrections
    Adapt(Adapt),
}

#[derive(Args)]
pub(super) struct Places {
    /// The recipe, a TOML file
    pub recipe: PathBuf,
    /// The folder from which the recipe's paths start [default: the recipe's folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder for weights, checkpoint and loss plot; a checkpoint there is resumed
    #[arg(long, value_name = "DIR", default_value = "runs/models")]
    pub out: PathBuf,
}

impl Places {
    pub fn data(&self) -> PathBuf {
        self.data.clone().unwrap_or_else(|| self.recipe.with_file_name(""))
    }
}

#[derive(Args)]
struct Options {
    #[command(flatten)]
    places: Places,
    /// Start from these trained weights instead of new ones
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,
    /// Distil these trained weights: they label the recipe's unlabelled sets
    #[arg(long, value_name = "FILE")]
    teacher: Option<PathBuf>,
}

impl Train {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let weights = match self.what {
            What::Detector(options) => options.train(Stage::Detector, common)?,
            What::Keypoints(options) => options.train(Stage::Keypoints, common)?,
            What::Embedding(places) => {
                let (recipe, data) = (embedding::Recipe::read(&places.recipe)?, places.data());
                let run = embedding::Run { recipe, data, out: places.out, device: common.device };
                run.train(progress("embedding", run.recipe.schedule.steps, run.device)?)?
            }
            What::Style(places) => {
                let (recipe, data, base) =
                    (style::Recipe::read(&places.recipe)?, places.data(), common.models().base);
                let run = style::Run { recipe, data, out: places.out, device: common.device, base };
                run.train(progress("style", run.recipe.schedule.steps, run.device)?)?
            }
            What::Table(places) => return table::run(&places, common),
            What::Adapt(command) => return command.run(common),
        };
        Ok(writeln!(std::io::stdout(), "{}", weights.display())?)
    }
}

impl Options {
    fn train(self, stage: Stage, common: &Common) -> Result<PathBuf> {
        let Self { places, start, teacher } = self;
        let (recipe, data, models) =
            (Recipe::read(&places.recipe)?, places.data(), common.models());
        let run = Run { stage, recipe, data, out: places.out, start, base: models.base.clone() };
        with_progress(&run, &Means { device: common.device, teacher, models })
    }
}

/// Carries out a run, and returns the file of its weights.
pub(super) fn with_progress(run: &Run, means: &Means) -> Result<PathBuf> {
    Ok(run
        .train_with(means, progress(run.stage.name(), run.recipe.schedule.steps, means.device)?)?)
}

/// Shows the steps of a network's training.
fn progress(
    network: &str,
    steps: usize,
    device: Device,
) -> Result<impl FnMut(&Step) -> ControlFlow<()>> {
    if let Some(adapter) = device.adapter()? {
        eprintln!("Training on {adapter}");
    }
    let progress = Progress::new("Training", "steps");
    let mut recent = VecDeque::new();
    Ok(move |step: &Step| {
        recent.push_front(step.loss.iter().map(|(_, term)| term).sum::<f32>());
        recent.truncate(SHOWN_STEPS);
        let loss = recent.iter().sum::<f32>() / recent.len() as f32;
        progress.set(step.number, steps, format!("{network} loss {loss:.3}"));
        ControlFlow::Continue(())
    })
}
