//! `gestus add`.

mod metadata;
mod remote;

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Result, ensure};
use clap::Args;
use gestus::{
    Added, Collection, DEFAULT_MIN_SCORE, Options,
    collection::{Joined, Outcome, sources},
};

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
    let (images, figures) = (count(added.images, "image"), count(added.figures, "figure"));
    format!(
        "{verb} {images} with {figures}; {} unchanged, {} failed.",
        added.unchanged,
        added.failed.len()
    )
}

/// Local sources with their catalogue, both read before anything is changed.
pub(super) struct Local {
    found: sources::Found,
    joined: Option<Joined>,
}

impl Indexing {
    pub fn options(&self, common: &Common) -> Options {
        Options { models: common.models(), min_score: self.min_score, redo: self.redo }
    }

    pub fn survey(&self, sources: &[PathBuf]) -> Result<Local> {
        let found = sources::find(sources)?;
        Ok(Local { joined: self.catalogue.join(&found.pictures)?, found })
    }

    /// Adds the sources with a progress bar.
    pub fn run(
        &self,
        common: &Common,
        collection: &Collection,
        Local { found, joined }: Local,
        tell: impl Fn(usize, usize),
    ) -> Result<Added> {
        let roots = found.roots.clone();
        found
            .failed
            .iter()
            .for_each(|failure| super::progress::skipped(&failure.source, &failure.reason));
        let mut plan = collection.plan(found, self.redo)?;
        if let Some(joined) = joined {
            metadata::apply(collection, &joined)?;
            plan.metadata = Some(Arc::new(joined));
        }
        let mut bar = bar("Indexing");
        let added = gestus::carry_out(collection, plan, &self.options(common), |progress| {
            bar(&progress);
            tell(progress.done, progress.total);
        })?;

        let missing = collection.missing(&roots)?;
        if let Some(first) = missing.first() {
            let (gone, example) =
                (count(missing.len(), "image"), printable(&first.path.display().to_string()));
            eprintln!(
                "The collection keeps {gone} whose file is gone, such as {example}; `gestus remove --missing FOLDER` forgets them."
            );
        }
        Ok(added)
    }
}

impl Add {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (local, remote) = self.remote.sort(&self.sources, common)?;
        check_sources(&local)?;
        if self.dry_run {
            let found = sources::find(&local)?;
            found
                .failed
                .iter()
                .for_each(|failure| super::progress::skipped(&failure.source, &failure.reason));
            for path in &found.pictures {
                writeln!(io::stdout(), "picture   {}", printable(&path.display().to_string()))?;
            }
            return remote.iter().try_for_each(|source| self.remote.list(source));
        }
        // A remote source's pictures are not known before they are fetched.
        let is_joined_last = local.is_empty() || !remote.is_empty();
        let survey = match is_joined_last {
            true => self
                .how
                .catalogue
                .check()
                .and_then(|()| Ok(Local { found: sources::find(&local)?, joined: None }))?,
            false => self.how.survey(&local)?,
        };
        let collection = match self.sources.is_empty() {
            true => common.open_collection()?,
            false => common.create_collection(&common.collection_folder()?)?,
        };
        let mut added = self.how.run(common, &collection, survey, |_, _| {})?;
        added += self.remote.harvest(&remote, &collection, &self.how.options(common))?;
        if is_joined_last && self.how.catalogue.is_given() {
            let named: Vec<PathBuf> =
                remote.iter().map(|source| source.name().into()).chain(local).collect();
            let images = if named.is_empty() {
                collection.images()?
            } else {
                collection.images_within(&named, |_| true)?
            };
            let joined = self
                .how
                .catalogue
                .join(&images.into_iter().map(|image| image.path).collect::<Vec<_>>())?;
            let changed = joined.map_or(Ok(0), |joined| metadata::apply(&collection, &joined))?;
            if self.sources.is_empty() {
                return Ok(writeln!(
                    io::stdout(),
                    "Updated the metadata of {}.",
                    count(changed, "image")
                )?);
            }
        }
        Ok(writeln!(io::stdout(), "{}", summary("Added", &added))?)
    }
}
