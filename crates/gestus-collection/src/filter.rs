//! Narrowing a search to some of the figures.

use std::{
    path::{MAIN_SEPARATOR, PathBuf},
    sync::{Arc, Mutex},
};

use gestus_neighbours::{Index, Rows};
use rusqlite::{Connection, Params};

use crate::{Collection, Error, FigureId, catalogue::lock, records::path_bytes, sources};

/// So many filters keep their selections, for as long as the catalogue does not change. In a
/// large collection, each takes up to 30 MB.
const KEPT: usize = 6;

/// What a figure must be to be found. All of it must hold; the default lets everything pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Its image is at or below one of these paths, if there are any.
    pub within: Vec<PathBuf>,
    pub min_score: Option<f32>,
    /// It has each of these own postures, or notations with their children.
    pub postures: Vec<String>,
    /// It is one of these: for a program's own criteria.
    pub figures: Option<Vec<FigureId>>,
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
    let sql = "SELECT serial FROM images JOIN figures ON image = images.id JOIN embeddings ON figure = figures.id
               WHERE path BETWEEN ? AND ?";
    let mut serials = Serials::default();
    for given in paths {
        let path = sources::resolve(given);
        let (file, separator) = (path_bytes(&path), MAIN_SEPARATOR as u8);
        let folder = [file.strip_suffix(&[separator]).unwrap_or(file), &[separator]].concat();
        let ranges = [
            (file.to_vec(), file.to_vec()),
            (folder.clone(), [&folder[..], &[u8::MAX; 8]].concat()),
        ];
        let mut has_image = false;
        for (first, last) in &ranges {
            has_image |= catalogue
                .prepare_cached("SELECT 1 FROM images WHERE path BETWEEN ? AND ?")?
                .exists((first, last))?;
            serials.add(catalogue, sql, (first, last))?;
        }
        if !has_image {
            return Err(Error::NothingWithin(given.clone()));
        }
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
        if let Some(figures) = &filter.figures {
            let serials = conditions.push_mut(Serials::default());
            figures.iter().try_for_each(|id| {
                serials.add(catalogue, "SELECT serial FROM embeddings WHERE figure = ?", [id])
            })?;
        }
        Ok(conditions.into_iter().reduce(Serials::and).unwrap_or_default())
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
