//! Running an exported network with rten.

use image::RgbImage;
use rten::{Model, ModelOptions, NodeId, ValueOrView};
use rten_tensor::{Layout, Tensor};

use super::{Constant, Matrix, Rearrangement, Weights, backbone, onnx};
use crate::{Error, view::Grid, workers};

/// A network that is ready to run, from any number of threads at once.
pub struct Session {
    model: Model,
    /// Of DINOv2.
    position_table: Option<Matrix>,
}

impl Session {
    /// Exports the network that `forward` describes, and loads it.
    pub fn new(
        weights: &Weights,
        precision: onnx::Precision,
        forward: impl FnOnce(&mut onnx::Graph, onnx::Value, onnx::Value) -> Vec<onnx::Value>,
    ) -> Result<Self, Error> {
        Self::load(
            onnx::export(weights, precision, forward),
            weights.0.get(backbone::POSITIONS).cloned(),
        )
    }

    pub(crate) fn load(onnx: Vec<u8>, position_table: Option<Matrix>) -> Result<Self, Error> {
        Ok(Self { model: load(onnx)?, position_table })
    }

    /// The network's outputs for the pixels of a view.
    pub fn run(&self, pixels: &RgbImage, grid: Grid) -> Result<Vec<Matrix>, Error> {
        let mut inputs = Vec::new();
        for &id in self.model.input_ids() {
            let name = self.model.node_info(id).and_then(|node| node.name()).unwrap_or_default();
            let value = match (name, &self.position_table) {
                ("pixels", _) => tokens(backbone::pixels(pixels)),
                ("patches", _) => tokens(backbone::patches(pixels, grid)),
                ("positions", Some(table)) => tokens(backbone::positions(table, grid)),
                _ => match serde_json::from_str::<Constant>(name) {
                    Ok(constant) => tokens(constant.matrix(grid)),
                    Err(_) => {
                        let how: Rearrangement =
                            serde_json::from_str(name).map_err(Error::runtime)?;
                        Tensor::from(how.rows(grid)).into()
                    }
                },
            };
            inputs.push((id, value));
        }
        run(&self.model, inputs)
    }
}

/// A network from rows of numbers to rows of numbers. It runs in floating point, so that no row
/// changes another's result.
pub struct RowSession(Model);

impl RowSession {
    /// Exports the network that `forward` describes, for rows of `inputs` numbers, and loads it.
    pub fn new(
        weights: &Weights,
        inputs: usize,
        forward: impl FnOnce(&mut onnx::Graph, onnx::Value) -> onnx::Value,
    ) -> Result<Self, Error> {
        let (precision, inputs) = (onnx::Precision::Float, [("rows", inputs)]);
        load(onnx::export_with(weights, precision, inputs, |ops, [rows]| vec![forward(ops, rows)]))
            .map(Self)
    }

    pub fn run(&self, rows: Matrix) -> Result<Matrix, Error> {
        let inputs = vec![(self.0.input_ids()[0], tokens(rows))];
        Ok(run(&self.0, inputs)?.remove(0))
    }
}

fn load(onnx: Vec<u8>) -> Result<Model, Error> {
    ModelOptions::with_all_ops().prepack_weights(true).load(onnx).map_err(Error::runtime)
}

fn tokens(matrix: Matrix) -> ValueOrView<'static> {
    let [rows, columns] = matrix.shape();
    Tensor::from_data(&[1, rows, columns], matrix.values).into()
}

fn run(model: &Model, inputs: Vec<(NodeId, ValueOrView)>) -> Result<Vec<Matrix>, Error> {
    let outputs = model
        .run(inputs, model.output_ids(), Some(workers::run_options()))
        .map_err(Error::runtime)?;
    outputs
        .into_iter()
        .map(|output| {
            let tensor = Tensor::<f32>::try_from(output).map_err(Error::runtime)?;
            Ok(Matrix { columns: tensor.size(2), values: tensor.into_data() })
        })
        .collect()
}
