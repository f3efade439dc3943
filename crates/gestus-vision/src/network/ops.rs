//! The operations that networks are written in.

use serde::{Deserialize, Serialize};

use super::{Constant, Matrix};
use crate::view::Grid;

/// Added to the variance in a layer normalisation.
pub const NORM_EPSILON: f32 = 1e-6;

/// Operations on the tokens of one view: a matrix with a row per token and a column per channel.
///
/// There is no batch, so one picture can never change another's result.
pub trait Ops {
    type Tokens: Clone;

    /// The layer's `weight` and `bias`, with its adapter if it has one.
    fn linear(&mut self, x: Self::Tokens, layer: &str, outputs: usize) -> Self::Tokens;

    /// Layer normalisation, then the `weight` and `bias` of `layer` if one is named.
    fn norm(&mut self, x: Self::Tokens, layer: Option<&str>) -> Self::Tokens {
        self.norm_with(x, layer, NORM_EPSILON)
    }

    fn norm_with(&mut self, x: Self::Tokens, layer: Option<&str>, epsilon: f32) -> Self::Tokens;

    fn gelu(&mut self, x: Self::Tokens) -> Self::Tokens;

    fn relu(&mut self, x: Self::Tokens) -> Self::Tokens;

    /// Cuts each row into so many parts, and takes each channel's largest.
    fn largest(&mut self, x: Self::Tokens, parts: usize) -> Self::Tokens;

    fn constant(&mut self, which: Constant) -> Self::Tokens;

    /// Attention from queries to other tokens' keys and values.
    fn attend(&mut self, qkv: [Self::Tokens; 3], heads: usize) -> Self::Tokens;

    /// Self-attention, where each row holds a query, a key and a value one after the other.
    fn attention(&mut self, qkv: Self::Tokens, heads: usize) -> Self::Tokens;

    fn add(&mut self, a: Self::Tokens, b: Self::Tokens) -> Self::Tokens;

    /// Joins the channels.
    fn concat(&mut self, parts: Vec<Self::Tokens>) -> Self::Tokens;

    fn rearrange(&mut self, x: Self::Tokens, how: Rearrangement) -> Self::Tokens;

    /// A 3 x 3 convolution on the view's grid made `fineness` times finer.
    fn convolution(
        &mut self,
        x: Self::Tokens,
        layer: &str,
        outputs: usize,
        fineness: usize,
        dilation: usize,
    ) -> Self::Tokens {
        let neighbourhoods = self.rearrange(x, Rearrangement::Neighbours { fineness, dilation });
        self.linear(neighbourhoods, layer, outputs)
    }
}

/// A way to move values between tokens: cut each row into [`Self::split`] rows, pick the rows of
/// [`Self::rows`], and join every [`Self::join`] of them.
///
/// `fineness` is how many times finer than the view's grid the input is, and `level` how many times
/// it has been halved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rearrangement {
    /// Leaves the patches.
    DropClassToken,
    /// Gives each cell the channels of its 3 x 3 neighbours; the edge is repeated.
    Neighbours { fineness: usize, dilation: usize },
    /// A pixel shuffle: each cell becomes 2 x 2 cells with a quarter of the channels.
    Subdivide { fineness: usize },
    /// Gives each cell, or with a stride of 2 every other, the channels of the `size` x `size`
    /// around it. Beyond the edge are `zeros`, or else the edge is repeated.
    Window { level: usize, size: usize, stride: usize, zeros: bool },
    /// Repeats each cell, up to the level `to`.
    Enlarge { level: usize, to: usize },
}

impl Rearrangement {
    pub fn split(self) -> usize {
        if matches!(self, Self::Subdivide { .. }) { 4 } else { 1 }
    }

    pub fn join(self) -> usize {
        match self {
            Self::Neighbours { .. } => 9,
            Self::Window { size, .. } => size * size,
            _ => 1,
        }
    }

