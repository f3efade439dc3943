//! Adding pictures: first what there is to do, then doing it, an image per transaction.

mod plan;
pub(crate) mod read;
pub(crate) mod store;

use std::path::{Path, PathBuf};

use gestus_pose::Figure;
use gestus_vision::{Estimator, Picture, original, workers};
pub use plan::Plan;
use read::{Job, Reader};

use crate::{Collection, Error, Failure, failures, metadata};

/// The indexes and maps are brought up to date after so many images.
const TIDY_EVERY: usize = 100;

/// Whatever finds the figures of a picture: an [`Estimator`], or a program's own way.
pub trait Finder: Sync {
    /// Equal for two finders only if they give the same figures.
    fn identity(&self) -> String;

    fn find(&self, picture: &Picture) -> Result<Vec<Figure>, gestus_vision::Error>;
}

impl Finder for Estimator {
    fn identity(&self) -> String {
        Estimator::identity(self)
    }

    fn find(&self, picture: &Picture) -> Result<Vec<Figure>, gestus_vision::Error> {
        self.estimate(picture)
    }
}

/// What adding did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// The images that are new or were estimated anew.
    pub images: usize,
    /// The figures in those.
    pub figures: usize,
    /// The images that the collection had already, also under another name.
    pub unchanged: usize,
    pub failed: Vec<Failure>,
}

impl Added {
    pub(crate) fn pictures(&self) -> usize {
        self.images + self.unchanged + self.failed.len()
    }

    pub(crate) fn count(&mut self, path: &Path, outcome: &Outcome) {
        match outcome {
            Outcome::Added { figures } => {
                (self.images, self.figures) = (self.images + 1, self.figures + figures)
            }
            Outcome::Unchanged => self.unchanged += 1,
            Outcome::Failed(reason) => {
                self.failed.push(Failure { source: path.into(), reason: reason.clone() })
            }
        }
    }
}

impl std::ops::AddAssign for Added {
    fn add_assign(&mut self, more: Self) {
        self.images += more.images;
        self.figures += more.figures;
        self.unchanged += more.unchanged;
        self.failed.extend(more.failed);
    }
}

/// What became of one picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Added { figures: usize },
    Unchanged,
    Failed(String),
}

/// One picture is done, and stored.
#[derive(Clone, Debug)]
pub struct Progress<'a> {
    pub done: usize,
    /// It grows when more pages or more of a remote source come to light.
    pub total: usize,
    pub path: &'a Path,
    pub outcome: &'a Outcome,
}

impl Collection {
    /// Carries out a plan on all cores. Each image is stored as soon as it is done, so a run that
    /// is cut off loses nothing. A picture that cannot be read is recorded, and the rest goes on.
    pub fn add(
        &self,
        plan: Plan,
        finder: &impl Finder,
        on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        self.add_from(plan, finder, on_progress)
    }

    pub(crate) fn add_from(
        &self,
        plan: Plan,
        reader: &impl Reader,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let Plan { pending: mut round, summary: mut added, redo, metadata: joined } = plan;
        let (mut done, mut total) = (0_usize, round.len());
        // Later pages come last, so that a resumed run gives the same ids as a whole one.
        let mut later: Vec<PathBuf> =
            round.extract_if(.., |path| original::split_page(path).1 > 1).collect();
        while !(round.is_empty() && later.is_empty()) {
            let read = |path: &PathBuf| reader.read(self, Job::local(path), redo);
            workers::for_each(&round, read, |path, reading| {
                let outcome = match reading? {
                    Ok(reading) => {
                        let pages = if reading.page == 1 { reading.pages } else { 1 };
                        later.extend((2..=pages).map(|page| original::page_path(path, page)));
                        total += pages as usize - 1;
                        self.write(|catalogue| {
                            let (image, outcome) = self.store(catalogue, path, &reading)?;
                            let record = joined.as_ref().and_then(|joined| joined.record(path));
                            record
                                .map(|record| metadata::merge(catalogue, image, &record))
                                .transpose()?;
                            Ok(outcome)
                        })?
                    }
                    Err(cause) => {
                        self.write(|catalogue| failures::record(catalogue, path, cause, None))?
                    }
                };
                added.count(path, &outcome);
                done += 1;
                on_progress(Progress { done, total, path, outcome: &outcome });
                if done.is_multiple_of(TIDY_EVERY) { self.tidy(&mut |_| {}) } else { Ok(()) }
            })?;
            later.sort_by(|a, b| original::split_page(a).cmp(&original::split_page(b)));
            round = std::mem::take(&mut later);
        }
        self.settle().map(|()| added)
    }
}
