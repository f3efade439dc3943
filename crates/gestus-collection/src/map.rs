//! The map of a body part: made once by PaCMAP, stored, and extended with new figures.

use std::sync::Arc;

use gestus_neighbours::{
    Search,
    map::{self, Place},
};
use gestus_pose::Part;
use rusqlite::{Connection, OptionalExtension};

use crate::{
    Collection, Error, FigureId,
    filter::{Selection, Serials},
    indexes::last_serial,
};

/// A new figure is placed among so many of its nearest.
const NEIGHBOURS: usize = 8;

/// The figures that show a part, each at its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub part: Part,
    pub spots: Vec<Spot>,
    /// How many of them were placed after the map was made.
    pub later: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub figure: FigureId,
    pub place: Place,
    /// The part's best notation.
    pub notation: Option<Arc<str>>,
}

/// The serials up to which a map was made, and up to which it has places.
fn extent(catalogue: &Connection, part: Part) -> Result<Option<(i64, i64)>, Error> {
    let mut row = catalogue.prepare_cached("SELECT projected, through FROM maps WHERE part = ?")?;
    Ok(row.query_row([part.name()], |row| row.try_into()).optional()?)
}

fn store(
    catalogue: &Connection,
    part: Part,
    serials: &[i64],
    places: &[Place],
) -> Result<(), Error> {
    let mut insert = catalogue.prepare_cached("INSERT INTO places VALUES (?, ?, ?, ?)")?;
    for (serial, [x, y]) in serials.iter().zip(places) {
        insert.execute((part.name(), serial, x, y))?;
    }
    Ok(())
}

impl Collection {
    /// The steps that [`Self::make_map`] counts.
    pub const MAP_STEPS: usize = map::STEPS;

    /// Makes the part's map anew, and stores it. `on_step` is told how many steps are done.
    pub fn make_map(&self, part: Part, on_step: impl FnMut(usize)) -> Result<(), Error> {
        let (all, describer) = self.snapshot(|catalogue| self.vectors(catalogue, part, 0))?;
        if all.vectors.is_empty() {
            return Err(Error::NothingToMap(part));
        }
        let places = map::project(&all.vectors, on_step).map_err(Error::Memory)?;
        self.write(|catalogue| {
            if self.describer(catalogue)?.identity != describer.identity {
                return Err(Error::OtherVersion);
            }
            catalogue.execute("DELETE FROM maps WHERE part = ?", [part.name()])?;
            catalogue
                .execute("INSERT INTO maps VALUES (?1, ?2, ?2)", (part.name(), all.through))?;
            store(catalogue, part, &all.serials, &places)
        })?;
        self.place_new(part)
    }

    /// Gives each new figure a place among its nearest of those that made the map. No other moves.
    pub(crate) fn place_new(&self, part: Part) -> Result<(), Error> {
        let is_due = |catalogue: &Connection| {
            let last = last_serial(catalogue)?;
            Ok(extent(catalogue, part)?.filter(|&(_, through)| through < last))
        };
        if self.snapshot(is_due)?.is_none() {
            return Ok(());
        }
        self.write(|catalogue| {
            let Some((projected, through)) = is_due(catalogue)? else { return Ok(()) };
            let (new, _) = self.vectors(catalogue, part, through)?;
            let originals = Selection::new(Serials::up_to(projected));
            let mut place_of = catalogue
                .prepare_cached("SELECT x, y FROM places WHERE part = ? AND serial = ?")?;
            let mut places = Vec::new();
            self.with_searchable(catalogue, part, |searchable| {
                for vector in &new.vectors {
                    let mut neighbours = Vec::new();
                    for found in searchable
                        .nearest(Search::new(&[(*vector, 1.0)], NEIGHBOURS), Some(&originals))
                    {
                        let place = place_of
                            .query_row((part.name(), found.key), |row| <(f32, f32)>::try_from(row));
                        neighbours
                            .extend(place.optional()?.map(|place| (found.distance, place.into())));
                    }
                    places.push(map::place_among(&neighbours));
                }
                Ok(())
            })?;
            match places.into_iter().collect::<Option<Vec<Place>>>() {
                Some(places) => store(catalogue, part, &new.serials, &places)?,
                // Nothing is left of the figures that made the map.
                None => drop(catalogue.execute("DELETE FROM maps WHERE part = ?", [part.name()])?),
            }
            catalogue.execute(
                "UPDATE maps SET through = ? WHERE part = ?",
                (new.through, part.name()),
            )?;
            Ok(())
        })
    }

    /// The part's stored map, if it has one.
    pub fn map(&self, part: Part) -> Result<Option<Map>, Error> {
        self.place_new(part)?;
        self.snapshot(|catalogue| {
            let Some((projected, _)) = extent(catalogue, part)? else { return Ok(None) };
            let mut spots = catalogue.prepare(
                "SELECT serial, figure, x, y,
                     (SELECT posture FROM postures WHERE serial = places.serial AND rank >= 0 AND part = ?1 ORDER BY rank)
                 FROM places JOIN embeddings USING (serial) WHERE part = ?1",
            )?;
            let (mut map, mut notations) = (Map { part, spots: Vec::new(), later: 0 }, Vec::<Arc<str>>::new());
            for row in spots.query_map([part.name()], |row| row.try_into())? {
                let (serial, figure, x, y, notation): (i64, _, _, _, Option<String>) = row?;
                let notation = notation.map(|notation| match notations.iter().find(|known| ***known == notation) {
                    Some(known) => Arc::clone(known),
                    None => Arc::clone(notations.push_mut(notation.into())),
                });
                map.later += usize::from(serial > projected);
                map.spots.push(Spot { figure, place: [x, y], notation });
            }
            map.spots.sort_by_key(|spot| spot.figure);
            Ok(Some(map))
        })
    }
}
