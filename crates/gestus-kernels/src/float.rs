//! The operations in floating point, on rten's products and vector routines.

use std::sync::OnceLock;

use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::{NdTensorView, prelude::*};
use rten_vecmath::{Gelu, Softmax};
use serde::{Deserialize, Serialize};

use crate::{Band, Matrix};

thread_local! {
    static GEMM: GemmExecutor<f32> = GemmExecutor::new();
}

fn multiply(
    a: NdTensorView<f32, 2>,
    b: GemmInputB<f32>,
    options: GemmOptions<f32, f32, f32>,
) -> Matrix {
    let mut result = Matrix::zeros([a.size(0), b.cols()]);
    GEMM.with(|gemm| gemm.gemm(&mut result.values, GemmInputA::Unpacked(a), b, options))
        .expect("the inner sizes agree");
    result
}

/// `a` times `b` times `factor`.
///
/// # Panics
/// If the inner sizes differ.
pub fn product(a: NdTensorView<f32, 2>, b: NdTensorView<f32, 2>, factor: f32) -> Matrix {
    multiply(a, GemmInputB::Unpacked(b), GemmOptions { alpha: factor, ..Default::default() })
}

/// A linear layer.
#[derive(Serialize, Deserialize)]
pub struct Linear {
    weight: Matrix,
    bias: Vec<f32>,
    #[serde(skip)]
    packed: OnceLock<PackedBMatrix<f32>>,
}

impl Linear {
    /// `weight` has a row per output.
    pub fn new(weight: Matrix, bias: Vec<f32>) -> Self {
        Self { weight, bias, packed: OnceLock::new() }
    }

    pub fn apply(&self, x: Band) -> Matrix {
        let pack = || GEMM.with(|gemm| gemm.prepack_b(self.weight.all().view().transposed()));
        let options = GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..Default::default() };
        multiply(x.view(), GemmInputB::Packed(self.packed.get_or_init(pack)), options)
    }
}

pub fn gelu(x: &mut Matrix) {
    x.in_shares(|_, values| Gelu {}.map_mut(values));
}

/// Of each row.
pub fn softmax(mut x: Matrix) -> Matrix {
    for row in x.rows_mut() {
        Softmax::new_mut(row).dispatch();
    }
    x
}

/// One head's output, and the share of each query's attention that each key has.
pub fn head([queries, keys, values]: [Band; 3]) -> (Matrix, Matrix) {
    let scale = (queries.shape()[1] as f32).sqrt().recip();
    let shares = softmax(product(queries.view(), keys.view().transposed(), scale));
    (product(shares.all().view(), values.view(), 1.0), shares)
}

/// From queries, keys and values, each with the heads side by side.
pub fn attend(qkv: [Band; 3], heads: usize) -> Matrix {
    let one = |index| head(qkv.map(|band| band.part(index, heads))).0;
    Matrix::joined(&(0..heads).into_par_iter().map(one).collect::<Vec<_>>())
}
