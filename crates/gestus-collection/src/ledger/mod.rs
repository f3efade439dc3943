//! What filters and counts need of every figure, kept in memory.
//!
//! Each piece is read when it is first needed, and from then on only what has changed since.

mod stored;

use std::{collections::HashMap, sync::Arc};

use gestus_catalogue::{Span, text::caseless};
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use crate::{Error, ImageId, catalogue::select, metadata::conditions, serials::Serials};

/// So many columns are kept.
const COLUMNS: usize = 8;

/// The owner of a serial that does not exist.
const NOBODY: u32 = u32::MAX;

/// The last id that a table with AUTOINCREMENT has given.
pub fn last_id(catalogue: &Connection, table: &str) -> Result<i64, Error> {
    let mut last = catalogue
        .prepare_cached("SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = ?")?;
    Ok(last.query_row([table], |row| row.get(0))?)
}

/// Numbers the images from 0 without gaps, which their ids may have.
#[derive(Default, Serialize, Deserialize)]
pub struct Slots {
    /// For the ids that are low enough, as they nearly always are.
    by_id: Vec<u32>,
    others: HashMap<ImageId, u32>,
    count: u32,
}

impl Slots {
    fn of(&mut self, image: ImageId) -> usize {
        let slot = match usize::try_from(image.0) {
            Ok(id @ ..16_000_000) => {
                self.by_id.resize(self.by_id.len().max(id + 1), NOBODY);
                &mut self.by_id[id]
            }
            _ => self.others.entry(image).or_insert(NOBODY),
        };
        if *slot == NOBODY {
            (*slot, self.count) = (self.count, self.count + 1);
        }
        *slot as usize
    }

    /// For each slot, whether it is one of these images'.
    pub fn marked(&mut self, images: &[ImageId]) -> Vec<bool> {
        let mut marks = Vec::new();
        images.iter().for_each(|&image| *entry(&mut marks, self.of(image), false) = true);
        marks
    }
}

fn entry<T: Clone>(entries: &mut Vec<T>, at: usize, blank: T) -> &mut T {
    entries.resize(entries.len().max(at + 1), blank);
    &mut entries[at]
}

/// Something of each image's metadata.
#[derive(Serialize, Deserialize)]
pub struct PerImage<T> {
    pub by_slot: Vec<Option<T>>,
    revision: i64,
}

impl<T> Default for PerImage<T> {
    fn default() -> Self {
        Self { by_slot: Vec::new(), revision: 0 }
    }
}

impl<T: Clone> PerImage<T> {
    /// The statements end in a condition, and give an `image` with what `read` takes.
    fn update(
        &mut self,
        catalogue: &Connection,
        slots: &mut Slots,
        statements: &[String],
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<(), Error> {
        let (since, latest) = (self.revision, last_id(catalogue, "revisions")?);
        if latest <= since {
            return Ok(());
        }
        let (revised, mut only) =
            (format!("SELECT image FROM revisions WHERE id > {since}"), String::new());
        // Where much has changed, all is read sooner than that is looked up.
        if since == 0 || 4 * (latest - since) as usize > self.by_slot.len() {
            self.by_slot.clear();
        } else {
            for image in catalogue.prepare(&revised)?.query_map([], |row| row.get(0))? {
                *entry(&mut self.by_slot, slots.of(image?), None) = None;
            }
            only = format!("AND image IN ({revised})");
        }
        for sql in statements {
            let mut statement = catalogue.prepare(&format!("{sql} {only}"))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                *entry(&mut self.by_slot, slots.of(row.get(0)?), None) = Some(read(row)?);
            }
        }
        self.revision = latest;
        Ok(())
    }
}

#[derive(Default)]
pub struct Column {
    /// Each once.
    pub values: Vec<Arc<str>>,
    places: HashMap<Arc<str>, u32>,
    /// Places among the values.
    pub cells: PerImage<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub slots: Slots,
    /// The slot of each serial's image.
    owners: Vec<u32>,
    existing: Serials,
    /// The last serial and the last departure that those two know of.
    through: (i64, i64),
    /// By serial, up to the last that was looked at.
    scores: Vec<f32>,
    years: PerImage<Span>,
    /// The one used last comes last.
    #[serde(skip)]
    columns: Vec<(String, Column)>,
    /// By name and the id of an own one, with the last serial that was looked at.
    postures: HashMap<(String, i64), (Serials, i64)>,
}

