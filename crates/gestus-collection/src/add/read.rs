//! The work on one picture that needs no transaction: telling it, and finding its figures.

use std::path::Path;

use gestus_vision::{
    Picture, PictureError,
    original::{self, Original},
};
use rusqlite::Connection;

use super::store::REPLACED;
use crate::{
    Collection, Error, Finder, Origin, StoredImage,
    catalogue::{figures_of, image_at, select},
    records::path_bytes,
    revise::{Incoming, Look},
    sketch::Sketch,
};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// What the catalogue calls it.
    pub path: &'a Path,
    /// Where its bytes are.
    pub file: &'a Path,
    /// The size of the image that the file is a smaller copy of.
    pub full_size: Option<(u32, u32)>,
}

impl<'a> Job<'a> {
    pub fn local(path: &'a Path) -> Self {
        Self { path, file: path, full_size: None }
    }
}

/// A picture with its figures, ready to be stored.
pub struct Reading {
    pub stamp: String,
    pub look: Look,
    pub page: u32,
    pub pages: u32,
    pub models: String,
    pub figures: Vec<Incoming>,
}

/// Images with these bytes: the one at `path` first, then those that have moved away from their
/// places, and then copies. A museum's "no picture" file can stand a thousand times, so only a few
/// are looked at. With each comes whether it is the image at `path`, and no copy.
pub(super) fn twins(
    catalogue: &Connection,
    path: &Path,
    checksum: &str,
    page: u32,
) -> Result<Vec<(StoredImage, bool)>, Error> {
    let own = image_at(catalogue, path)?.filter(|own| own.checksum == checksum);
    let sql =
        format!("{} WHERE checksum = ? AND page = ? AND path != ? LIMIT 32", StoredImage::SELECT);
    let others =
        select(catalogue, &sql, (checksum, page, path_bytes(path)), StoredImage::from_row)?;
    let judged = |other: StoredImage| {
        let has_moved = own.is_none() && has_left(&other);
        (other, has_moved)
    };
    let mut twins: Vec<_> = others.into_iter().map(judged).collect();
    twins.sort_by_key(|&(_, has_moved)| !has_moved);
    Ok(own.map(|own| (own, true)).into_iter().chain(twins).collect())
}

/// Whether an image's file is gone from its place, or another has taken that.
fn has_left(image: &StoredImage) -> bool {
    let is_other = || {
        original::stamp(&image.path).is_ok_and(|stamp| stamp != image.stamp)
            && Original::open(&image.path)
                .is_ok_and(|now| now.checksum().is_ok_and(|sum| sum != image.checksum))
    };
    image.path.starts_with(REPLACED)
        || !image.is_remote() && (original::is_gone(&image.path) || is_other())
}

impl Collection {
    /// A reading without figures, and the file to decode.
    pub(crate) fn identify(&self, job: Job) -> Result<(Reading, Original), PictureError> {
        // The stamp comes first, so that a change while the file is read shows the next time.
        let (stamp, opened) = (original::stamp(job.file)?, Original::open(job.file)?);
        let (file, page) = original::split_page(job.file);
        let first_page = (page > 1).then(|| image_at(&self.connection(), file).ok()?).flatten();
        let known = first_page.filter(|first| first.stamp == stamp);
        let checksum = known.map_or_else(|| opened.checksum(), |first| Ok(first.checksum))?;
        let size = job.full_size.filter(|&full| Look::is_enlargement(full, opened.size()));
        let look = Look { checksum, size: size.unwrap_or(opened.size()), sketch: None };
        let (pages, models, figures) = (opened.pages(), String::new(), Vec::new());
        Ok((Reading { stamp, look, page, pages, models, figures }, opened))
    }

    /// Gives a reading the figures that the collection has for its bytes, if those are to stay.
    pub(crate) fn recall(
        &self,
        reading: &mut Reading,
        path: &Path,
        redo: bool,
    ) -> Result<bool, Error> {
        self.snapshot(|catalogue| {
            for (twin, is_same) in twins(catalogue, path, &reading.look.checksum, reading.page)? {
                let figures = figures_of(catalogue, twin.id)?;
                let is_annotated = figures.iter().any(|stored| stored.origin == Origin::Imported);
                let is_current =
                    twin.models == reading.models && (twin.width, twin.height) == reading.look.size;
                if is_current || is_same && (is_annotated || !redo) {
                    reading.figures = figures
                        .iter()
                        .map(|stored| Incoming::new(stored.figure, stored.origin))
                        .collect();
                    (reading.look, reading.models) = (Look::of(catalogue, &twin)?, twin.models);
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}

/// The inner error is this picture's alone; the outer one ends the run.
pub type Read = Result<Result<Reading, String>, Error>;

/// Where readings come from.
pub trait Reader: Sync {
    fn models(&self) -> String;

    fn read(&self, collection: &Collection, job: Job, redo: bool) -> Read;
}

impl<F: Finder> Reader for F {
    fn models(&self) -> String {
        self.identity()
    }

    fn read(&self, collection: &Collection, job: Job, redo: bool) -> Read {
        let (mut reading, opened) = match collection.identify(job) {
            Ok(identified) => identified,
            Err(cause) => return Ok(Err(cause.to_string())),
        };
        reading.models = self.identity();
        if !collection.recall(&mut reading, job.path, redo)? {
            let picture = match Picture::decode(opened) {
                Ok(picture) => picture.standing_for(reading.look.size),
                Err(cause) => return Ok(Err(cause.to_string())),
            };
            let found = self.find(&picture)?.into_iter();
            reading.figures =
                found.map(|figure| Incoming::new(figure, Origin::Estimated)).collect();
            reading.look.sketch = Some(Sketch::of(&picture));
        }
        Ok(Ok(reading))
    }
}
