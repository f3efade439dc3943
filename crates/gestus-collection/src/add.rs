//! Adding pictures: first what there is to do, then doing it, an image per transaction.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use gestus_pose::Figure;
use gestus_vision::{Estimator, Picture, PictureError, files, workers};
use rusqlite::{Connection, params};

use crate::{
    Collection, Error, Failure, ImageId, StoredImage,
    catalogue::forget_failure,
    records::{PoseColumn, path_bytes},
    sources::{self, Found},
};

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

/// What adding some sources would do.
#[derive(Debug)]
pub struct Plan {
    /// The pictures that are new, have changed, or failed before.
    pub pending: Vec<PathBuf>,
    /// What there is to report even if nothing is pending.
    pub summary: Added,
    redo: bool,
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
    pub total: usize,
    pub path: &'a Path,
    pub outcome: &'a Outcome,
}

/// A picture with its figures, ready to be stored.
struct Reading {
    stamp: String,
    checksum: String,
    size: (u32, u32),
    models: String,
    figures: Vec<Figure>,
}

impl Collection {
    /// Compares what was found with the catalogue, and brings the list of failures up to date.
    /// With `redo`, images that other models estimated are pending too.
    pub fn plan(&self, found: Found, redo: bool) -> Result<Plan, Error> {
        let mut plan = Plan { pending: Vec::new(), summary: Added::default(), redo };
        let below_roots = sources::below(&found.roots);
        for path in &found.pictures {
            let unchanged = !redo
                && self.image_at(path)?.is_some_and(|image| {
                    files::stamp(path).is_ok_and(|stamp| stamp == image.stamp)
                });
            if unchanged {
                plan.summary.unchanged += 1;
            } else {
                plan.pending.push(path.clone());
            }
        }

        let pending: HashSet<&PathBuf> = plan.pending.iter().collect();
        let earlier = self.status()?.failed;
        self.write(|catalogue| {
            let mut settled = earlier
                .iter()
                .map(|failure| &failure.source)
                .filter(|path| below_roots(path) && !pending.contains(path));
            settled.try_for_each(|path| forget_failure(catalogue, path))?;
            found
                .failed
                .iter()
                .try_for_each(|failure| record_failure(catalogue, &failure.source, &failure.reason))
        })?;
        plan.summary.failed = found.failed;
        Ok(plan)
    }

    /// Carries out a plan on all cores. Each image is stored as soon as it is done, so a run that
    /// is cut off loses nothing. A picture that cannot be read is recorded, and the rest goes on.
    pub fn add(
        &self,
        plan: Plan,
        finder: &impl Finder,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let (mut added, mut done) = (plan.summary, 0_usize);
        let read = |path: &PathBuf| self.read(path, finder, plan.redo);
        workers::for_each(&plan.pending, read, |path, reading| {
            let outcome = match reading? {
                Ok(reading) => self.write(|catalogue| {
                    let outcome = store(catalogue, path, &reading)?;
                    self.describe_new(catalogue).map(|()| outcome)
                })?,
                Err(cause) => {
                    self.write(|catalogue| record_failure(catalogue, path, &cause.to_string()))?;
                    Outcome::Failed(cause.to_string())
                }
            };
            match &outcome {
                Outcome::Added { figures } => {
                    (added.images, added.figures) = (added.images + 1, added.figures + figures)
                }
                Outcome::Unchanged => added.unchanged += 1,
                Outcome::Failed(reason) => {
                    added.failed.push(Failure { source: path.clone(), reason: reason.clone() })
                }
            }
            done += 1;
            on_progress(Progress { done, total: plan.pending.len(), path, outcome: &outcome });
            if done.is_multiple_of(TIDY_EVERY) { self.tidy(&mut |_| {}) } else { Ok(()) }
        })?;
        self.tidy(&mut |_| {}).map(|()| added)
    }