    /// Whether the row after the last one is picked too, which stands for zeros.
    pub fn pads(self) -> bool {
        matches!(self, Self::Window { zeros: true, size: 2.., .. })
    }

    /// Of a matrix with these numbers and columns.
    pub fn apply(self, values: &[f32], columns: usize, grid: Grid) -> Matrix {
        let (rows, channels) = (self.rows(grid), columns / self.split());
        let mut picked = Vec::with_capacity(rows.len() * channels);
        for row in rows.into_iter().map(|row| row as usize) {
            match values.get(row * channels..(row + 1) * channels) {
                Some(row) => picked.extend_from_slice(row),
                None => picked.resize(picked.len() + channels, 0.0),
            }
        }
        Matrix { columns: channels * self.join(), values: picked }
    }

    pub fn rows(self, grid: Grid) -> Vec<i32> {
        let cells = |grid: Grid| {
            (0..grid.cells()).map(move |cell| (cell / grid.columns, cell % grid.columns))
        };
        match self {
            Self::DropClassToken => (1..=grid.cells() as i32).collect(),
            Self::Neighbours { fineness, dilation } => {
                let grid = grid.finer(fineness);
                let near = |at: usize, size: usize| {
                    [at.saturating_sub(dilation), at, (at + dilation).min(size - 1)]
                };
                cells(grid)
                    .flat_map(|(row, column)| {
                        near(row, grid.rows).map(|row| {
                            near(column, grid.columns)
                                .map(|column| (row * grid.columns + column) as i32)
                        })
                    })
                    .flatten()
                    .collect()
            }
            Self::Window { level, size, stride, zeros } => {
                let grid = grid.halved(level);
                let near = |at: usize, offset: usize, count: usize| {
                    let place = (at * stride + offset).checked_sub(size / 2);
                    let edge = place.unwrap_or(0).min(count - 1);
                    (!zeros || place == Some(edge)).then_some(edge)
                };
                let pick = |(row, column), offset: usize| {
                    let cell = near(row, offset / size, grid.rows).zip(near(
                        column,
                        offset % size,
                        grid.columns,
                    ));
                    cell.map_or(grid.cells(), |(row, column)| row * grid.columns + column) as i32
                };
                let window = |cell| (0..size * size).map(move |offset| pick(cell, offset));
                cells(grid.halved(stride / 2)).flat_map(window).collect()
            }
            Self::Enlarge { level, to } => {
                let (columns, by) = (grid.halved(level).columns, level - to);
                cells(grid.halved(to))
                    .map(|(row, column)| ((row >> by) * columns + (column >> by)) as i32)
                    .collect()
            }
            Self::Subdivide { fineness } => {
                let coarse = grid.finer(fineness);
                cells(coarse.finer(2))
                    .map(|(row, column)| {
                        (4 * (row / 2 * coarse.columns + column / 2) + 2 * (row % 2) + column % 2)
                            as i32
                    })
                    .collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rearrangements_pick_the_rows_that_they_describe() {
        let grid = Grid { rows: 2, columns: 3 };
        let neighbours = Rearrangement::Neighbours { fineness: 1, dilation: 2 };
        assert_eq!(neighbours.rows(grid)[..9], [0, 0, 2, 0, 0, 2, 3, 3, 5]);
        let subdivide = Rearrangement::Subdivide { fineness: 1 };
        assert_eq!(subdivide.rows(grid)[..14], [0, 1, 4, 5, 8, 9, 2, 3, 6, 7, 10, 11, 12, 13]);
        let window = Rearrangement::Window { level: 0, size: 3, stride: 2, zeros: true };
        assert_eq!(window.rows(grid), [6, 6, 6, 6, 0, 1, 6, 3, 4, 6, 6, 6, 1, 2, 6, 4, 5, 6]);
        assert_eq!(Rearrangement::Enlarge { level: 1, to: 0 }.rows(grid), [0, 0, 1, 0, 0, 1]);
    }
}
