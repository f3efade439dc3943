//! Times the kernels on one core with each set of instructions, beside rten's int8 product.

use std::{hint::black_box, time::Instant};

use gestus_kernels::{Matrix, Packed, Processor};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB};
use rten_tensor::NdTensorView;

const TOKENS: usize = 240;

/// Thousands of millions of multiplications a second, at best.
fn rate<R>(multiplications: usize, mut work: impl FnMut() -> R) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    multiplications as f64 / (0..100).map(once).fold(f64::MAX, f64::min) / 1e9
}

fn waves([rows, columns]: [usize; 2]) -> Matrix {
    Matrix { columns, values: (0..rows * columns).map(|at| (at as f32).sin()).collect() }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (x, qkv) = (waves([TOKENS, 384]), waves([TOKENS, 3 * 384]));
    let layer = Packed::new(waves([1536, 384]).all(), &[]);
    println!(
        "| GMAC/s of one core | Peak | A linear layer, from and to floats | Attention |\n|---|---|---|---|"
    );
    for processor in Processor::all() {
        let peak = rate(processor.at_peak(), || processor.at_peak());
        let linear = rate(TOKENS * 384 * 1536, || processor.linear(x.all(), &layer));
        let thirds = [0, 1, 2].map(|third| qkv.all().part(third, 3));
        let attention = rate(2 * TOKENS * TOKENS * 384, || processor.attend(thirds, 6));
        println!("| {} | {peak:.0} | {linear:.0} | {attention:.0} |", processor.name());
    }

    let gemm = GemmExecutor::<u8, i8, i32>::new();
    let weights = gemm.prepack_b(NdTensorView::from_data([384, 1536], &vec![1; 384 * 1536][..]));
    let (bytes, mut sums) = (vec![1; TOKENS * 384], vec![0; TOKENS * 1536]);
    let bytes = GemmInputA::Unpacked(NdTensorView::from_data([TOKENS, 384], &bytes[..]));
    let product = || gemm.gemm(&mut sums, bytes, GemmInputB::Packed(&weights), Default::default());
    println!("| rten, from bytes to integers | | {:.0} | |", rate(TOKENS * 384 * 1536, product));
    Ok(())
}
