//! Narrowing a search to some of the figures.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use gestus_neighbours::{Index, Rows};
use rusqlite::{Connection, Params};

use crate::{
    Collection, Condition, Error, FigureId, catalogue::lock, indexes::last_serial,
    metadata::conditions, records::Json, sets, sources::Scope,
};

/// So many filters keep their selections, for as long as the catalogue does not change. In a
/// large collection, each takes up to 30 MB.
const KEPT: usize = 6;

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
}

/// Some embeddings, a bit for each serial.
#[derive(Clone, Default)]
pub(crate) struct Serials(Vec<u64>);

impl Serials {
    pub fn up_to(last: i64) -> Self {
        let mut words = vec![u64::MAX; last as usize / 64];
        words.push(u64::MAX >> (63 - last % 64));
        Self(words)
    }

    pub fn has(&self, serial: i64) -> bool {
        self.0.get(serial as usize / 64).is_some_and(|word| word >> (serial % 64) & 1 == 1)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Adds the serials that a statement gives.
    pub fn add(
        &mut self,
        catalogue: &Connection,
        sql: &str,
        parameters: impl Params,
    ) -> Result<(), Error> {
        for serial in
            catalogue.prepare_cached(sql)?.query_map(parameters, |row| row.get::<_, i64>(0))?
        {
            let serial = serial? as usize;
            self.0.resize(self.0.len().max(serial / 64 + 1), 0);
            self.0[serial / 64] |= 1 << (serial % 64);
        }
        Ok(())
    }

    /// Their figures, by rising id.
    pub fn figures(&self, catalogue: &Connection) -> Result<Vec<FigureId>, Error> {
        let mut all = catalogue.prepare("SELECT serial, figure FROM embeddings ORDER BY figure")?;
        let passing = |row: &rusqlite::Row| Ok(self.has(row.get(0)?).then_some(row.get(1)?));
        Ok(all.query_map([], passing)?.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    fn and(self, other: Self) -> Self {
        Self(self.0.into_iter().zip(other.0).map(|(a, b)| a & b).collect())
    }
}

/// The embeddings that pass a filter.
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
            known.push((file.into(), Arc::new(index.rows(|serial| self.serials.has(serial)))));
            known.len() - 1
        });
        Arc::clone(&known[at].1)
    }
}

/// The latest selections, the oldest first.
#[derive(Default)]
pub(crate) struct Selections {
    /// Counts the changes by other connections, and by this one.
    version: (i64, u64),
    kept: Vec<(Filter, Arc<Selection>)>,
}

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
        let mut serials = Serials::default();
        for posture in self.postures_meant(catalogue, name)? {
            serials.add(catalogue, "SELECT serial FROM postures WHERE posture = ?", [posture])?;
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
            let sql = "SELECT serial FROM figures JOIN embeddings ON figure = id WHERE score >= ?";
            conditions.push_mut(Serials::default()).add(catalogue, sql, [score])?;
        }
        let members = filter.set.as_ref().map(|name| sets::members(catalogue, name)).transpose()?;
        for figures in [&filter.figures, &members].into_iter().flatten() {
            let sql = "SELECT serial FROM json_each(?) CROSS JOIN embeddings ON figure = value";
            conditions.push_mut(Serials::default()).add(catalogue, sql, [Json(figures)])?;
        }
        if let Some(images) = conditions::passing(catalogue, filter)? {
            let sql = "SELECT serial FROM json_each(?) CROSS JOIN figures ON image = value CROSS JOIN embeddings ON figure = figures.id";
            conditions.push_mut(Serials::default()).add(catalogue, sql, [Json(images)])?;
        }
        match conditions.into_iter().reduce(Serials::and) {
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
        let version = (
            catalogue.pragma_query_value(None, "data_version", |row| row.get(0))?,
            catalogue.total_changes(),
        );
        let mut selections = lock(&self.selections);
        if selections.version != version {
            *selections = Selections { version, kept: Vec::new() };
        }
        if let Some((_, selection)) = selections.kept.iter().find(|(known, _)| known == filter) {
            return Ok(Some(Arc::clone(selection)));
        }
        let selection = Arc::new(Selection::new(self.passing(catalogue, filter)?));
        if selections.kept.len() == KEPT {
            selections.kept.remove(0);
        }
        selections.kept.push((filter.clone(), Arc::clone(&selection)));
        Ok(Some(selection))
    }
}
