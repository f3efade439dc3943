//! The exact scan that recall is measured against, in memory and in floating point.

use std::path::Path;

use anyhow::Result;
use gestus::{
    Embedder, Part,
    embedding::{Embedding, Vector},
};
use gestus_neighbours::squared_distance;

/// Recall is that of so many results.
pub const K: usize = 20;

/// A part's stored embeddings, in the order of the index's rows.
#[derive(Default)]
pub struct Stored {
    pub serials: Vec<i64>,
    pub figures: Vec<i64>,
    pub embeddings: Vec<Embedding>,
    pub vectors: Vec<Vector>,
    pub remoteness: Vec<f32>,
}

impl Stored {
    pub fn read(folder: &Path, part: Part, limit: usize) -> Result<Self> {
        let catalogue = rusqlite::Connection::open(folder.join("catalogue.sqlite"))?;
        let mut rows = catalogue.prepare(&format!(
            "SELECT serial, figure, {part} FROM embeddings WHERE {part} NOT NULL"
        ))?;
        let (blend, mut stored) = (Embedder::shipped()?.blend, Self::default());
        for row in rows.query_map([], |row| row.try_into())?.take(limit) {
            let (serial, figure, bytes) = row?;
            let embedding = Embedding::from_bytes(&bytes);
            stored.serials.push(serial);
            stored.figures.push(figure);
            stored.vectors.push(blend.vector(&embedding, part));
            stored.remoteness.push(blend.remoteness(&blend.vector(&embedding, part), part));
            stored.embeddings.push(embedding);
        }
        Ok(stored)
    }

    /// The [`K`] of these rows that are nearest to any probe, whose distances its factor lengthens.
    pub fn nearest(
        &self,
        probes: &[(Vector, f32)],
        rows: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let mut best = Vec::with_capacity(K + 1);
        for row in rows {
            let distances = probes.iter().map(|(probe, factor)| {
                ((factor * self.remoteness[row]).powi(2)
                    * squared_distance(probe, &self.vectors[row]))
                .to_bits()
            });
            let entry = (distances.min(), row);
            if best.len() < K || entry < best[K - 1] {
                best.insert(best.partition_point(|other| *other < entry), entry);
                best.truncate(K);
            }
        }
        best.into_iter().map(|(_, row)| row).collect()
    }
}

pub fn recall<T: PartialEq>(found: &[Vec<T>], truth: &[Vec<T>]) -> f64 {
    let right = found
        .iter()
        .zip(truth)
        .map(|(found, truth)| truth.iter().filter(|one| found.contains(one)).count());
    right.sum::<usize>() as f64 / truth.iter().map(Vec::len).sum::<usize>() as f64
}
