//! `gestus add`.

mod flow;
mod metadata;
mod parts;
mod remote;
mod slurm;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::Args;
pub(super) use flow::{Survey, Way};
use gestus::{
    Added, DEFAULT_MIN_SCORE, Options,
    collection::{
        Outcome,
        shards::{Order, Shard},
        sources,
    },
};
pub use parts::Merge;

use super::{Common, count, printable, progress::Progress, score};

#[derive(Args)]
pub struct Add {
    /// Folders, pictures, zip archives, IIIF addresses or files, or the word "wikidata"
    #[arg(required_unless_present = "metadata", value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Only list what the sources hold; of a remote one, what its first document names
    #[arg(long, conflicts_with = "metadata")]
    dry_run: bool,
    #[command(flatten)]
    how: Indexing,
    #[command(flatten)]
    remote: remote::Remote,
    /// Add only the Ith of N shares, to a part that `gestus merge` joins with the others
    #[arg(
        long,
        env = "GESTUS_SHARD",
        requires = "sources",
        conflicts_with = "dry_run",
        help_heading = "Many machines",
        value_name = "I/N"
    )]
    shard: Option<Shard>,
    #[command(flatten)]
    slurm: slurm::Slurm,
}

#[derive(Args)]
pub(super) struct Indexing {
    /// The score from which a box counts as a figure
    #[arg(long, default_value_t = DEFAULT_MIN_SCORE, value_parser = score, value_name = "SCORE")]
    min_score: f32,
    /// Also estimate again the images that other models or another --min-score estimated
    #[arg(long)]
    redo: bool,
    #[command(flatten)]
    catalogue: metadata::Metadata,
}

/// Fails on a mistyped source before a collection is made for it.
pub(super) fn check_sources(sources: &[PathBuf]) -> Result<()> {
    for source in sources {
        ensure!(
            source.try_exists().unwrap_or(true),
            "{} does not exist; name a folder or a picture",
            source.display()
        );
    }
    Ok(())
}

/// A progress bar that names what fails.
pub(super) fn bar(action: &'static str) -> impl FnMut(&gestus::Progress) {
    let (bar, mut figures) = (Progress::new(action, "images"), 0);
    move |progress| {
        match progress.outcome {
            Outcome::Added { figures: found } => figures += found,
            Outcome::Unchanged => {}
            Outcome::Failed(reason) => bar.skipped(progress.path, reason),
        }
        bar.set(progress.done, progress.total, count(figures, "figure"));
    }
}

pub(super) fn summary(verb: &str, added: &Added) -> String {
    if *added == Added::default() {
        return "Found no pictures; Gestus reads JPEG, PNG, WebP, GIF, BMP, TIFF and JPEG 2000."
            .into();
    }
    format!("{verb} {}", counts(added))
}

fn counts(added: &Added) -> String {
    let (images, figures) = (count(added.images, "image"), count(added.figures, "figure"));
    format!(
        "{images} with {figures}; {} unchanged, {} failed.",
        added.unchanged,
        added.failed.len()
    )
}

impl Indexing {
    pub fn options(&self, common: &Common) -> Options {
        Options { models: common.models(), min_score: self.min_score, redo: self.redo }
    }

    pub fn order(&self, local: &[PathBuf]) -> Order {
        let local = local.iter().map(|source| sources::resolve(source)).collect();
        Order { local, catalogue: self.catalogue.catalogue(), redo: self.redo, ..Order::default() }
    }
}

impl Add {
    fn list(&self, order: &Order) -> Result<()> {
        let found = sources::find(&order.local)?;
        found
            .failed
            .iter()
            .for_each(|failure| super::progress::skipped(&failure.source, &failure.reason));
        for path in &found.pictures {
            writeln!(io::stdout(), "picture   {}", printable(&path.display().to_string()))?;
        }
        order.remote.iter().try_for_each(|source| self.remote.list(source))
    }

    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (local, remote) = self.remote.sort(&self.sources, common)?;
        check_sources(&local)?;
        let order = Order { remote, limit: self.remote.limit, ..self.how.order(&local) };
        let (options, manners) = (self.how.options(common), self.remote.manners());
        let said = if self.dry_run {
            return self.list(&order);
        } else if let Some(shard) = self.shard {
            metadata::check(&order)?;
            let added = parts::add_shard(shard, &order, &options, &manners, common)?;
            format!("Shard {shard}: {}", counts(&added))
        } else if let Some(shards) = self.slurm.shards() {
            Survey::of(order.clone())?;
            return self.slurm.run(shards, order, &options, &common.collection_folder()?);
        } else {
            let survey = Survey::of(order)?;
            let collection = match self.sources.is_empty() {
                true => common.open_collection()?,
                false => common.create_collection(&common.collection_folder()?)?,
            };
            let (added, changed) =
                survey.carry_out(&collection, Way::Estimate(&options, &manners), |_, _| {})?;
            match self.sources.is_empty() {
                true => format!("Updated the metadata of {}.", count(changed, "image")),
                false => summary("Added", &added),
            }
        };
        Ok(writeln!(io::stdout(), "{said}")?)
    }
}
