//! `gestus add` and `gestus remove`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::Args;
use gestus::{Collection, DEFAULT_MIN_SCORE, Options, collection::Outcome};

use super::{Common, count, printable, progress::Progress, score};

#[derive(Args)]
pub struct Add {
    /// Folders and pictures
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    how: Indexing,
}

#[derive(Args)]
pub(super) struct Indexing {
    /// The score from which a box counts as a figure
    #[arg(long, default_value_t = DEFAULT_MIN_SCORE, value_parser = score, value_name = "SCORE")]
    min_score: f32,
    /// Also estimate again the images that other models or another --min-score estimated
    #[arg(long)]
    redo: bool,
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

impl Indexing {
    /// Adds the sources with a progress bar, and returns a summary.
    pub fn run(
        &self,
        common: &Common,
        collection: &Collection,
        sources: &[PathBuf],
        tell: impl Fn(usize, usize),
    ) -> Result<String> {
        let options =
            Options { models: common.models(), min_score: self.min_score, redo: self.redo };
        let bar = Progress::new("Indexing", "images");
        let (mut figures, mut named) = (0, 0);
        let added = gestus::index(collection, sources, &options, |progress| {
            match progress.outcome {
                Outcome::Added { figures: found } => figures += found,
                Outcome::Unchanged => {}
                Outcome::Failed(reason) => {
                    named += 1;
                    bar.skipped(progress.path, reason);
                }
            }
            bar.set(progress.done, progress.total, count(figures, "figure"));
            tell(progress.done, progress.total);
        })?;
        // The unreadable folders come first in the list, and had no turn above.
        added.failed[..added.failed.len() - named]
            .iter()
            .for_each(|failure| bar.skipped(&failure.source, &failure.reason));

        let missing = collection.missing(sources)?;
        if let Some(first) = missing.first() {
            let (gone, example) =
                (count(missing.len(), "image"), printable(&first.path.display().to_string()));
            eprintln!(
                "The collection keeps {gone} whose file is gone, such as {example}; `gestus remove --missing FOLDER` forgets them."
            );
        }
        if added.images + added.unchanged + added.failed.len() == 0 {
            return Ok("Found no pictures; Gestus reads JPEG, PNG, WebP, GIF, BMP and TIFF.".into());
        }
        let (images, figures) = (count(added.images, "image"), count(added.figures, "figure"));
        Ok(format!(
            "Added {images} with {figures}; {} unchanged, {} failed.",
            added.unchanged,
            added.failed.len()
        ))
    }
}

impl Add {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        check_sources(&self.sources)?;
        let collection = common.create_collection(&common.collection_folder()?)?;
        let summary = self.how.run(common, &collection, &self.sources, |_, _| {})?;
        Ok(writeln!(io::stdout(), "{summary}")?)
    }
}

#[derive(Args)]
pub struct Remove {
    /// Folders and pictures, as they were added
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the images whose files are gone
    #[arg(long)]
    missing: bool,
}

impl Remove {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let removed = common.open_collection()?.remove(&self.paths, self.missing)?;
        Ok(writeln!(io::stdout(), "Removed {} from the collection.", count(removed, "image"))?)
    }
}
