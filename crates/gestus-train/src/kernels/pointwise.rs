//! GELU and layer normalisation.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use burn::tensor::Tensor;
use gestus_vision::network::Matrix;
use rten_simd::{
    Isa, SimdOp, SimdUnaryOp,
    ops::{BitOps, NumOps},
};
use rten_vecmath::{Erf, Exp, Gelu, Sum, SumSquareSub};

use super::{Rows, dot, fused};

/// The derivative of GELU: the normal distribution, plus `x` times its density.
struct GeluSlope;

impl SimdUnaryOp<f32> for GeluSlope {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        let ops = isa.f32();
        let half = ops.splat(0.5);
        let distribution =
            ops.mul_add(Erf::apply(isa, ops.mul(x, ops.splat(FRAC_1_SQRT_2))), half, half);
        let bell = Exp::apply(isa, ops.mul(ops.mul(x, x), ops.splat(-0.5)));
        ops.mul_add(ops.mul(x, ops.splat(TAU.sqrt().recip())), bell, distribution)
    }
}

fn mapped(x: &Rows, operation: impl SimdUnaryOp<f32>) -> Matrix {
    let mut values = x.values().to_vec();
    operation.map_mut(&mut values);
    Matrix { columns: x.shape()[1], values }
}

pub fn gelu(x: Tensor<2>) -> Tensor<2> {
    fused(x, |x| {
        let output = mapped(&x, Gelu {});
        let pullback = move |gradient: &Rows| {
            let mut slopes = mapped(&x, GeluSlope);
            slopes
                .values
                .iter_mut()
                .zip(gradient.values())
                .for_each(|(slope, gradient)| *slope *= gradient);
            slopes
        };
        (output.into(), pullback)
    })
}

/// `affine` is the frozen weight and bias.
pub fn norm(x: Tensor<2>, affine: Option<[&Matrix; 2]>, epsilon: f32) -> Tensor<2> {
    fused(x, |x| {
        let [_, columns] = x.shape();
        let count = columns as f32;
        let [weight, bias] = affine.map_or_else(
            || [vec![1.0; columns], vec![0.0; columns]],
            |parts| parts.map(|part| part.values.clone()),
        );
        let mut standard = Matrix { columns, values: x.values().to_vec() };
        let (mut scales, mut values) = (Vec::new(), Vec::with_capacity(standard.values.len()));
        for row in standard.rows_mut() {
            let mean = Sum::new(row).dispatch() / count;
            let scale = (SumSquareSub::new(row, mean).dispatch() / count + epsilon).sqrt().recip();
            row.iter_mut().for_each(|value| *value = (*value - mean) * scale);
            values.extend(
                row.iter()
                    .zip(&weight)
                    .zip(&bias)
                    .map(|((value, weight), bias)| value * weight + bias),
            );
            scales.push(scale);
        }
        let pullback = move |gradient: &Rows| {
            let mut result = Matrix { columns, values: gradient.values().to_vec() };
            for ((row, standard), scale) in result.rows_mut().zip(standard.rows()).zip(&scales) {
                row.iter_mut().zip(&weight).for_each(|(value, weight)| *value *= weight);
                let (mean, along) = (Sum::new(row).dispatch() / count, dot(row, standard) / count);
                row.iter_mut().zip(standard).for_each(|(value, standard)| {
                    *value = (*value - mean - standard * along) * scale
                });
            }
            result
        };
        (Matrix { columns, values }.into(), pullback)
    })
}
