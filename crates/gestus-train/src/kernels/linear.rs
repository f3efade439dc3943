//! A frozen linear layer whose two products, forward and backward, are in int8.

use std::sync::Arc;

use burn::tensor::Tensor;
use gestus_vision::network::Matrix;
use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams,
};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

use super::{Rows, fused};

type Int8Gemm = GemmExecutor<u8, i8, i32>;

/// Added to a small number, it leaves that number, rounded, in the low bits of the sum. Unlike a
/// cast, this compiles to vector instructions.
const ROUNDER: f32 = (3 << 22) as f32;

/// A matrix with a row per output, quantised and laid out for the processor.
struct Packed {
    matrix: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Packed {
    fn new(weight: &Matrix, bias: Vec<f32>) -> Self {
        let quantised = weight.quantised();
        let view = NdTensorView::from_data(weight.shape(), quantised.values.as_slice());
        Self {
            matrix: Int8Gemm::new().prepack_b(view.transposed()),
            scales: quantised.scales,
            bias,
        }
    }

    /// Each token gets its own scale, because gradients differ by orders between tokens.
    fn apply(&self, x: &Rows) -> Matrix {
        let [tokens, inputs] = x.shape();
        let mut bytes = Vec::with_capacity(tokens * inputs);
        let (mut scales, mut zeros) = (Vec::new(), Vec::new());
        for row in x.rows() {
            let (low, high) = MinMax::new(row).dispatch();
            let scale = ((high.max(0.0) - low.min(0.0)) / 254.0).max(1e-30);
            let zero = (-low.min(0.0) / scale).ceil() as u8;
            let (factor, offset) = (scale.recip(), ROUNDER + f32::from(zero));
            bytes.extend(row.iter().map(|value| (value * factor + offset).to_bits() as u8));
            scales.push(scale);
            zeros.push(zero);
        }

        let columns = self.scales.len();
        let mut room = Vec::with_capacity(tokens * columns);
        let sums = Int8Gemm::new()
            .gemm_uninit(
                &mut room.spare_capacity_mut()[..tokens * columns],
                GemmInputA::Unpacked(NdTensorView::from_data([tokens, inputs], bytes.as_slice())),
                GemmInputB::Packed(&self.matrix),
                GemmUninitOptions {
                    a_quant: Some(QuantParams { zero_point: &zeros }),
                    ..Default::default()
                },
            )
            .expect("the tokens have the layer's inputs");
        let mut values = Vec::with_capacity(sums.len());
        for (sums, token_scale) in sums.chunks_exact(columns).zip(scales) {
            let outputs = sums.iter().zip(&self.scales).zip(&self.bias);
            values.extend(
                outputs.map(|((&sum, scale), bias)| sum as f32 * token_scale * scale + bias),
            );
        }
        Matrix { columns, values }
    }
}

pub struct FrozenLinear {
    forward: Packed,
    backward: Packed,
}

impl FrozenLinear {
    pub fn new(weight: &Matrix, bias: &Matrix) -> Self {
        Self {
            forward: Packed::new(weight, bias.values.clone()),
            backward: Packed::new(&weight.transposed(), vec![0.0; weight.columns]),
        }
    }
}

pub fn frozen_linear(x: Tensor<2>, layer: Arc<FrozenLinear>) -> Tensor<2> {
    fused(x, |x| {
        (layer.forward.apply(&x).into(), move |gradient: &Rows| layer.backward.apply(gradient))
    })
}
