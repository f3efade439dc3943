//! Narrowing a search to some of the figures.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use gestus_neighbours::{Index, Rows};
use rusqlite::Connection;

use crate::{
    Area, Collection, Condition, Error, FigureId,
    catalogue::{figure, lock, select},
    connections,
    indexes::last_serial,
    metadata::conditions,
    records::Json,
    serials::Serials,
    sets,
    sources::Scope,
};

/// So many filters keep their selections, for as long as the catalogue does not change. In a
/// large collection, each takes up to 30 MB.
const KEPT: usize = 16;

/// What a figure must be to be found. All of it must hold; the default lets everything pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Its image is at or below one of these paths, or from one of these remote sources, if
    /// there are any.
    pub within: Vec<PathBuf>,
    pub min_score: Option<f32>,
    /// It has each of these own postures, or notations with their children.
    pub postures: Vec<String>,
    /// It is one of these: for a program's own criteria.
    pub figures: Option<Vec<FigureId>>,
    /// It is in this saved set.
    pub set: Option<String>,
    /// Its image's metadata meets one condition for each column that has any.
    pub fields: Vec<Condition>,
    /// Its artwork may have been made in or after this year. One without a date does not pass.
    pub from: Option<i32>,
    /// Likewise, in or before this year.
    pub to: Option<i32>,
    /// Its image's metadata has words that start like these, and any "quoted words" as they stand.
    pub text: Option<String>,
    /// Its place on a map lies in this.
    pub area: Option<Area>,
}

/// The embeddings that pass a filter, and perhaps some that are gone.
pub(crate) struct Selection {
    pub serials: Serials,
    /// The same as rows of the indexes that were asked about, by their files.
    rows: Mutex<Vec<(String, Arc<Rows>)>>,
}

impl Selection {
    pub fn new(serials: Serials) -> Self {
        Self { serials, rows: Mutex::default() }
    }

    pub fn rows(&self, file: &str, index: &Index) -> Arc<Rows> {
        let mut known = lock(&self.rows);
        let at = known.iter().position(|(name, _)| name == file).unwrap_or_else(|| {
            known
                .push((file.into(), Arc::new(index.rows_by(|serials| self.serials.bits(serials)))));
            known.len() - 1
        });
        Arc::clone(&known[at].1)
    }
}

/// The latest selections, the oldest first, each with the count of the catalogue's changes.
pub(crate) type Selections = Vec<(Filter, i64, Arc<Selection>)>;

fn within(catalogue: &Connection, paths: &[PathBuf]) -> Result<Serials, Error> {
    let (images, mut serials) =
        (format!("SELECT id FROM images WHERE {}", Scope::CONDITION), Serials::default());
    let sql = format!(
        "SELECT serial FROM figures JOIN embeddings ON figure = id WHERE image IN ({images})"
    );
    for path in paths {
        let scope = Scope::of(path);
        if !catalogue.prepare_cached(&images)?.exists(scope.parameters())? {
            return Err(Error::NothingWithin(path.clone()));
        }
        serials.add(catalogue, &sql, scope.parameters())?;
    }
    Ok(serials)
}

impl Collection {
    pub(crate) fn with_posture(
        &self,
        catalogue: &Connection,
        name: &str,
    ) -> Result<Serials, Error> {
        let (meant, mut serials) = (self.postures_meant(catalogue, name)?, Serials::default());
        let mut ledger = lock(self.ledger(catalogue));
        for posture in &meant {
            serials = serials.or(ledger.with_posture(catalogue, posture)?);
        }
        Ok(serials)
    }

