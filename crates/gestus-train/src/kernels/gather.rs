//! Picking rows.

use burn::tensor::Tensor;
use gestus_vision::network::Matrix;

use super::{Rows, fused};

/// Cuts the numbers into rows of `channels`, picks `rows`, and joins every `join` of them. A row
/// beyond the last is zeros.
pub fn gather(x: Tensor<2>, rows: Vec<i32>, channels: usize, join: usize) -> Tensor<2> {
    fused(x, |x| {
        let (shape, mut picked) = (x.shape(), Matrix::zeros([rows.len() / join, channels * join]));
        let span = move |row: i32| row as usize * channels..(row as usize + 1) * channels;
        for (to, &row) in picked.values.chunks_exact_mut(channels).zip(&rows) {
            x.values().get(span(row)).inspect(|from| to.copy_from_slice(from));
        }
        let pullback = move |gradient: &Rows| {
            let mut sums = Matrix::zeros(shape);
            for (from, &row) in gradient.values().chunks_exact(channels).zip(&rows) {
                let to = sums.values.get_mut(span(row)).unwrap_or_default();
                to.iter_mut().zip(from).for_each(|(sum, value)| *sum += value);
            }
            sums
        };
        (picked.into(), pullback)
    })
}
