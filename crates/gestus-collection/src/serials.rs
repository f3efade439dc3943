//! Sets of embeddings.

use rusqlite::{Connection, Params};

use crate::{Error, FigureId};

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
            self.insert(serial?);
        }
        Ok(())
    }

    /// Their figures by rising id, and at most so many.
    pub fn figures(&self, catalogue: &Connection, most: usize) -> Result<Vec<FigureId>, Error> {
        let mut all =
            catalogue.prepare_cached("SELECT serial, figure FROM embeddings ORDER BY figure")?;
        let passing = |row: &rusqlite::Row| Ok(self.has(row.get(0)?).then_some(row.get(1)?));
        let passing = all.query_map([], passing)?.filter_map(Result::transpose);
        Ok(passing.take(most.min(self.count())).collect::<Result<_, _>>()?)
    }

    pub fn insert(&mut self, serial: i64) {
        let serial = serial as usize;
        self.0.resize(self.0.len().max(serial / 64 + 1), 0);
        self.0[serial / 64] |= 1 << (serial % 64);
    }

    pub fn remove(&mut self, serial: i64) {
        if let Some(word) = self.0.get_mut(serial as usize / 64) {
            *word &= !(1 << (serial % 64));
        }
    }

    /// The places of the entries that pass a test.
    pub fn of<T>(entries: &[T], passes: impl Fn(&T) -> bool) -> Self {
        let word = |entries: &[T]| {
            entries.iter().rfold(0, |word, entry| word << 1 | u64::from(passes(entry)))
        };
        Self(entries.chunks(64).map(word).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, &word)| {
            let rest = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rest.take_while(|&rest| rest != 0)
                .map(move |rest| 64 * at + rest.trailing_zeros() as usize)
        })
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.0.truncate(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
        self
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
        self
    }
}