    fn passing(&self, catalogue: &Connection, filter: &Filter) -> Result<Serials, Error> {
        let postures = filter.postures.iter().map(|name| self.with_posture(catalogue, name));
        let mut conditions: Vec<Serials> = postures.collect::<Result<_, _>>()?;
        if !filter.within.is_empty() {
            conditions.push(within(catalogue, &filter.within)?);
        }
        if let Some(score) = filter.min_score {
            conditions.push(Serials::of(lock(self.ledger(catalogue)).scores(catalogue)?, |&own| {
                own >= score
            }));
        }
        let members = filter.set.as_ref().map(|name| sets::members(catalogue, name)).transpose()?;
        for figures in [&filter.figures, &members].into_iter().flatten() {
            let sql = "SELECT serial FROM json_each(?) CROSS JOIN embeddings ON figure = value";
            conditions.push_mut(Serials::default()).add(catalogue, sql, [Json(figures)])?;
        }
        conditions.extend(conditions::passing(catalogue, || self.ledger(catalogue), filter)?);
        conditions.extend(filter.area.as_ref().map(|area| area.serials(catalogue)).transpose()?);
        match conditions.into_iter().reduce(|all, more| all.and(&more)) {
            Some(serials) => Ok(serials),
            None => last_serial(catalogue).map(Serials::up_to),
        }
    }

    /// `None` if everything passes.
    pub(crate) fn selection(
        &self,
        catalogue: &Connection,
        filter: &Filter,
    ) -> Result<Option<Arc<Selection>>, Error> {
        if *filter == Filter::default() {
            return Ok(None);
        }
        let changes = connections::changes(catalogue)?;
        let known = lock(&self.selections)
            .iter()
            .find(|kept| (&kept.0, kept.1) == (filter, changes))
            .map(|kept| Arc::clone(&kept.2));
        if known.is_some() {
            return Ok(known);
        }
        let selection = Arc::new(Selection::new(self.passing(catalogue, filter)?));
        let mut kept = lock(&self.selections);
        kept.retain(|&(_, then, _)| then >= changes);
        if kept.len() == KEPT {
            kept.remove(0);
        }
        kept.push((filter.clone(), changes, Arc::clone(&selection)));
        Ok(Some(selection))
    }

    /// The first so many figures that pass: in the order of the filter's list or set, or else by id.
    pub(crate) fn chosen(
        &self,
        catalogue: &Connection,
        filter: &Filter,
        most: usize,
    ) -> Result<Vec<FigureId>, Error> {
        let listed = match (&filter.figures, &filter.set) {
            (Some(figures), _) => figures
                .iter()
                .map(|&id| Ok(figure(catalogue, id)?.id))
                .collect::<Result<_, Error>>()?,
            (None, Some(name)) => sets::members(catalogue, name)?,
            (None, None) => {
                return match self.selection(catalogue, filter)? {
                    Some(selection) => selection.serials.figures(catalogue, most),
                    None => select(
                        catalogue,
                        "SELECT id FROM figures ORDER BY id LIMIT ?",
                        [most as i64],
                        |row| row.get(0),
                    ),
                };
            }
        };
        // A retired figure passes no filter, but can be asked for by its id.
        let set = filter.set.clone().filter(|_| filter.figures.is_some());
        let selection =
            self.selection(catalogue, &Filter { figures: None, set, ..filter.clone() })?;
        let (mut serial_of, mut seen) = (
            catalogue.prepare_cached("SELECT serial FROM embeddings WHERE figure = ?")?,
            HashSet::new(),
        );
        let passes = |&id: &FigureId| {
            seen.insert(id)
                && match &selection {
                    Some(selection) => serial_of
                        .query_row([id], |row| row.get(0))
                        .is_ok_and(|serial| selection.serials.has(serial)),
                    None => figure(catalogue, id).is_ok(),
                }
        };
        Ok(listed.into_iter().filter(passes).take(most).collect())
    }

    /// Like [`Self::selection`], without any embedding that is gone.
    pub(crate) fn existing(
        &self,
        catalogue: &Connection,
        filter: &Filter,
    ) -> Result<Serials, Error> {
        let selection = self.selection(catalogue, filter)?;
        let existing = lock(self.ledger(catalogue)).existing(catalogue)?.clone();
        Ok(match selection {
            Some(selection) => existing.and(&selection.serials),
            None => existing,
        })
    }
}
