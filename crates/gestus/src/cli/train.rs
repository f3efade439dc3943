//! `gestus train`.

use std::{collections::VecDeque, io::Write, ops::ControlFlow, path::PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use gestus_train::{Recipe, Run};
use gestus_vision::network::Stage;

use super::{Common, progress::Progress};

/// The loss shown is the mean of this many steps.
const SHOWN_STEPS: usize = 20;

#[derive(Args)]
pub struct Train {
    #[command(subcommand)]
    network: Network,
}

#[derive(Subcommand)]
enum Network {
    /// The network that finds figures
    Detector(Options),
    /// The network that estimates poses
    Keypoints(Options),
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
}

impl Train {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (stage, options) = match self.network {
            Network::Detector(options) => (Stage::Detector, options),
            Network::Keypoints(options) => (Stage::Keypoints, options),
        };
        let recipe = Recipe::read(&options.recipe)?;
        let data = options.data.unwrap_or_else(|| options.recipe.with_file_name(""));
        let run = Run {
            stage,
            recipe,
            data,
            out: options.out,
            start: options.start,
            base: common.models().base,
        };
        let progress = Progress::new("Training", "steps");
        let mut recent = VecDeque::new();
        let weights = run.train(|step| {
            recent.push_front(step.loss.iter().map(|(_, term)| term).sum::<f32>());
            recent.truncate(SHOWN_STEPS);
            let loss = recent.iter().sum::<f32>() / recent.len() as f32;
            progress.set(step.number, run.recipe.schedule.steps, format!("loss {loss:.3}"));
            ControlFlow::Continue(())
        })?;
        Ok(writeln!(std::io::stdout(), "{}", weights.display())?)
    }
}
