//! Runs in which a teacher labels pictures.

use std::{fs, ops::ControlFlow, path::Path};

use gestus_pose::Joint;
use gestus_train::{Means, Recipe, Run, recipe::Role};
use gestus_vision::{KeypointEstimator, Models, network::Stage};

use super::{draw, go_on, run, write_data};

/// A run whose second set is the folder of pictures, with whatever else lies in it.
fn semi_supervised(stage: Stage, data: &Path, out: &str, steps: usize) -> Run {
    let mut run = run(stage, data, out, steps);
    let Recipe { data: sets, teacher, .. } = &mut run.recipe;
    (sets[1].labels, teacher.batch, teacher.threshold) = (None, Some(2), 0.4);
    run
}

/// The sums of a CSV file's columns, over its last ten rows.
fn last_sums(path: &Path) -> Vec<f32> {
    let text = fs::read_to_string(path).expect("the run wrote it");
    let rows: Vec<Vec<&str>> =
        text.lines().rev().take(10).map(|row| row.split(',').collect()).collect();
    let sum = |column: usize| rows.iter().filter_map(|row| row[column].parse::<f32>().ok()).sum();
    (1..rows[0].len()).map(sum).collect()
}

#[test]
fn both_stages_learn_from_a_folder_of_pictures_and_plot_their_pseudo_labels() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let out = data.path().join("out");
    semi_supervised(Stage::Detector, data.path(), "out", 90).train(go_on).unwrap();
    // The detector just trained picks the keypoint network's examples.
    let models = Models { folder: Some(out.clone()), ..Models::default() };
    semi_supervised(Stage::Keypoints, data.path(), "out", 60)
        .train_with(&Means { models, ..Means::default() }, go_on)
        .unwrap();
    for stage in ["detector", "keypoints"] {
        let file = |name: &str| out.join(format!("{stage}-{name}"));
        let [positives, _, pseudo_positives, _] = last_sums(&file("pseudo-labels.csv"))[..] else {
            panic!("there are four columns");
        };
        assert!(positives > 0.0 && pseudo_positives > 0.0, "{stage}");
        assert!(last_sums(&file("loss.csv"))[2] > 0.0, "{stage}");
        assert!(fs::read_to_string(file("pseudo-labels.svg")).unwrap().contains("<polyline"));
    }
}

#[test]
fn a_run_with_a_teacher_resumes_exactly_and_without_its_weight_is_supervised() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let taught = |out| {
        let mut run = run(Stage::Keypoints, data.path(), out, 8);
        run.recipe.data[1].used_as = Some(Role::Crops);
        (run.recipe.teacher.threshold, run.recipe.teacher.memory) = (0.02, 0.5);
        run
    };
    let weights = |run: &Run| fs::read(run.train(go_on).unwrap()).unwrap();
    let straight = weights(&taught("straight"));
    let broken = taught("broken");
    broken
        .train(|step| if step.number == 4 { ControlFlow::Break(()) } else { go_on(step) })
        .unwrap();
    assert!(weights(&broken) == straight);

    let [mut unheeded, mut supervised] = ["unheeded", "supervised"].map(taught);
    unheeded.recipe.teacher.weight = 0.0;
    supervised.recipe.data.pop();
    assert!(weights(&unheeded) == weights(&supervised) && weights(&supervised) != straight);
}

#[test]
fn a_smaller_student_learns_from_a_fixed_teacher_alone() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let teacher = run(Stage::Keypoints, data.path(), "teacher", 90).train(go_on).unwrap();

    let mut student = run(Stage::Keypoints, data.path(), "student", 150);
    let Recipe { network, data: sets, .. } = &mut student.recipe;
    (network.taps, network.frozen_blocks) = (vec![1], 0);
    sets.truncate(1);
    sets[0].used_as = Some(Role::Crops);
    student.train_with(&Means { teacher: Some(teacher), ..Means::default() }, go_on).unwrap();

    let models = Models { folder: Some(student.out.clone()), ..Models::default() };
    let (pixels, figure) = draw(2);
    let pose = KeypointEstimator::load(&models).unwrap().estimate(&pixels.into(), &figure.bbox);
    let (nose, wanted) = (pose.unwrap()[Joint::Nose].point, figure.pose[Joint::Nose].point);
    assert!((nose.x - wanted.x).hypot(nose.y - wanted.y) < 5.0, "{nose:?} for {wanted:?}");
    assert!(student.train(go_on).unwrap_err().to_string().contains("other weights"));
}
