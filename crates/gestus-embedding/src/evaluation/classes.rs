//! Retrieval and Iconclass against class labels. Every score is a mean over classes, and a figure
//! that was not found or is refused counts as zero.

use std::collections::BTreeMap;

use gestus_pose::{Part, Pose};
use gestus_vision::{Error, workers};
use serde::Serialize;

use super::{
    labels::{Field, Labelled},
    mean, ranking,
};
use crate::{Comparison, Embedder, Method, Query, postures::Classifier};

const PRECISION_AT: usize = 5;
const NDCG_AT: usize = 10;

/// The stances that notations are scored against, each with the notations that count as it.
const STANCES: [(&str, &[&str]); 4] = [
    ("standing", &["31A231", "31A232", "31A2711"]),
    ("sitting", &["31A235"]),
    ("kneeling", &["31A233"]),
    ("lying", &["31A236"]),
];

#[derive(Clone, Debug, Serialize)]
pub struct Retrieval {
    pub label: Field,
    pub part: Part,
    pub method: Method,
    pub precision_at_5: f32,
    pub ndcg_at_10: f32,
    /// The precision per class.
    pub classes: BTreeMap<String, f32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Confusion {
    pub accuracy: f32,
    /// The classes of the rows, and then "other" and "none".
    pub columns: Vec<&'static str>,
    /// Per labelled class, how many figures got a best whole-body notation of each column.
    pub rows: Vec<[usize; STANCES.len() + 2]>,
}

fn discounted(relevant: impl Iterator<Item = bool>) -> f32 {
    relevant
        .zip(2_u8..)
        .filter(|&(relevant, _)| relevant)
        .map(|(_, rank)| f32::from(rank).log2().recip())
        .sum()
}

/// Each figure ranks the labelled figures of other pictures. Only classes of at least `min_class`
/// figures are averaged; `None` if there is no such class.
pub fn retrieval(
    embedder: &Embedder,
    figures: &[Labelled],
    (field, min_class): (Field, usize),
    comparison: Comparison,
) -> Result<Option<Retrieval>, Error> {
    let figures: Vec<(&Labelled, &str)> =
        figures.iter().filter_map(|f| Some((f, f.class(field)?))).collect();
    let poses: Vec<Pose> =
        figures.iter().map(|(figure, _)| figure.pose.unwrap_or_default()).collect();
    let query = |figure: &Labelled| Query::new(embedder, &[figure.pose?], &[], comparison).ok();
    let any_query = figures.iter().find_map(|(figure, _)| query(figure));
    let candidates =
        any_query.map(|query| query.candidates(embedder, &poses)).transpose()?.unwrap_or_default();
    let scores = workers::map(&figures, |&(figure, class)| {
        let Some(query) = query(figure) else { return [0.0; 2] };
        let elsewhere = |at: usize| figures[at].0.image != figure.image;
        let found = ranking(&query, &candidates, NDCG_AT, elsewhere);
        let relevant = || found.iter().map(|&at| figures[at].1 == class);
        let possible = (0..figures.len()).filter(|&at| elsewhere(at) && figures[at].1 == class);
        let ideal = discounted(possible.take(NDCG_AT).map(|_| true)).max(1.0);
        let right = relevant().take(PRECISION_AT).filter(|&relevant| relevant).count();
        [right as f32 / PRECISION_AT as f32, discounted(relevant()) / ideal]
    });
    let mut classes: BTreeMap<&str, Vec<[f32; 2]>> = BTreeMap::new();
    for ((_, class), score) in figures.iter().zip(scores) {
        classes.entry(class).or_default().push(score);
    }
    classes.retain(|_, scores| scores.len() >= min_class);
    let of_class =
        |scores: &[[f32; 2]], which: usize| mean(scores.iter().map(|score| score[which]));
    let overall = |which| mean(classes.values().map(|scores| of_class(scores, which)));
    Ok((!classes.is_empty()).then(|| Retrieval {
        label: field,
        part: comparison.part,
        method: comparison.method,
        precision_at_5: overall(0),
        ndcg_at_10: overall(1),
        classes: classes
            .iter()
            .map(|(&class, scores)| (class.into(), of_class(scores, 0)))
            .collect(),
    }))
}

/// The best whole-body notation against the labelled stance; `None` without such labels.
pub fn iconclass(
    embedder: &Embedder,
    classifier: &Classifier,
    figures: &[Labelled],
) -> Result<Option<Confusion>, Error> {
    let poses: Vec<Pose> = figures.iter().map(|figure| figure.pose.unwrap_or_default()).collect();
    let mut rows = vec![[0; STANCES.len() + 2]; STANCES.len()];
    for ((figure, pose), embedded) in figures.iter().zip(&poses).zip(embedder.embed_parts(&poses)?)
    {
        let Some(row) =
            STANCES.iter().position(|&(name, _)| figure.class(Field::Posture) == Some(name))
        else {
            continue;
        };
        let best = classifier
            .classify(pose, &embedded)
            .into_iter()
            .find(|label| label.part == Part::Whole);
        let column = best.map_or(STANCES.len() + 1, |label| {
            let counts = |(_, parents): &(_, &[&str])| {
                parents.iter().any(|parent| label.posture.starts_with(parent))
            };
            STANCES.iter().position(counts).unwrap_or(STANCES.len())
        });
        rows[row][column] += 1;
    }
    let shares =
        rows.iter().enumerate().map(|(at, row)| row[at] as f32 / row.iter().sum::<usize>() as f32);
    let shares: Vec<f32> = shares.filter(|share| share.is_finite()).collect();
    let columns = STANCES.iter().map(|&(name, _)| name).chain(["other", "none"]).collect();
    Ok((!shares.is_empty()).then(|| Confusion {
        accuracy: mean(shares.into_iter()),
        columns,
        rows,
    }))
}
