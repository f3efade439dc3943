//! Self-attention, a head at a time.

use burn::tensor::Tensor;
use gestus_vision::network::Matrix;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{NdTensorView, prelude::*};
use rten_vecmath::Softmax;

use super::{Rows, dot, fused};

type View<'a> = NdTensorView<'a, f32, 2>;

fn view(matrix: &Matrix) -> View<'_> {
    View::from_data(matrix.shape(), matrix.values.as_slice())
}

/// One of the equal bands of columns that a matrix is cut into.
fn band(rows: &Rows, index: usize, width: usize) -> View<'_> {
    View::from_data(rows.shape(), rows.values()).slice((.., index * width..(index + 1) * width))
}

fn set_band(matrix: &mut Matrix, index: usize, band: &Matrix) {
    for (row, band) in matrix.rows_mut().zip(band.rows()) {
        row[index * band.len()..][..band.len()].copy_from_slice(band);
    }
}

fn product(a: View, b: View, alpha: f32) -> Matrix {
    let mut result = Matrix::zeros([a.size(0), b.size(1)]);
    let options = GemmOptions { alpha, ..Default::default() };
    GemmExecutor::<f32>::new()
        .gemm(&mut result.values, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b), options)
        .expect("the inner sizes agree");
    result
}

pub fn attention(qkv: Tensor<2>, heads: usize) -> Tensor<2> {
    fused(qkv, |qkv| {
        let [tokens, channels] = qkv.shape();
        let width = channels / 3 / heads;
        let scale = (width as f32).sqrt().recip();
        let bands = move |head: usize| [head, heads + head, 2 * heads + head];

        let mut output = Matrix::zeros([tokens, heads * width]);
        let mut attentions = Vec::new();
        for head in 0..heads {
            let [query, key, value] = bands(head).map(|index| band(&qkv, index, width));
            let mut attention = product(query, key.transposed(), scale);
            for row in attention.rows_mut() {
                Softmax::new_mut(row).dispatch();
            }
            set_band(&mut output, head, &product(view(&attention), value, 1.0));
            attentions.push(attention);
        }

        let pullback = move |gradient: &Rows| {
            let mut result = Matrix::zeros([tokens, channels]);
            for (head, attention) in attentions.iter().enumerate() {
                let [query, key, value] = bands(head).map(|index| band(&qkv, index, width));
                let gradient = band(gradient, head, width);
                let mut of_logits = product(gradient, value.transposed(), 1.0);
                for (row, attention) in of_logits.rows_mut().zip(attention.rows()) {
                    let mean = dot(row, attention);
                    row.iter_mut()
                        .zip(attention)
                        .for_each(|(value, attention)| *value = (*value - mean) * attention);
                }
                let parts = [
                    product(view(&of_logits), key, scale),
                    product(view(&of_logits).transposed(), query, scale),
                    product(view(attention).transposed(), gradient, 1.0),
                ];
                bands(head)
                    .into_iter()
                    .zip(&parts)
                    .for_each(|(index, part)| set_band(&mut result, index, part));
            }
            result
        };
        (output.into(), pullback)
    })
}
