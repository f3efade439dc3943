//! Fused operations for burn's processor back end, each with its own gradient.
//!
//! They stand in for chains of burn's operations, built from `gestus_kernels` and rten's vector
//! routines.
//! `Frozen::plain` computes the same without them.

mod attention;
mod gather;
mod linear;
mod pointwise;

use std::{fmt, sync::Arc};

pub use attention::attention;
use burn::{
    backend::{
        Autodiff, Flex,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops, OpsKind, unary},
        },
        flex::FlexTensor,
    },
    tensor::{Tensor, TensorData},
};
pub use gather::gather;
use gestus_kernels::{Band, Matrix};
pub use linear::{FrozenLinear, frozen_linear};
pub use pointwise::{gelu, norm};

/// A tensor's numbers, row after row, without a copy.
#[derive(Clone)]
struct Rows(FlexTensor);

impl Rows {
    fn new(tensor: &FlexTensor) -> Self {
        Self(tensor.to_contiguous())
    }

    fn shape(&self) -> [usize; 2] {
        self.0.layout().shape().dims()
    }

    fn values(&self) -> &[f32] {
        self.0.as_slice().expect("the tensor was made contiguous")
    }

    fn all(&self) -> Band<'_> {
        Band::new(self.values(), self.shape()[1])
    }
}

impl From<Matrix> for Rows {
    fn from(matrix: Matrix) -> Self {
        let shape = matrix.shape();
        Self(FlexTensor::from_data(TensorData::new(matrix.values, shape)))
    }
}

/// From the gradient of an operation's output to that of its input.
#[derive(Clone)]
struct Pullback(Arc<dyn Fn(&Rows) -> Matrix + Send + Sync>);

impl fmt::Debug for Pullback {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Pullback")
    }
}

#[derive(Debug)]
struct Fused;

impl Backward<Flex, 1> for Fused {
    type State = Pullback;

    fn backward(self, ops: Ops<Pullback, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let Pullback(pullback) = ops.state;
        unary::<Flex, _>(ops.parents, ops.node, gradients, |gradient| {
            Rows::from(pullback(&Rows::new(&gradient))).0
        });
    }
}

/// Enters an operation into burn's graph. `forward` gives its output and its pullback.
fn fused<P>(x: Tensor<2>, forward: impl FnOnce(Rows) -> (Rows, P)) -> Tensor<2>
where
    P: Fn(&Rows) -> Matrix + Send + Sync + 'static,
{
    let x = x.try_into_primitive::<Autodiff<Flex>>().expect("fused kernels run on the processor");
    let (Rows(output), pullback) = forward(Rows::new(x.primitive()));
    let output = match Fused.prepare::<NoCheckpointing>([x.node()]).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(Pullback(Arc::new(pullback)), output),
        OpsKind::UnTracked(step) => step.finish(output),
    };
    Tensor::from_primitive::<Autodiff<Flex>>(output)
}

/// Summed in eight lanes, which lets the compiler use vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes = a
        .iter()
        .zip(b)
        .fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
