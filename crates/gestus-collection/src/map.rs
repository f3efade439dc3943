//! The map of a body part: made once by PaCMAP, stored, and extended with new figures.

use std::sync::Arc;

use gestus_neighbours::{
    Search,
    map::{self, Place},
};
use gestus_pose::{Part, Point, Rect};
use rusqlite::{Connection, OptionalExtension};

use crate::{
    Collection, Error, FigureId, Filter, catalogue::select, filter::Selection,
    indexes::last_serial, serials::Serials,
};

/// A new figure is placed among so many of its nearest.
const NEIGHBOURS: usize = 8;

/// The figures that show a part, each at its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub part: Part,
    pub spots: Vec<Spot>,
    /// Of how many the spots are a sample, or all.
    pub total: usize,
    /// Of the whole map, whatever the filter.
    pub bounds: Rect,
    /// How many of the total were placed after the map was made.
    pub later: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub figure: FigureId,
    pub place: Place,
    /// The part's best notation.
    pub notation: Option<Arc<str>>,
    /// The middle of its artwork's years.
    pub year: Option<i32>,
}

/// A polygon on a part's map.
#[derive(Clone, Debug, PartialEq)]
pub struct Area {
    pub part: Part,
    pub corners: Vec<Place>,
}

impl Area {
    /// By the even-odd rule.
    fn contains(&self, [x, y]: Place) -> bool {
        let edges = self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        let crosses = |([x1, y1], [x2, y2]): &(&Place, &Place)| {
            (*y1 > y) != (*y2 > y) && x < x1 + (y - y1) / (y2 - y1) * (x2 - x1)
        };
        edges.filter(crosses).count() % 2 == 1
    }

    pub(crate) fn serials(&self, catalogue: &Connection) -> Result<Serials, Error> {
        let mut serials = Serials::default();
        each_place(catalogue, self.part, |serial, place| {
            if self.contains(place) {
                serials.insert(serial);
            }
        })?;
        Ok(serials)
    }
}

fn each_place(
    catalogue: &Connection,
    part: Part,
    mut visit: impl FnMut(i64, Place),
) -> Result<(), Error> {
    let mut places = catalogue.prepare_cached("SELECT serial, x, y FROM places WHERE part = ?")?;
    for row in places.query_map([part.name()], |row| row.try_into())? {
        let (serial, x, y) = row?;
        visit(serial, [x, y]);
    }
    Ok(())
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
        self.map_of(part, &Filter::default(), usize::MAX)
    }

    /// The figures on the part's stored map that pass a filter, or an even sample of at most so many.
    pub fn map_of(&self, part: Part, filter: &Filter, most: usize) -> Result<Option<Map>, Error> {
        self.place_new(part)?;
        self.snapshot(|catalogue| {
            let Some((projected, _)) = extent(catalogue, part)? else { return Ok(None) };
            let (passing, mut places, mut bounds) = (self.existing(catalogue, filter)?, Vec::new(), None::<Rect>);
            each_place(catalogue, part, |serial, [x, y]| {
                bounds = Some(bounds.unwrap_or(Rect::new(x, y, 0.0, 0.0)).including(Point::new(x, y)));
                places.extend(passing.has(serial).then_some((serial, [x, y])));
            })?;
            let (total, later) = (places.len(), places.iter().filter(|&&(serial, _)| serial > projected).count());
            let mut about = catalogue.prepare_cached(
                "SELECT figure, (SELECT posture FROM postures WHERE serial = ?1 AND rank >= 0 AND part = ?2 ORDER BY rank),
                     (SELECT (earliest + latest) / 2 FROM captions WHERE image = (SELECT image FROM figures WHERE id = figure))
                 FROM embeddings WHERE serial = ?1",
            )?;
            let (mut spots, mut notations, shown) = (Vec::new(), Vec::<Arc<str>>::new(), total.min(most));
            for (serial, place) in (0..shown).map(|at| places[at * total / shown]) {
                let row = about.query_row((serial, part.name()), |row| <(_, Option<String>, _)>::try_from(row));
                let Some((figure, notation, year)) = row.optional()? else { continue };
                let notation = notation.map(|notation| match notations.iter().find(|known| ***known == notation) {
                    Some(known) => Arc::clone(known),
                    None => Arc::clone(notations.push_mut(notation.into())),
                });
                spots.push(Spot { figure, place, notation, year });
            }
            spots.sort_by_key(|spot| spot.figure);
            Ok(Some(Map { part, spots, total, later, bounds: bounds.unwrap_or_default() }))
        })
    }

    /// A figure's place on the part's stored map.
    pub fn place(&self, part: Part, figure: FigureId) -> Result<Option<Place>, Error> {
        let sql =
            "SELECT x, y FROM embeddings JOIN places USING (serial) WHERE figure = ? AND part = ?";
        Ok(select(&self.connection(), sql, (figure, part.name()), |row| {
            Ok([row.get(0)?, row.get(1)?])
        })?
        .pop())
    }
}
