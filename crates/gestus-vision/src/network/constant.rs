//! Tokens that depend on nothing but a view's grid.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};

use super::Matrix;
use crate::view::Grid;

/// The longest wave of [`Constant::Sines`] is so many times the shortest.
const TEMPERATURE: f32 = 10_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Constant {
    /// DETR's positions of the grid's cells at that level: sines and cosines of the row in the
    /// first half of the channels, and of the column in the second.
    Sines {
        level: usize,
        channels: usize,
    },
    /// A linear layer makes of this a learnt table.
    Identity(usize),
    Zeros {
        rows: usize,
        channels: usize,
    },
}

impl Constant {
    pub fn channels(self) -> usize {
        match self {
            Self::Sines { channels, .. }
            | Self::Identity(channels)
            | Self::Zeros { channels, .. } => channels,
        }
    }

    pub fn matrix(self, grid: Grid) -> Matrix {
        let columns = self.channels();
        let values = match self {
            Self::Sines { level, .. } => {
                let (grid, half) = (grid.halved(level), columns / 2);
                let waves = |index: usize, count: usize| {
                    (0..half).map(move |channel| {
                        let length = TEMPERATURE.powf((channel / 2 * 2) as f32 / half as f32);
                        let angle = TAU * (index + 1) as f32 / count as f32 / length;
                        if channel % 2 == 0 { angle.sin() } else { angle.cos() }
                    })
                };
                let position = |cell| {
                    waves(cell / grid.columns, grid.rows)
                        .chain(waves(cell % grid.columns, grid.columns))
                };
                (0..grid.cells()).flat_map(position).collect()
            }
            Self::Identity(size) => {
                (0..size * size).map(|at| f32::from(at % (size + 1) == 0)).collect()
            }
            Self::Zeros { rows, .. } => vec![0.0; rows * columns],
        };
        Matrix { columns, values }
    }
}
