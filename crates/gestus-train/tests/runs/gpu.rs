//! Training through wgpu, against training on the processor.

use gestus_train::{Device, Means, recipe::Role};
use gestus_vision::network::Stage;

use super::{go_on, run, write_data};

#[test]
#[ignore = "needs a graphics driver; Mesa's software Vulkan will do"]
fn a_gpu_learns_what_the_processor_does() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    for (stage, role) in [(Stage::Detector, Role::Pictures), (Stage::Keypoints, Role::Crops)] {
        let [cpu, gpu] = [Device::Cpu, Device::Gpu].map(|device| {
            let mut run = run(stage, data.path(), &format!("{device:?}"), 6);
            run.recipe.network.outlines = stage == Stage::Keypoints;
            (run.recipe.data[1].used_as, run.recipe.teacher.batch) = (Some(role), Some(1));
            let mut losses = Vec::new();
            run.train_with(&Means { device, ..Means::default() }, |step| {
                losses.push(step.loss.iter().map(|(_, term)| term).sum::<f32>());
                go_on(step)
            })
            .unwrap();
            losses
        });
        // The processor computes in int8.
        let agree = cpu.iter().zip(&gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < 0.1 * cpu);
        assert!(agree && gpu[5] < 0.8 * gpu[0], "{stage:?}: {cpu:?} and {gpu:?}");
    }
}
