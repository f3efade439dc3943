//! `gestus train`.

use std::{collections::VecDeque, io::Write, ops::ControlFlow, path::PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use gestus_train::{Device, Means, Recipe, Run};
use gestus_vision::network::Stage;

use super::{Common, adapt::Adapt, progress::Progress};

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
    /// Both networks, further, on the collection's own pictures and corrections
    Adapt(Adapt),
}

#[derive(Args)]
struct Options {
    /// The recipe, a TOML file
    recipe: PathBuf,
    /// The folder from which the recipe's paths start [default: the recipe's folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder for weights, checkpoint and loss plot; a checkpoint there is resumed
    #[arg(long, value_name = "DIR", default_value = "runs/models")]
    out: PathBuf,
    /// Start from these trained weights instead of new ones
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,
    /// Distil these trained weights: they label the recipe's unlabelled sets
    #[arg(long, value_name = "FILE")]
    teacher: Option<PathBuf>,
    /// What trains: cpu or gpu
    #[arg(long, default_value = "cpu")]
    device: Device,
}

impl Train {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (stage, options) = match self.what {
            What::Detector(options) => (Stage::Detector, options),
            What::Keypoints(options) => (Stage::Keypoints, options),
            What::Adapt(command) => return command.run(common),
        };
        let Options { recipe, data, out, start, teacher, device } = options;
        let data = data.unwrap_or_else(|| recipe.with_file_name(""));
        let (recipe, models) = (Recipe::read(&recipe)?, common.models());
        let run = Run { stage, recipe, data, out, start, base: models.base.clone() };
        let weights = with_progress(&run, &Means { device, teacher, models })?;
        Ok(writeln!(std::io::stdout(), "{}", weights.display())?)
    }
}

/// Carries out a run, and returns the file of its weights.
pub(super) fn with_progress(run: &Run, means: &Means) -> Result<PathBuf> {
    if let Some(adapter) = means.device.adapter()? {
        eprintln!("Training on {adapter}");
    }
    let progress = Progress::new("Training", "steps");
    let mut recent = VecDeque::new();
    Ok(run.train_with(means, |step| {
        recent.push_front(step.loss.iter().map(|(_, term)| term).sum::<f32>());
        recent.truncate(SHOWN_STEPS);
        let loss = recent.iter().sum::<f32>() / recent.len() as f32;
        let note = format!("{} loss {loss:.3}", run.stage.name());
        progress.set(step.number, run.recipe.schedule.steps, note);
        ControlFlow::Continue(())
    })?)
}
