//! Numbers in rows.

use std::{
    ops::Range,
    slice::{ChunksExact, ChunksExactMut},
};

use rayon::prelude::*;
use rten_tensor::{NdTensorView, prelude::*};
use serde::{Deserialize, Serialize};

/// Numbers in rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Matrix {
    pub fn zeros([rows, columns]: [usize; 2]) -> Self {
        Self { columns, values: vec![0.0; rows * columns] }
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.values.len() / self.columns, self.columns]
    }

    pub fn rows(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.columns)
    }

    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.columns)
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.columns..][..self.columns]
    }

    pub fn all(&self) -> Band<'_> {
        Band::new(&self.values, self.columns)
    }

    pub fn transposed(&self) -> Self {
        Self { columns: self.shape()[0], values: self.all().view().transposed().to_vec() }
    }

    /// The columns of these matrices, side by side.
    pub fn joined(parts: &[impl std::borrow::Borrow<Self>]) -> Self {
        let parts: Vec<&Self> = parts.iter().map(|part| part.borrow()).collect();
        let (rows, columns) = (parts[0].shape()[0], parts.iter().map(|part| part.columns).sum());
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            parts.iter().for_each(|part| values.extend_from_slice(part.row(row)));
        }
        Self { columns, values }
    }

    /// The length of the difference from `reference`, as a share of the length of `reference`.
    ///
    /// # Panics
    /// If the shapes differ.
    pub fn relative_distance(&self, reference: &Self) -> f32 {
        assert_eq!(self.shape(), reference.shape());
        let difference: f32 =
            self.values.iter().zip(&reference.values).map(|(a, b)| (a - b).powi(2)).sum();
        (difference / reference.values.iter().map(|value| value * value).sum::<f32>()).sqrt()
    }

    /// Gives each thread a share of the rows, with their numbers.
    pub(crate) fn in_shares(&mut self, work: impl Fn(Range<usize>, &mut [f32]) + Sync) {
        let [rows, columns] = self.shape();
        let share = share_of(rows);
        self.values.par_chunks_mut(share * columns).enumerate().for_each(|(index, values)| {
            work(index * share..index * share + values.len() / columns, values);
        });
    }
}

/// The rows for one thread.
pub(crate) fn share_of(rows: usize) -> usize {
    rows.div_ceil(rayon::current_num_threads()).max(1)
}

/// Some neighbouring columns of a matrix.
#[derive(Clone, Copy)]
pub struct Band<'a> {
    values: &'a [f32],
    stride: usize,
    first: usize,
    columns: usize,
}

impl<'a> Band<'a> {
    /// All columns of these rows.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, stride: columns, first: 0, columns }
    }

    #[inline]
    pub fn shape(self) -> [usize; 2] {
        [self.values.len() / self.stride, self.columns]
    }

    /// One of so many equal bands.
    pub fn part(self, index: usize, parts: usize) -> Self {
        let columns = self.columns / parts;
        Self { first: self.first + index * columns, columns, ..self }
    }

    pub fn only(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.stride..rows.end * self.stride], ..self }
    }

    #[inline]
    pub fn row(self, index: usize) -> &'a [f32] {
        &self.values[index * self.stride + self.first..][..self.columns]
    }

    pub fn view(self) -> NdTensorView<'a, f32, 2> {
        NdTensorView::from_data([self.shape()[0], self.stride], self.values)
            .slice((.., self.first..self.first + self.columns))
    }
}
