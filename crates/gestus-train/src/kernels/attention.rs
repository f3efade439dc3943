//! Self-attention, a head at a time.

use burn::tensor::Tensor;
use gestus_kernels::{
    Band, Matrix,
    float::{self, product},
};

use super::{Rows, dot, fused};

/// A head's queries, keys and values.
fn bands(qkv: &Rows, head: usize, heads: usize) -> [Band<'_>; 3] {
    [0, 1, 2].map(|third| qkv.all().part(third * heads + head, 3 * heads))
}

/// The gradients of a head's queries, keys and values.
fn pull_back(qkv: [Band; 3], shares: &Matrix, gradient: Band) -> [Matrix; 3] {
    let scale = (qkv[0].shape()[1] as f32).sqrt().recip();
    let [queries, keys, values] = qkv.map(Band::view);
    let mut of_logits = product(gradient.view(), values.transposed(), 1.0);
    for (row, shares) in of_logits.rows_mut().zip(shares.rows()) {
        let mean = dot(row, shares);
        row.iter_mut().zip(shares).for_each(|(value, share)| *value = (*value - mean) * share);
    }
    [
        product(of_logits.all().view(), keys, scale),
        product(of_logits.all().view().transposed(), queries, scale),
        product(shares.all().view().transposed(), gradient.view(), 1.0),
    ]
}

pub fn attention(qkv: Tensor<2>, heads: usize) -> Tensor<2> {
    fused(qkv, |qkv| {
        let (outputs, shares): (Vec<_>, Vec<_>) =
            (0..heads).map(|head| float::head(bands(&qkv, head, heads))).unzip();
        let pullback = move |gradient: &Rows| {
            let of_head = |head| {
                pull_back(bands(&qkv, head, heads), &shares[head], gradient.all().part(head, heads))
            };
            let each: Vec<_> = (0..heads).map(of_head).collect();
            let by_third = (0..3).flat_map(|third| each.iter().map(move |head| &head[third]));
            Matrix::joined(&by_third.collect::<Vec<_>>())
        };
        (Matrix::joined(&outputs).into(), pullback)
    })
}