    /// The inner error is this picture's alone; the outer one ends the run.
    fn read(
        &self,
        path: &Path,
        finder: &impl Finder,
        redo: bool,
    ) -> Result<Result<Reading, PictureError>, Error> {
        // The header comes first, so that a huge file of another kind is never read through.
        let identify =
            || Ok((Picture::size_of(path)?, files::stamp(path)?, files::checksum_of(path)?));
        let (size, stamp, checksum) = match identify() {
            Ok(identity) => identity,
            Err(cause) => return Ok(Err(cause)),
        };
        let models = finder.identity();
        let usable =
            |twin: &StoredImage| twin.models == models || (!redo && is_same_image(twin, path));
        let twins = twins(&self.connection(), path, &checksum)?;
        if let Some(twin) = twins.into_iter().find(usable) {
            let figures =
                self.figures_of(twin.id)?.into_iter().map(|stored| stored.figure).collect();
            // Unless the twin's own file has changed, and was stored between the two questions.
            if self.image(twin.id).is_ok_and(|now| now.checksum == checksum) {
                return Ok(Ok(Reading { stamp, checksum, size, models: twin.models, figures }));
            }
        }
        Ok(match Picture::open(path) {
            Ok(picture) => {
                Ok(Reading { stamp, checksum, size, models, figures: finder.find(&picture)? })
            }
            Err(cause) => Err(cause),
        })
    }
}

/// Images with these bytes: the one at `path` first, then those that may have moved there. A
/// museum's "no picture" file can stand a thousand times, so only a few others are looked at.
fn twins(
    catalogue: &Connection,
    path: &Path,
    checksum: &str,
) -> rusqlite::Result<Vec<StoredImage>> {
    let select = StoredImage::SELECT;
    let mut query = catalogue.prepare_cached(&format!(
        "{select} WHERE path = ?1 AND checksum = ?2
         UNION ALL SELECT * FROM ({select} WHERE checksum = ?2 AND path != ?1 LIMIT 32)"
    ))?;
    let mut twins: Vec<StoredImage> = query
        .query_map((path_bytes(path), checksum), StoredImage::from_row)?
        .collect::<Result<_, _>>()?;
    twins.sort_by_cached_key(|twin| (twin.path != path, !is_same_image(twin, path)));
    Ok(twins)
}

/// Whether an image with the same bytes is the one at `path`, perhaps moved there.
fn is_same_image(twin: &StoredImage, path: &Path) -> bool {
    twin.path == path || sources::is_gone(&twin.path)
}

/// An image that was only touched or moved keeps its ids; any other gets new figures.
fn store(catalogue: &Connection, path: &Path, reading: &Reading) -> Result<Outcome, Error> {
    let Reading { stamp, checksum, size: (width, height), models, figures } = reading;
    forget_failure(catalogue, path)?;
    for twin in twins(catalogue, path, checksum)? {
        if twin.models == *models && is_same_image(&twin, path) {
            catalogue.execute(
                "DELETE FROM images WHERE path = ? AND id != ?",
                (path_bytes(path), twin.id),
            )?;
            catalogue.execute(
                "UPDATE images SET path = ?, stamp = ? WHERE id = ?",
                (path_bytes(path), stamp, twin.id),
            )?;
            return Ok(Outcome::Unchanged);
        }
    }
    let image: ImageId = catalogue
        .prepare_cached(
            "INSERT INTO images (path, stamp, checksum, width, height, models) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (path) DO UPDATE SET stamp = ?2, checksum = ?3, width = ?4, height = ?5, models = ?6
             RETURNING id",
        )?
        .query_row(params![path_bytes(path), stamp, checksum, width, height, models], |row| row.get(0))?;
    catalogue.prepare_cached("DELETE FROM figures WHERE image = ?")?.execute([image])?;
    let mut insert = catalogue.prepare_cached("INSERT INTO figures (image, x, y, width, height, score, pose) VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    for Figure { bbox, score, pose } in figures {
        insert.execute(params![
            image,
            bbox.x,
            bbox.y,
            bbox.width,
            bbox.height,
            score,
            PoseColumn(*pose)
        ])?;
    }
    Ok(Outcome::Added { figures: figures.len() })
}

fn record_failure(catalogue: &Connection, path: &Path, reason: &str) -> Result<(), Error> {
    let insert = "INSERT OR REPLACE INTO failures (path, reason) VALUES (?, ?)";
    catalogue.execute(insert, (path_bytes(path), reason))?;
    Ok(())
}
