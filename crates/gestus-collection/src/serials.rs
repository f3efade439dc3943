//! Sets of embeddings.

use rusqlite::{Connection, Params};

use crate::{Error, FigureId, catalogue::select, records::Json};

/// So many are looked up sooner than they are met in going through all figures.
const FEW: usize = 5000;

/// Some embeddings, a bit for each serial.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Serials(Vec<u64>);

impl Serials {
    pub fn up_to(last: i64) -> Self {
        let mut words = vec![u64::MAX; last as usize / 64];
        words.push(u64::MAX >> (63 - last % 64));
        Self(words)
    }

    pub fn has(&self, serial: i64) -> bool {
        self.0.get(serial as usize / 64).is_some_and(|word| word >> (serial as usize % 64) & 1 == 1)
    }

    /// For each of up to 64 rising serials, whether it is one of these. The first is the lowest bit.
    pub fn bits(&self, serials: &[i64]) -> u64 {
        let (first, last) = (serials[0] as usize, serials[serials.len() - 1] as usize);
        let word = |at: usize| self.0.get(at).copied().unwrap_or(0);
        if last - first + 1 == serials.len() {
            let two = u128::from(word(first / 64 + 1)) << 64 | u128::from(word(first / 64));
            return (two >> (first % 64)) as u64 & u64::MAX >> (64 - serials.len());
        } else if last - first < 1024 && (first / 64..=last / 64).all(|at| word(at) == 0) {
            return 0;
        }
        serials.iter().rfold(0, |bits, &serial| bits << 1 | u64::from(self.has(serial)))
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
        if self.count() <= FEW {
            let sql = "SELECT figure FROM json_each(?) CROSS JOIN embeddings ON serial = value ORDER BY figure LIMIT ?";
            return select(
                catalogue,
                sql,
                (Json(self.iter().collect::<Vec<_>>()), most.min(FEW) as i64),
                |row| row.get(0),
            );
        }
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

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn bits_are_those_of_each_serial(members in prop::collection::vec(0..400_i64, 0..200), first in 0..400_i64, step in 1..4_usize, count in 1..=64_usize) {
            let mut serials = Serials::default();
            members.iter().for_each(|&serial| serials.insert(serial));
            let asked: Vec<i64> = (first..).step_by(step).take(count).collect();
            let expected = asked.iter().enumerate().map(|(at, serial)| u64::from(members.contains(serial)) << at);
            prop_assert_eq!(serials.bits(&asked), expected.sum::<u64>());
        }
    }
}
