//! The operations that networks are written in.

use crate::view::Grid;

/// Added to the variance in every layer normalisation.
pub const NORM_EPSILON: f32 = 1e-6;

/// Operations on the tokens of one view: a matrix with a row per token and a column per channel.
///
/// There is no batch, so one picture can never change another's result.
pub trait Ops {
    type Tokens: Clone;

    /// The layer's `weight` and `bias`, with its adapter if it has one.
    fn linear(&mut self, x: Self::Tokens, layer: &str, outputs: usize) -> Self::Tokens;

    /// Layer normalisation, then the frozen `weight` and `bias` of `layer` if one is named.
    fn norm(&mut self, x: Self::Tokens, layer: Option<&str>) -> Self::Tokens;

    fn gelu(&mut self, x: Self::Tokens) -> Self::Tokens;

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
/// `fineness` is how many times finer than the view's grid the input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rearrangement {
    /// Leaves the patches.
    DropClassToken,
    /// Gives each cell the channels of its 3 x 3 neighbours; the edge is repeated.
    Neighbours { fineness: usize, dilation: usize },
    /// A pixel shuffle: each cell becomes 2 x 2 cells with a quarter of the channels.
    Subdivide { fineness: usize },
}

impl Rearrangement {
    pub fn split(self) -> usize {
        if matches!(self, Self::Subdivide { .. }) { 4 } else { 1 }
    }

    pub fn join(self) -> usize {
        if matches!(self, Self::Neighbours { .. }) { 9 } else { 1 }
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

    /// The name of the graph input that takes [`Self::rows`].
    pub(crate) fn input_name(self) -> String {
        match self {
            Self::DropClassToken => "rows.patches".into(),
            Self::Neighbours { fineness, dilation } => {
                format!("rows.neighbours.{fineness}.{dilation}")
            }
            Self::Subdivide { fineness } => format!("rows.subdivide.{fineness}"),
        }
    }

    pub(crate) fn from_input_name(name: &str) -> Option<Self> {
        match name.split('.').collect::<Vec<_>>()[..] {
            ["rows", "patches"] => Some(Self::DropClassToken),
            ["rows", "neighbours", fineness, dilation] => Some(Self::Neighbours {
                fineness: fineness.parse().ok()?,
                dilation: dilation.parse().ok()?,
            }),
            ["rows", "subdivide", fineness] => {
                Some(Self::Subdivide { fineness: fineness.parse().ok()? })
            }
            _ => None,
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
        for how in [neighbours, subdivide, Rearrangement::DropClassToken] {
            assert_eq!(Rearrangement::from_input_name(&how.input_name()), Some(how));
        }
    }
}
