//! Picking rows.

use burn::tensor::Tensor;
use gestus_vision::{
    network::{Matrix, Rearrangement},
    view::Grid,
};

use super::{Rows, fused};

pub fn gather(x: Tensor<2>, how: Rearrangement, grid: Grid) -> Tensor<2> {
    fused(x, |x| {
        let shape = x.shape();
        let (picked, channels) = (how.apply(x.values(), shape[1], grid), shape[1] / how.split());
        let span = move |row: i32| row as usize * channels..(row as usize + 1) * channels;
        let pullback = move |gradient: &Rows| {
            let mut sums = Matrix::zeros(shape);
            for (from, row) in gradient.values().chunks_exact(channels).zip(how.rows(grid)) {
                let to = sums.values.get_mut(span(row)).unwrap_or_default();
                to.iter_mut().zip(from).for_each(|(sum, value)| *sum += value);
            }
            sums
        };
        (picked.into(), pullback)
    })
}
