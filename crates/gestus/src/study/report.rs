//! From votes to NDCG.

use serde::Serialize;

use super::{Error, Study, Votes, read};

/// The numbers of results that are scored.
pub const DEPTHS: [usize; 3] = [5, 10, 15];

/// A contender's means over the sheets that were filled in completely.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    pub name: String,
    pub participants: usize,
    pub sheets: usize,
    /// At each of [`DEPTHS`], against the best order of its own results, as in the paper.
    pub ndcg: [f64; 3],
    /// Against the best order of all contenders' results.
    pub pooled: [f64; 3],
}

/// The discounted gain of a ranking, as a share of the most that the `pool` allows. It is 0 where
/// there is nothing to gain.
pub fn ndcg(ranking: &[f64], pool: &[f64], depth: usize) -> f64 {
    let discounted = |gains: &[f64]| -> f64 {
        gains.iter().take(depth).zip(2..).map(|(gain, rank)| gain / f64::from(rank).log2()).sum()
    };
    let mut ideal = pool.to_vec();
    ideal.sort_by(|a, b| b.total_cmp(a));
    if discounted(&ideal) > 0.0 { discounted(ranking) / discounted(&ideal) } else { 0.0 }
}

impl Study {
    pub fn report(&self) -> Result<Vec<Outcome>, Error> {
        let all: Vec<Votes> =
            self.vote_files().map(|path| read(&path)).collect::<Result<_, _>>()?;
        let gains = |votes: &Votes, results: &[usize]| -> Option<Vec<f64>> {
            results.iter().map(|result| Some(f64::from(*votes.get(result)? as u8))).collect()
        };
        let outcome = |(at, name): (usize, &String)| {
            // For each participant and complete sheet, the gains of the ranking and of the pool.
            let sheets_of = |votes: &Votes| {
                let questions = self.plan.questions.iter();
                questions
                    .filter_map(|question| {
                        gains(votes, question.rankings.get(at)?).zip(gains(votes, &question.pool()))
                    })
                    .collect()
            };
            let filled: Vec<Vec<_>> =
                all.iter().map(sheets_of).filter(|sheets: &Vec<_>| !sheets.is_empty()).collect();
            let (participants, sheets) = (filled.len(), filled.concat());
            let [ndcg, pooled] = [false, true].map(|is_pooled| {
                DEPTHS.map(|depth| {
                    let each = sheets
                        .iter()
                        .map(|(own, pool)| ndcg(own, if is_pooled { pool } else { own }, depth));
                    each.sum::<f64>() / sheets.len() as f64
                })
            });
            Outcome { name: name.clone(), participants, sheets: sheets.len(), ndcg, pooled }
        };
        let outcomes: Vec<Outcome> = self.plan.contenders.iter().enumerate().map(outcome).collect();
        match outcomes.iter().all(|outcome| outcome.sheets > 0) {
            true => Ok(outcomes),
            false => Err(Error::Invalid("nobody has voted on all results of a query yet".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `reference/ndcg.py` writes the fixture.
    #[test]
    fn ndcg_is_that_of_scikit_learn() {
        let cases: Vec<(Vec<f64>, [f64; 3])> =
            serde_json::from_str(include_str!("../../tests/fixtures/ndcg.json")).unwrap();
        assert_eq!(cases.len(), 12);
        for (pool, expected) in cases {
            let found = DEPTHS.map(|depth| ndcg(&pool[..pool.len().min(20)], &pool, depth));
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12),
                "{found:?} for {expected:?}"
            );
        }
    }
}