impl Ledger {
    pub fn existing(&mut self, catalogue: &Connection) -> Result<&Serials, Error> {
        let (serial, departure) = self.through;
        let latest = last_id(catalogue, "embeddings")?;
        if latest > serial {
            // At first it goes along the two indexes, and never reads a pose or an embedding.
            let sql = match serial {
                0 => {
                    "SELECT serial, image FROM figures INDEXED BY figures_by_image CROSS JOIN embeddings ON figure = id WHERE ? = 0"
                }
                _ => {
                    "SELECT serial, image FROM embeddings CROSS JOIN figures ON figure = id WHERE serial > ?"
                }
            };
            for row in catalogue.prepare_cached(sql)?.query_map([serial], |row| row.try_into())? {
                let (serial, image): (i64, ImageId) = row?;
                *entry(&mut self.owners, serial as usize, NOBODY) = self.slots.of(image) as u32;
                self.existing.insert(serial);
            }
            self.through.0 = latest;
        }
        let sql = "SELECT id, serial FROM departed WHERE id > iif(?, (SELECT max(id) - 1 FROM departed), ?)";
        for (id, gone) in
            select(catalogue, sql, (serial == 0, departure), |row| <(i64, i64)>::try_from(row))?
        {
            self.existing.remove(gone);
            self.through.1 = id;
        }
        Ok(&self.existing)
    }

    /// The embeddings of the images whose slots are marked.
    pub fn of_images(&mut self, catalogue: &Connection, marks: &[bool]) -> Result<Serials, Error> {
        self.existing(catalogue)?;
        Ok(Serials::of(&self.owners, |&slot| marks.get(slot as usize) == Some(&true)))
    }

    /// How many of these existing embeddings each slot's image has.
    pub fn per_image(&self, serials: &Serials) -> Vec<u32> {
        let mut counts = vec![0; self.slots.count as usize];
        serials.iter().for_each(|serial| counts[self.owners[serial] as usize] += 1);
        counts
    }

    /// Each serial's score. One that does not exist may have any.
    pub fn scores(&mut self, catalogue: &Connection) -> Result<&[f32], Error> {
        let sql = "SELECT serial, score FROM embeddings CROSS JOIN figures ON figure = id WHERE serial >= ?";
        for row in catalogue
            .prepare_cached(sql)?
            .query_map([self.scores.len() as i64], |row| row.try_into())?
        {
            let (serial, score): (i64, f32) = row?;
            *entry(&mut self.scores, serial as usize, f32::NAN) = score;
        }
        Ok(&self.scores)
    }

    pub fn years(&mut self, catalogue: &Connection) -> Result<&[Option<Span>], Error> {
        let sql = "SELECT image, earliest, latest FROM captions WHERE earliest IS NOT NULL".into();
        let span = |row: &Row| Ok(Span { earliest: row.get(1)?, latest: row.get(2)? });
        self.years.update(catalogue, &mut self.slots, &[sql], span)?;
        Ok(&self.years.by_slot)
    }

    pub fn column(&mut self, catalogue: &Connection, name: &str) -> Result<&Column, Error> {
        let (statements, name) = (conditions::statements(catalogue, name)?, caseless(name));
        let known = self.columns.iter().position(|(known, _)| *known == name);
        let mut column = known.map(|at| self.columns.remove(at).1).unwrap_or_default();
        let Column { values, places, cells } = &mut column;
        cells.update(catalogue, &mut self.slots, &statements, |row| {
            let value = row.get_ref(1)?.as_str().unwrap_or_default();
            Ok(places.get(value).copied().unwrap_or_else(|| {
                places.insert(Arc::clone(values.push_mut(value.into())), values.len() as u32 - 1);
                values.len() as u32 - 1
            }))
        })?;
        self.columns.drain(..(self.columns.len() + 1).saturating_sub(COLUMNS));
        Ok(&self.columns.push_mut((name, column)).1)
    }

    /// The embeddings that have this very posture, and perhaps some that are gone.
    pub fn with_posture(
        &mut self,
        catalogue: &Connection,
        posture: &str,
    ) -> Result<&Serials, Error> {
        let own =
            select(catalogue, "SELECT id FROM own_postures WHERE name = ?", [posture], |row| {
                row.get::<_, i64>(0)
            })?;
        let (serials, through) =
            self.postures.entry((posture.into(), own.into_iter().sum::<i64>())).or_default();
        let latest = last_id(catalogue, "embeddings")?;
        if latest > *through {
            let sql = match latest - *through {
                ..10_000 => "SELECT serial FROM postures WHERE serial > ? AND +posture = ?",
                _ => "SELECT serial FROM postures WHERE +serial > ? AND posture = ?",
            };
            serials.add(catalogue, sql, (*through, posture))?;
            *through = latest;
        }
        Ok(serials)
    }
}
