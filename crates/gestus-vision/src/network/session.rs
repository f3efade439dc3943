//! Networks that are ready to run on the processor, from any number of threads at once.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::{
    Matrix, Weights, backbone,
    program::{Precision, Program, Recorder, Value},
};
use crate::view::Grid;

/// More than a preset has.
const MOST_GRIDS: usize = 64;

/// A network from a view's pixels to rows of numbers.
#[derive(Serialize, Deserialize)]
pub struct Session {
    program: Program,
    /// Of DINOv2.
    position_table: Option<Matrix>,
    /// The table, for the grids that have come up.
    #[serde(skip)]
    positions: Mutex<HashMap<Grid, Matrix>>,
}

impl Session {
    /// The network that `forward` describes, from the two [`backbone::inputs`] to its outputs.
    /// Adapters must have been merged into `weights`.
    pub fn new(
        weights: &Weights,
        precision: Precision,
        forward: impl FnOnce(&mut Recorder, Value, Value) -> Vec<Value>,
    ) -> Self {
        let position_table = weights.0.get(backbone::POSITIONS).cloned();
        let inputs =
            position_table.as_ref().map_or([3, 1], |table| [backbone::PATCH_VALUES, table.columns]);
        let program = Program::record(weights, precision, inputs, |ops, [patches, positions]| {
            forward(ops, patches, positions)
        });
        Self { program, position_table, positions: Mutex::default() }
    }

    /// The network's outputs for the pixels of a view.
    pub fn run(&self, pixels: &RgbImage, grid: Grid) -> Vec<Matrix> {
        let positions = self.position_table.as_ref().map(|table| {
            let mut known = self.positions.lock().unwrap_or_else(PoisonError::into_inner);
            if known.len() == MOST_GRIDS {
                known.clear();
            }
            known.entry(grid).or_insert_with(|| backbone::positions(table, grid)).clone()
        });
        self.program.run(backbone::inputs(positions, pixels, grid), grid)
    }
}

/// A network from rows of numbers to rows of numbers.
pub struct RowSession(Program);

impl RowSession {
    /// The network that `forward` describes, for rows of `inputs` numbers.
    pub fn new(
        weights: &Weights,
        precision: Precision,
        inputs: usize,
        forward: impl FnOnce(&mut Recorder, Value) -> Value,
    ) -> Self {
        Self(Program::record(weights, precision, [inputs], |ops, [rows]| vec![forward(ops, rows)]))
    }

    pub fn run(&self, rows: Matrix) -> Matrix {
        let grid = Grid { rows: rows.shape()[0], columns: 1 };
        self.0.run([rows], grid).remove(0)
    }
}
