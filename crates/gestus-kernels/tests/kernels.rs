//! Each set of instructions that this processor has, against plain loops in floating point.

use gestus_kernels::{Matrix, Packed, Processor, float};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn noise(random: &mut StdRng, [rows, columns]: [usize; 2], extent: f32) -> Matrix {
    Matrix {
        columns,
        values: (0..rows * columns).map(|_| random.random_range(-extent..extent)).collect(),
    }
}

fn plain_linear(x: &Matrix, weight: &Matrix, bias: &[f32]) -> Matrix {
    let output = |row: &[f32], output: usize| {
        bias[output] + row.iter().zip(weight.row(output)).map(|(a, b)| a * b).sum::<f32>()
    };
    let values = x.rows().flat_map(|row| (0..bias.len()).map(move |index| output(row, index)));
    Matrix { columns: bias.len(), values: values.collect() }
}

fn plain_head(queries: &Matrix, keys: &Matrix, values: &Matrix) -> Matrix {
    let mut shares = plain_linear(queries, keys, &vec![0.0; keys.shape()[0]]);
    for row in shares.rows_mut() {
        row.iter_mut().for_each(|logit| *logit = (*logit / (keys.columns as f32).sqrt()).exp());
        let total: f32 = row.iter().sum();
        row.iter_mut().for_each(|share| *share /= total);
    }
    plain_linear(&shares, &values.transposed(), &vec![0.0; values.columns])
}

/// Each result is near `expected`, and those with fused multiplication are equal to the bit.
fn check(expected: &Matrix, tolerance: f32, compute: impl Fn(Processor) -> Matrix) {
    let best = compute(Processor::best());
    for processor in Processor::all() {
        let (found, name) = (compute(processor), processor.name());
        let error = found.relative_distance(expected);
        assert!(error < tolerance, "{name} is {error} off for {:?}", expected.shape());
        assert!(name == "Plain" || found == best, "{name} differs for {:?}", expected.shape());
    }
}

#[test]
fn linear_layers_of_any_size_agree_with_plain_loops() {
    let random = &mut StdRng::seed_from_u64(1);
    for _ in 0..60 {
        let [rows, inputs, outputs] = [30, 200, 150].map(|most| random.random_range(1..most));
        let (x, weight) =
            (noise(random, [rows, inputs], 3.0), noise(random, [outputs, inputs], 0.2));
        let bias = noise(random, [1, outputs], 1.0).values;
        let (expected, packed) =
            (plain_linear(&x, &weight, &bias), Packed::new(weight.all(), &bias));
        check(&expected, 0.02, |processor| processor.linear(x.all(), &packed));
        assert!(
            float::Linear::new(weight, bias).apply(x.all()).relative_distance(&expected) < 1e-5
        );
    }
}

#[test]
fn the_largest_numbers_do_not_saturate_and_no_row_changes_another() {
    let weight = Matrix { columns: 2048, values: [[0.5; 2048], [-0.5; 2048]].concat() };
    let x = Matrix { columns: 2048, values: [[1e6; 2048], [0.0; 2048], [-1e-6; 2048]].concat() };
    for processor in Processor::all() {
        let found = processor.linear(x.all(), &Packed::new(weight.all(), &[]));
        for (found, expected) in found.values.iter().zip([1e6_f32, -1e6, 0.0, 0.0, -1e-6, 1e-6]) {
            assert!((found / 1024.0 - expected).abs() <= 1e-5 * expected.abs(), "{found}");
        }
    }
}

#[test]
fn attention_of_any_size_agrees_with_plain_loops() {
    let random = &mut StdRng::seed_from_u64(2);
    for _ in 0..30 {
        let [tokens, others, width] = [40, 150, 70].map(|most| random.random_range(1..most));
        let heads: Vec<[Matrix; 3]> = (0..2)
            .map(|_| [tokens, others, others].map(|rows| noise(random, [rows, width], 2.0)))
            .collect();
        let each: Vec<Matrix> = heads.iter().map(|[q, k, v]| plain_head(q, k, v)).collect();
        let qkv = [0, 1, 2].map(|part| Matrix::joined(&[&heads[0][part], &heads[1][part]]));
        let (expected, qkv) = (Matrix::joined(&each), qkv.each_ref().map(Matrix::all));
        check(&expected, 0.05, |processor| processor.attend(qkv, 2));
        assert!(float::attend(qkv, 2).relative_distance(&expected) < 1e-5);
    }
}

#[test]
fn gelu_and_normalisation_agree_with_their_definitions() {
    let random = &mut StdRng::seed_from_u64(3);
    for columns in [5, 16, 37, 384] {
        let (x, affine) = (noise(random, [9, columns], 8.0), noise(random, [2, columns], 2.0));
        let changed = |change: &dyn Fn(&mut Matrix)| {
            let mut x = x.clone();
            change(&mut x);
            x
        };
        let exact = changed(&float::gelu);
        check(&exact, 2e-4, |processor| changed(&|x| processor.rough_gelu(x)));

        let expected = changed(&|x| {
            for row in x.rows_mut() {
                let mean = row.iter().sum::<f32>() / columns as f32;
                let variance =
                    row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / columns as f32;
                for (at, value) in row.iter_mut().enumerate() {
                    *value = (*value - mean) / (variance + 0.1).sqrt() * affine.row(0)[at]
                        + affine.row(1)[at];
                }
            }
        });
        check(&expected, 1e-5, |processor| {
            changed(&|x| processor.norm(x, [affine.row(0), affine.row(1)], 0.1))
        });
    }
}
