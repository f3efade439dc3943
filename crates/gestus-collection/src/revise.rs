//! Giving an image new figures without losing an id, a correction or a member of a set.
//!
//! All its figures are retired first. Then each new figure takes the id of the retired one that it
//! overlaps, and those that a user has worked on return as they were.

use gestus_pose::{Affine, Figure, Pose};
use rusqlite::{Connection, Row, params};

use crate::{
    Error, FigureId, ImageId, Origin, StoredFigure, StoredImage, add::read::Reading,
    catalogue::select, records::PoseColumn, sketch::Sketch,
};

/// Two boxes in one picture that overlap so much hold the same figure.
const SAME_FIGURE: f32 = 0.4;

/// They have to overlap so much if it is not sure that the picture is the same.
const SURELY_SAME_FIGURE: f32 = 0.9;

/// What tells whether two files show the same picture.
pub struct Look {
    pub checksum: String,
    pub size: (u32, u32),
    /// An image from format 2 or before has none.
    pub sketch: Option<Sketch>,
}

impl Look {
    pub fn of(catalogue: &Connection, image: &StoredImage) -> Result<Self, Error> {
        let mut sketch = catalogue.prepare_cached("SELECT sketch FROM images WHERE id = ?")?;
        let sketch = sketch.query_row([image.id], |row| row.get(0))?;
        Ok(Self { checksum: image.checksum.clone(), size: (image.width, image.height), sketch })
    }

    /// Whether the sizes have the same proportions, but for rounding.
    pub fn is_same_shape(a: (u32, u32), b: (u32, u32)) -> bool {
        let aspect = |(width, height): (u32, u32)| width as f32 / height as f32;
        (aspect(a) / aspect(b) - 1.0).abs() < 0.01
    }

    pub fn is_enlargement(large: (u32, u32), small: (u32, u32)) -> bool {
        (small.0..=1 << 20).contains(&large.0) && Self::is_same_shape(large, small)
    }

    /// `None` if that cannot be told.
    fn shows_same_as(&self, other: &Self) -> Option<bool> {
        if self.checksum == other.checksum {
            return Some(true);
        } else if !Self::is_same_shape(self.size, other.size) {
            return Some(false);
        }
        Some(self.sketch.as_ref()?.is_like(other.sketch.as_ref()?))
    }
}

/// A figure in the coordinates of its picture at another size.
pub fn rescaled(figure: Figure, from: (u32, u32), to: (u32, u32)) -> Figure {
    if from == to {
        return figure;
    }
    let map = Affine::scale(to.0 as f32 / from.0 as f32, to.1 as f32 / from.1 as f32);
    Figure { bbox: map.apply_to_rect(&figure.bbox), pose: figure.pose.transformed(&map), ..figure }
}

#[derive(Clone, Copy)]
pub struct Incoming {
    pub figure: Figure,
    pub origin: Origin,
    /// The id that it gets if it is no earlier figure; by default the next.
    pub id: Option<FigureId>,
}

