//! Runs of the embedding, on a table of made-up bodies.

use std::{fs, io::Write, ops::ControlFlow, path::Path};

use flate2::{Compression, write::GzEncoder};
use gestus_embedding::{
    Custom, Method,
    body::{Body, JOINTS, Synthesis},
    evaluation::cameras,
};
use gestus_pose::Part;
use gestus_train::{
    Device,
    embedding::{Recipe, Run},
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::go_on;

const RECIPE: &str = r#"
network = { width = 64, blocks = 1 }
schedule = { steps = 150, batch = 128, learning_rate = 0.01, checkpoint_every = 1000 }
bodies = { mocap = ".", made_up = 0.5 }
views = { exact = 0.8, proportions = 1, noise = 1 }
loss = { triplet = 1, positive = 0.005, prior = 0.001, contrast = 1, spread = 1, body = 5, depth = 5, kinds = 1 }
blend.whole = { mean = 1, deviation = 0, stance = 0, arms = 0, upright = 0 }
blend.upper = { mean = 1, deviation = 0, stance = 0, arms = 0, upright = 0 }
blend.lower = { mean = 1, deviation = 0, stance = 0, arms = 0, upright = 0 }
"#;

fn bodies(seed: u64, count: usize) -> Vec<Body> {
    let (synthesis, mut random) =
        (Synthesis::new(Vec::new()), Xoshiro256PlusPlus::seed_from_u64(seed));
    (0..count).map(|_| synthesis.draw(1.0, &mut random)).collect()
}

/// The test split is no table of numbers, so a run that read it would fail.
fn write_mocap(folder: &Path) -> std::io::Result<()> {
    let mut file =
        GzEncoder::new(fs::File::create(folder.join("poses3d.tsv.gz"))?, Compression::fast());
    let names =
        JOINTS.map(|joint| "\tJ_x\tJ_y\tJ_z".replace('J', &joint.name().replace("nose", "head")));
    writeln!(file, "actor\tsplit{}\nb\ttest{}", names.concat(), "\t?".repeat(39))?;
    for body in bodies(1, 50) {
        writeln!(
            file,
            "a\ttrain{}",
            body.0.map(|p| format!("\t{}\t{}\t{}", p.x, p.y, p.z)).concat()
        )?;
    }
    file.finish().map(drop)
}

fn run(data: &Path, out: &str, steps: usize) -> Run {
    write_mocap(data).expect("the folder is writable");
    let mut recipe: Recipe = RECIPE.parse().expect("the recipe is valid");
    recipe.schedule.steps = steps;
    Run { recipe, data: data.into(), out: data.join(out), device: Device::Cpu }
}

#[test]
fn training_makes_poses_comparable_across_cameras() {
    let data = tempfile::tempdir().unwrap();
    let [before, after] = [1, 150].map(|steps| {
        let run = run(data.path(), &steps.to_string(), steps);
        run.train(go_on).unwrap();
        let embedder = Custom::read(&run.out).unwrap().embedder().unwrap();
        cameras::hits(&embedder, &bodies(2, 100), Part::Whole, Method::Probability).unwrap().hits[1]
    });
    assert!(after > 0.7 && after > before + 0.3, "{before} and {after}");
}

#[test]
fn an_interrupted_run_gives_the_same_weights_and_another_recipe_is_refused() {
    let data = tempfile::tempdir().unwrap();
    let [whole, mut parted] = ["whole", "parted"].map(|out| run(data.path(), out, 6));
    parted
        .train(|step| if step.number == 3 { ControlFlow::Break(()) } else { go_on(step) })
        .unwrap();
    let [whole, resumed] =
        [&whole, &parted].map(|run| fs::read(run.train(go_on).unwrap()).unwrap());
    assert!(whole == resumed);
    parted.recipe.views.noise = 0.5;
    assert!(parted.train(go_on).unwrap_err().to_string().contains("another recipe"));
    assert!(
        RECIPE.replace("exact = 0.8", "exact = 8").parse::<Recipe>().unwrap_err().contains("exact")
    );
    include_str!("../../../gestus-weights/recipes/embedding.toml").parse::<Recipe>().unwrap();
}

#[test]
#[ignore = "needs a graphics driver; Mesa's software Vulkan will do"]
fn a_gpu_has_the_processors_losses() {
    let data = tempfile::tempdir().unwrap();
    let [cpu, gpu] = [Device::Cpu, Device::Gpu].map(|device| {
        let mut losses = Vec::new();
        let run = Run { device, ..run(data.path(), &format!("{device:?}"), 3) };
        run.train(|step| {
            losses.push(step.loss.iter().map(|(_, term)| term).sum::<f32>());
            go_on(step)
        })
        .unwrap();
        losses
    });
    assert!(
        cpu.iter().zip(&gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < 0.02 * cpu),
        "{cpu:?} and {gpu:?}"
    );
}
