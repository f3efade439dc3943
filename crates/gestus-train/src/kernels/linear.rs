//! A frozen linear layer whose two products, forward and backward, are in int8.

use std::sync::Arc;

use burn::tensor::Tensor;
use gestus_kernels::{Matrix, Packed, Processor};

use super::{Rows, fused};

pub struct FrozenLinear {
    forward: Packed,
    backward: Packed,
}

impl FrozenLinear {
    pub fn new(weight: &Matrix, bias: &Matrix) -> Self {
        Self {
            forward: Packed::new(weight.all(), &bias.values),
            backward: Packed::new(weight.transposed().all(), &[]),
        }
    }
}

pub fn frozen_linear(x: Tensor<2>, layer: Arc<FrozenLinear>) -> Tensor<2> {
    fused(x, |x| {
        let output = Processor::best().linear(x.all(), &layer.forward);
        (output.into(), move |gradient: &Rows| {
            Processor::best().linear(gradient.all(), &layer.backward)
        })
    })
}
