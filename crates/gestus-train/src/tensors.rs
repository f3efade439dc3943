//! Between plain matrices and burn's tensors.

use burn::tensor::{Device, Tensor, TensorData};
use gestus_vision::network::Matrix;

/// A tensor outside any differentiation.
pub fn tensor(matrix: Matrix, device: &Device) -> Tensor<2> {
    let shape = matrix.shape();
    Tensor::from_data(TensorData::new(matrix.values, shape), &device.clone().without_autodiff())
}

/// A tensor that takes part in a differentiated computation, and needs no gradient itself.
pub fn constant(matrix: Matrix, device: &Device) -> Tensor<2> {
    tensor(matrix, device).autodiff()
}

pub fn matrix(tensor: Tensor<2>) -> Matrix {
    let [_, columns] = tensor.dims();
    Matrix { columns, values: tensor.into_data().try_into_vec().expect("training computes in f32") }
}
