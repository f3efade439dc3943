//! What a user changes by hand. Searches see it at once, estimating again keeps it, and it can be
//! undone an image at a time, the latest first.

use gestus_embedding::QueryError;
use gestus_pose::{Figure, Pose};
use rusqlite::{Connection, Row, params};

use crate::{
    Collection, Error, FigureId, ImageId, Origin, StoredFigure,
    catalogue::{figure, image, models_of, select},
    records::PoseColumn,
    revise::{self, Incoming},
};

/// A correction can be undone as long as its file is the same.
const UNDOABLE: &str = "image = ?1 AND checksum = (SELECT checksum FROM images WHERE id = ?1)";

pub(crate) fn images(catalogue: &Connection) -> Result<Vec<ImageId>, Error> {
    let sql = "SELECT image FROM figures WHERE origin != 'estimated'
               UNION SELECT image FROM retired JOIN images ON images.id = image WHERE origin = 'rejected' AND retired.checksum = images.checksum ORDER BY 1";
    select(catalogue, sql, [], |row| row.get(0))
}

/// Notes a figure as it was, or with no `origin` that it was not there.
fn remember(
    catalogue: &Connection,
    stored: &StoredFigure,
    origin: Option<Origin>,
) -> Result<(), Error> {
    let (Figure { bbox, score, pose }, models) = (stored.figure, models_of(catalogue, stored.id)?);
    let checksum = image(catalogue, stored.image)?.checksum;
    catalogue.execute(
        "INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        params![
            stored.id,
            stored.image,
            bbox.x,
            bbox.y,
            bbox.width,
            bbox.height,
            score,
            PoseColumn(pose),
            origin,
            models,
            checksum
        ],
    )?;
    Ok(())
}

fn retire_as(catalogue: &Connection, id: FigureId, origin: Origin) -> Result<(), Error> {
    revise::retire_where(catalogue, "id", id.0)?;
    catalogue.execute("UPDATE retired SET origin = ? WHERE id = ?", (origin, id))?;
    Ok(())
}

impl Collection {
    /// Stores a figure in place of the one with its id.
    fn put(&self, catalogue: &Connection, stored: StoredFigure, models: &str) -> Result<(), Error> {
        let StoredFigure { id, image, figure, origin } = stored;
        catalogue.execute("DELETE FROM figures WHERE id = ?", [id])?;
        revise::insert(catalogue, image, Incoming { figure, origin, id: Some(id) }, Some(models))?;
        match origin {
            Origin::Rejected => retire_as(catalogue, id, origin),
            _ => self.describe_now(catalogue, &[(id, figure.pose)]),
        }
    }

    fn change(&self, id: FigureId, change: impl FnOnce(&mut StoredFigure)) -> Result<(), Error> {
        self.write(|catalogue| {
            let (mut stored, models) = (figure(catalogue, id)?, models_of(catalogue, id)?);
            remember(catalogue, &stored, Some(stored.origin))?;
            change(&mut stored);
            self.put(catalogue, stored, &models)
        })?;
        self.tidy(&mut |_| {})
    }

    /// Gives a figure another pose.
    pub fn correct(&self, figure: FigureId, pose: &Pose) -> Result<(), Error> {
        pose.check_finite().map_err(QueryError::from)?;
        self.change(figure, |stored| {
            stored.figure.pose = *pose;
            if stored.origin != Origin::Imported {
                stored.origin = Origin::Corrected;
            }
        })
    }

    /// Says that something is no figure.
    pub fn reject(&self, figure: FigureId) -> Result<(), Error> {
        self.change(figure, |stored| stored.origin = Origin::Rejected)
    }

    /// Adds a figure that was missed. `models` names what gave it its pose.
    pub fn add_figure(&self, to: ImageId, figure: Figure, models: &str) -> Result<FigureId, Error> {
        figure.pose.check_finite().map_err(QueryError::from)?;
        let id = self.write(|catalogue| {
            let bbox = figure.bbox.intersection(&image(catalogue, to)?.bounds());
            let figure = Figure {
                bbox: bbox.ok_or(Error::Invalid("the box is outside the image".into()))?,
                ..figure
            };
            let id = revise::insert(
                catalogue,
                to,
                Incoming::new(figure, Origin::Corrected),
                Some(models),
            )?;
            remember(
                catalogue,
                &StoredFigure { id, image: to, figure, origin: Origin::Corrected },
                None,
            )?;
            self.describe_now(catalogue, &[(id, figure.pose)]).map(|()| id)
        })?;
        self.tidy(&mut |_| {}).map(|()| id)
    }

    /// Takes back an image's latest correction, if it has one, and returns its figure.
    pub fn undo(&self, image: ImageId) -> Result<Option<FigureId>, Error> {
        let sql = format!(
            "SELECT figure, image, x, y, width, height, score, pose, ifnull(origin, 'rejected'), models, id, origin IS NULL
             FROM corrections WHERE {UNDOABLE} ORDER BY id DESC LIMIT 1"
        );
        let read = |row: &Row| {
            Ok((
                StoredFigure::from_row(row)?,
                row.get::<_, String>(9)?,
                row.get::<_, i64>(10)?,
                row.get(11)?,
            ))
        };
        let undone = self.write(|catalogue| {
            let Some((before, models, correction, was_added)) =
                select(catalogue, &sql, [image], read)?.pop()
            else {
                return Ok(None);
            };
            catalogue.execute("DELETE FROM corrections WHERE id = ?", [correction])?;
            match was_added {
                true => {
                    catalogue.execute("DELETE FROM members WHERE figure = ?", [before.id])?;
                    retire_as(catalogue, before.id, Origin::Estimated)?
                }
                false => self.put(catalogue, before, &models)?,
            }
            Ok(Some(before.id))
        })?;
        self.tidy(&mut |_| {}).map(|()| undone)
    }

    /// How many of an image's corrections can be undone.
    pub fn undoable(&self, image: ImageId) -> Result<usize, Error> {
        let sql = format!("SELECT count(*) FROM corrections WHERE {UNDOABLE}");
        Ok(self.connection().query_row(&sql, [image], |row| row.get::<_, u32>(0))? as usize)
    }

    /// The images with a figure that has been corrected, rejected or imported, by id.
    pub fn corrected_images(&self) -> Result<Vec<ImageId>, Error> {
        images(&self.connection())
    }
}
