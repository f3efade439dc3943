//! Times each shipped network on one core, beside the processor's int8 peak.

use std::{hint::black_box, time::Instant};

use gestus_kernels::Processor;
use gestus_vision::{
    Models, Trained,
    network::{Constant, Ops, Precision, Rearrangement, Stage, backbone::PATCH_VALUES},
    view::{Grid, PATCH},
};
use image::RgbImage;

/// Counts multiplications. Its tokens are a matrix's rows and columns.
struct Count(usize, Grid);

impl Ops for Count {
    type Tokens = [usize; 2];

    fn linear(&mut self, [rows, inputs]: [usize; 2], _: &str, outputs: usize) -> [usize; 2] {
        self.0 += rows * inputs * outputs;
        [rows, outputs]
    }

    fn attend(&mut self, [queries, keys, values]: [[usize; 2]; 3], _: usize) -> [usize; 2] {
        self.0 += queries[0] * keys[0] * (keys[1] + values[1]);
        [queries[0], values[1]]
    }

    fn attention(&mut self, [rows, columns]: [usize; 2], heads: usize) -> [usize; 2] {
        self.attend([[rows, columns / 3]; 3], heads)
    }

    fn rearrange(&mut self, [_, columns]: [usize; 2], how: Rearrangement) -> [usize; 2] {
        [how.rows(self.1).len() / how.join(), columns / how.split() * how.join()]
    }

    fn concat(&mut self, parts: Vec<[usize; 2]>) -> [usize; 2] {
        [parts[0][0], parts.iter().map(|part| part[1]).sum()]
    }

    fn largest(&mut self, [rows, columns]: [usize; 2], parts: usize) -> [usize; 2] {
        [rows, columns / parts]
    }

    fn constant(&mut self, which: Constant) -> [usize; 2] {
        which.matrix(self.1).shape()
    }

    fn norm_with(&mut self, x: [usize; 2], _: Option<&str>, _: f32) -> [usize; 2] {
        x
    }

    fn gelu(&mut self, x: [usize; 2]) -> [usize; 2] {
        x
    }

    fn relu(&mut self, x: [usize; 2]) -> [usize; 2] {
        x
    }

    fn add(&mut self, a: [usize; 2], _: [usize; 2]) -> [usize; 2] {
        a
    }
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn least_seconds<R>(mut work: impl FnMut() -> R) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..30).map(once).fold(f64::MAX, f64::min)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (models, processor) = (Models::default(), Processor::best());
    let peak = processor.at_peak() as f64 / least_seconds(|| processor.at_peak());
    println!("{} peaks at {:.0} GMAC/s\n", processor.name(), peak / 1e9);
    println!("| Network | Patches | GMAC | ms | Of the peak |\n|---|---|---|---|---|");
    let base = models.base.load()?;
    for (stage, patches) in
        [(Stage::Detector, 400), (Stage::Keypoints, 120), (Stage::Keypoints, 240)]
    {
        let trained = Trained::decode(&models.trained(stage)?.1, stage, &base)?;
        let (session, grid) =
            (trained.session(&base, Precision::Int8), Grid::fitting(0.6, patches));
        let (mut count, tokens) = (Count(0, grid), grid.cells() + 1);
        trained.network.forward(&mut count, [tokens, PATCH_VALUES], [tokens, 0]);
        let pixels = RgbImage::new((grid.columns * PATCH) as u32, (grid.rows * PATCH) as u32);
        let (seconds, work) = (least_seconds(|| session.run(&pixels, grid)), count.0 as f64);
        let (name, share) = (stage.name(), 100.0 * work / seconds / peak);
        println!(
            "| {name} | {} | {:.1} | {:.1} | {share:.0}% |",
            grid.cells(),
            work / 1e9,
            1000.0 * seconds
        );
    }
    Ok(())
}