impl Incoming {
    pub fn new(figure: Figure, origin: Origin) -> Self {
        Self { figure, origin, id: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// What a user has corrected or imported goes before the new figures.
    Estimate,
    /// The new figures go before all.
    Import,
}

struct Retired {
    stored: StoredFigure,
    models: String,
    is_in_set: bool,
    look: Look,
}

impl Retired {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let size = (row.get("image_width")?, row.get("image_height")?);
        let look = Look { checksum: row.get("checksum")?, size, sketch: row.get("sketch")? };
        let (models, is_in_set) = (row.get("models")?, row.get("is_in_set")?);
        Ok(Self { stored: StoredFigure::from_row(row)?, models, is_in_set, look })
    }
}

/// Must come before the image's row is changed.
pub fn retire(catalogue: &Connection, image: ImageId) -> Result<(), Error> {
    retire_where(catalogue, "image", image.0)
}

/// `column` is `image` or `id`.
pub fn retire_where(catalogue: &Connection, column: &str, id: i64) -> Result<(), Error> {
    let copy = format!("INSERT INTO retired
        SELECT f.id, image, x, y, f.width, f.height, score, pose, origin, ifnull(f.models, i.models),
            checksum, page, sketch, i.width, i.height
        FROM figures f JOIN images i ON i.id = image WHERE f.{column} = ?");
    catalogue.prepare_cached(&copy)?.execute([id])?;
    catalogue.prepare_cached(&format!("DELETE FROM figures WHERE {column} = ?"))?.execute([id])?;
    Ok(())
}

/// For each new figure the earlier one that it is, the best pairs first.
fn pair(earlier: &[(Retired, bool)], incoming: &[Incoming]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (old, (retired, is_sure)) in earlier.iter().enumerate() {
        let least = if *is_sure { SAME_FIGURE } else { SURELY_SAME_FIGURE };
        let overlaps = incoming.iter().map(|new| new.figure.bbox.iou(&retired.stored.figure.bbox));
        pairs.extend(
            overlaps
                .enumerate()
                .filter(|&(_, overlap)| overlap >= least)
                .map(|(new, overlap)| (overlap, new, old)),
        );
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut partners, mut is_taken) = (vec![None; incoming.len()], vec![false; earlier.len()]);
    for (_, new, old) in pairs {
        if partners[new].is_none() && !is_taken[old] {
            (partners[new], is_taken[old]) = (Some(old), true);
        }
    }
    partners
}

/// Stores the figures of an image that has none, and gives their ids and poses.
pub fn install(
    catalogue: &Connection,
    image: ImageId,
    reading: &Reading,
    mode: Mode,
) -> Result<Vec<(FigureId, Pose)>, Error> {
    let sql = "SELECT *, EXISTS (SELECT 1 FROM members WHERE figure = id) AS is_in_set FROM retired
               WHERE image = ? OR checksum = ? AND page = ? ORDER BY id";
    let mut earlier = Vec::new();
    for mut retired in
        select(catalogue, sql, (image, &reading.look.checksum, reading.page), Retired::from_row)?
    {
        retired.stored.figure =
            rescaled(retired.stored.figure, retired.look.size, reading.look.size);
        let is_same = retired.look.shows_same_as(&reading.look);
        earlier.extend((is_same != Some(false)).then_some((retired, is_same.is_some())));
    }
    // Ground truth says which figures there are, so no estimate joins it.
    let is_annotated = |(retired, is_sure): &(Retired, bool)| {
        *is_sure && retired.stored.origin == Origin::Imported
    };
    let is_closed = mode == Mode::Estimate && earlier.iter().any(is_annotated);
    let incoming = if is_closed { &[] } else { &reading.figures[..] };
    let partners = pair(&earlier, incoming);

    let mut chosen: Vec<(Incoming, Option<&str>)> = Vec::new();
    for (at, (Retired { stored, models, is_in_set, .. }, is_sure)) in earlier.iter().enumerate() {
        let partner = partners.iter().position(|&old| old == Some(at)).map(|new| incoming[new]);
        // It stays retired, and takes the estimate that has found it again with it.
        if stored.origin == Origin::Rejected && (mode == Mode::Estimate || partner.is_none()) {
            continue;
        }
        let stays = match (mode, stored.origin, partner) {
            (Mode::Import, origin, partner) => {
                *is_sure && origin == Origin::Corrected && partner.is_none()
            }
            (_, Origin::Estimated, partner) => {
                *is_sure && *is_in_set && partner.is_none() && !is_closed
            }
            (_, _, partner) => *is_sure || partner.is_some(),
        };
        let id = Some(stored.id);
        if stays {
            chosen.push((
                Incoming { id, ..Incoming::new(stored.figure, stored.origin) },
                Some(models),
            ));
        } else if let Some(new) = partner {
            chosen.push((Incoming { id, ..new }, None));
        } else if mode == Mode::Import && *is_sure {
            // It has been taken out of the ground truth, and must not return as part of it.
            catalogue
                .execute("UPDATE retired SET origin = ? WHERE id = ?", (Origin::Estimated, id))?;
        }
    }
    let unknown = incoming.iter().zip(&partners).filter(|(_, partner)| partner.is_none());
    chosen.extend(unknown.map(|(&new, _)| (new, None)));

    chosen
        .into_iter()
        .map(|(new, models)| Ok((insert(catalogue, image, new, models)?, new.figure.pose)))
        .collect()
}

/// Stores a figure that is new or retired. Without `models` it has those of its image.
pub fn insert(
    catalogue: &Connection,
    image: ImageId,
    new: Incoming,
    models: Option<&str>,
) -> Result<FigureId, Error> {
    let Incoming { figure: Figure { bbox, score, pose }, origin, id } = new;
    catalogue.prepare_cached("DELETE FROM retired WHERE id = ?")?.execute([id])?;
    let sql = "INSERT INTO figures (id, image, x, y, width, height, score, pose, origin, models) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let row = params![
        id,
        image,
        bbox.x,
        bbox.y,
        bbox.width,
        bbox.height,
        score,
        PoseColumn(pose),
        origin,
        models
    ];
    Ok(FigureId(catalogue.prepare_cached(sql)?.insert(row)?))
}
