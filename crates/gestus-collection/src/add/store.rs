//! Giving a picture that has been read its row: a new one, its own, or the one it has moved from.

use std::path::Path;

use gestus_vision::original;
use rusqlite::{Connection, params};

use super::read::{Reading, twins};
use crate::{
    Collection, Error, ImageId, Outcome, StoredImage,
    catalogue::{image_at, select},
    failures,
    records::path_bytes,
    revise,
};

/// An image whose place another has taken waits under this name, as its path and its source, for
/// its file to turn up in the same run.
pub const REPLACED: &str = "#replaced";

/// Removes an image, but keeps its figures for the day that its file turns up. They go with `heir`.
fn dissolve(catalogue: &Connection, image: ImageId, heir: ImageId) -> Result<(), Error> {
    revise::retire(catalogue, image)?;
    catalogue.execute("UPDATE retired SET image = ? WHERE image = ?", (heir, image))?;
    catalogue.execute("DELETE FROM images WHERE id = ?", [image])?;
    Ok(())
}

/// The image that has these bytes already, now at `path`.
pub fn claim(
    catalogue: &Connection,
    path: &Path,
    reading: &Reading,
) -> Result<Option<StoredImage>, Error> {
    let twins = twins(catalogue, path, &reading.look.checksum, reading.page)?;
    let Some((same, true)) = twins.into_iter().next() else { return Ok(None) };
    if same.path != path {
        let park = "UPDATE images SET path = CAST(?1 || '/' || id || '/' || ?2 AS BLOB), source = ?1 WHERE path = ?3";
        catalogue.execute(park, (REPLACED, same.id, path_bytes(path)))?;
        catalogue.execute(
            "UPDATE images SET path = ?, source = NULL WHERE id = ?",
            (path_bytes(path), same.id),
        )?;
    }
    let mut touch =
        catalogue.prepare_cached("UPDATE images SET stamp = ?, pages = ? WHERE id = ?")?;
    touch.execute((&reading.stamp, reading.pages, same.id))?;
    Ok(Some(same))
}

impl Collection {
    /// An image that was only touched or moved stays as it is.
    pub(crate) fn store(
        &self,
        catalogue: &Connection,
        path: &Path,
        reading: &Reading,
    ) -> Result<(ImageId, Outcome), Error> {
        failures::forget(catalogue, path)?;
        match claim(catalogue, path, reading)? {
            Some(same) if same.models == reading.models => Ok((same.id, Outcome::Unchanged)),
            _ => self.store_anew(catalogue, path, reading, None, revise::Mode::Estimate),
        }
    }

    /// Gives the image at `path` these figures. A new image gets the id `wanted`, if there is one.
    pub(crate) fn store_anew(
        &self,
        catalogue: &Connection,
        path: &Path,
        reading: &Reading,
        wanted: Option<ImageId>,
        mode: revise::Mode,
    ) -> Result<(ImageId, Outcome), Error> {
        let Reading { stamp, look, page, pages, models, .. } = reading;
        let earlier = image_at(catalogue, path)?.map(|image| image.id);
        if let Some(image) = earlier {
            revise::retire(catalogue, image)?;
            for lost in (pages + 1..).take_while(|_| *page == 1) {
                let Some(lost) = image_at(catalogue, &original::page_path(path, lost))? else {
                    break;
                };
                dissolve(catalogue, lost.id, image)?;
            }
        }
        let (width, height) = look.size;
        let image: ImageId = catalogue
            .prepare_cached(
                "INSERT INTO images (id, path, stamp, checksum, width, height, models, page, pages, sketch)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
                 ON CONFLICT (id) DO UPDATE SET (stamp, checksum, width, height, models, pages, sketch) = (?3, ?4, ?5, ?6, ?7, ?9, ?10)
                 RETURNING id",
            )?
            .query_row(
                params![earlier.or(wanted), path_bytes(path), stamp, look.checksum, width, height, models, page, pages, look.sketch],
                |row| row.get(0),
            )?;
        let poses = revise::install(catalogue, image, reading, mode)?;
        self.describe_now(catalogue, &poses)?;
        Ok((image, Outcome::Added { figures: poses.len() }))
    }

    /// Ends a run: gives up the images whose files have not turned up, and tidies.
    pub fn settle(&self) -> Result<(), Error> {
        let waiting = format!("{} WHERE source = ?", StoredImage::SELECT);
        let waiting =
            |catalogue: &Connection| select(catalogue, &waiting, [REPLACED], StoredImage::from_row);
        if !self.snapshot(waiting)?.is_empty() {
            self.write(|catalogue| {
                waiting(catalogue)?.iter().try_for_each(|image| {
                    let heir = image.path.file_name().and_then(|name| name.to_str()?.parse().ok());
                    dissolve(catalogue, image.id, heir.map_or(image.id, ImageId))
                })
            })?;
        }
        self.tidy(&mut |_| {})
    }
}
