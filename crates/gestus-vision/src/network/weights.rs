//! Named matrices, and their safetensors files.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Index,
};

use gestus_kernels::Matrix;
use half::{
    f16,
    slice::HalfFloatSliceExt,
    vec::{HalfBitsVecExt, HalfFloatVecExt},
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Serialize, de::DeserializeOwned};

/// The key of a file's metadata under which Gestus keeps its own, as JSON.
const NOTE: &str = "gestus";

/// How many bits a number takes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Half,
    Single,
}

/// Matrices named `layer.part`. A linear layer's `weight` has a row per output; its `bias` is one
/// row; its adapter adds `up` times `down` to the weight, each row times its `gain` if it has one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights(pub BTreeMap<String, Matrix>);

impl Index<&str> for Weights {
    type Output = Matrix;

    fn index(&self, name: &str) -> &Matrix {
        &self.0[name]
    }
}

impl Weights {
    pub fn part(&self, layer: &str, part: &str) -> Option<&Matrix> {
        self.0.get(&format!("{layer}.{part}"))
    }

    /// These base weights with the trained layers added and the adapters multiplied out.
    pub fn merged(mut self, trained: &Self) -> Self {
        for (name, matrix) in &trained.0 {
            let Some(layer) = name.strip_suffix(".up") else {
                self.0.insert(name.clone(), matrix.clone());
                continue;
            };
            let gain = self.part(layer, "gain").cloned();
            let down = &trained[&format!("{layer}.down")];
            let weight = self
                .0
                .get_mut(&format!("{layer}.weight"))
                .expect("an adapter belongs to a base layer");
            for (output, (row, up)) in weight.rows_mut().zip(matrix.rows()).enumerate() {
                let gain = gain.as_ref().map_or(1.0, |gain| gain.values[output]);
                for (factor, down) in up.iter().zip(down.rows()) {
                    row.iter_mut()
                        .zip(down)
                        .for_each(|(value, down)| *value += gain * factor * down);
                }
            }
        }
        self
    }

    /// Reads a safetensors file. A tensor's first axis gives the rows, and a vector is one row.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        Self::decode_with(bytes, |values, _| values)
    }

    /// Like [`Self::decode`], with each tensor's numbers put through `order`, which gets its shape.
    pub(crate) fn decode_with(
        bytes: &[u8],
        order: fn(Vec<f32>, &[usize]) -> Vec<f32>,
    ) -> Result<Self, String> {
        let file = SafeTensors::deserialize(bytes).map_err(not_safetensors)?;
        let mut weights = Self::default();
        for (name, tensor) in file.iter().filter(|(name, _)| !name.ends_with("num_batches_tracked"))
        {
            let values: Vec<f32> = match tensor.dtype() {
                Dtype::F32 => bytemuck::pod_collect_to_vec(tensor.data()),
                Dtype::F16 => bytemuck::pod_collect_to_vec::<u8, u16>(tensor.data())
                    .reinterpret_into::<f16>()
                    .to_f32_vec(),
                other => return Err(format!("{name} holds {other:?} numbers, not F32 or F16")),
            };
            if values.is_empty()
                || !values.iter().fold(true, |finite, value| finite & value.is_finite())
            {
                return Err(format!("{name} is empty or holds a number that is not finite"));
            }
            let rows = if let [rows, _, ..] = tensor.shape() { *rows } else { 1 };
            let values = order(values, tensor.shape());
            weights.0.insert(name.into(), Matrix { columns: values.len() / rows, values });
        }
        Ok(weights)
    }

    /// The note that [`Self::encode`] put into a file.
    pub fn decode_note<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(not_safetensors)?;
        let note = header.metadata().as_ref().and_then(|metadata| metadata.get(NOTE));
        serde_json::from_str(note.ok_or("Gestus did not write it")?)
            .map_err(|error| error.to_string())
    }

    /// A safetensors file with `note` in its metadata.
    pub fn encode(&self, storage: Storage, note: &impl Serialize) -> Vec<u8> {
        let dtype = if storage == Storage::Half { Dtype::F16 } else { Dtype::F32 };
        let encode = |matrix: &Matrix| match storage {
            Storage::Half => bytemuck::pod_collect_to_vec(
                Vec::<f16>::from_f32_slice(&matrix.values).reinterpret_cast(),
            ),
            Storage::Single => bytemuck::pod_collect_to_vec(&matrix.values),
        };
        let bytes: Vec<Vec<u8>> = self.0.values().map(encode).collect();
        let views = self.0.iter().zip(&bytes).map(|((name, matrix), bytes)| {
            (
                name,
                TensorView::new(dtype, matrix.shape().into(), bytes)
                    .expect("a matrix fills its shape"),
            )
        });
        let note = serde_json::to_string(note).expect("a note is plain data");
        safetensors::serialize(views, Some(HashMap::from([(NOTE.into(), note)])))
            .expect("matrices can be written")
    }
}

fn not_safetensors(cause: safetensors::SafeTensorError) -> String {
    format!("it is not a whole safetensors file ({cause})")
}
