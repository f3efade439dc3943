//! Runs of the networks that predict sets.

use std::fs;

use gestus_pose::Joint;
use gestus_train::Run;
use gestus_vision::{Estimator, Models, Picture, network::Stage};

use crate::{draw, go_on, run, write_data};

const SMALL: &str =
    "size = [70, 70], queries = 17, encoder = 1, decoder = 2, heads = 2, feed_forward = 64";

fn with_network(mut run: Run, base: &str) -> Run {
    run.recipe.network =
        toml::from_str(&format!("{base}\nwidth = 32\ntransformer = {{ {SMALL} }}"))
            .expect("it is valid");
    run.recipe.schedule.learning_rate = 0.004;
    run
}

#[test]
fn both_transformers_learn_and_their_folder_serves_as_models() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    for stage in [Stage::Detector, Stage::Keypoints] {
        with_network(run(stage, data.path(), "models", 250), "taps = [2]\nfrozen_blocks = 2")
            .train(go_on)
            .unwrap();
    }
    let models = Models { folder: Some(data.path().join("models")), ..Models::default() };
    let estimator = Estimator::load(&models).unwrap();
    for number in [0, 4] {
        let (pixels, wanted) = draw(number);
        let found = estimator.estimate(&Picture::from(pixels)).unwrap();
        assert!(found.len() == 1 && found[0].bbox.iou(&wanted.bbox) > 0.7, "{found:?}");
        let (nose, wanted) =
            (found[0].pose[Joint::Nose].present().unwrap(), wanted.pose[Joint::Nose].point);
        assert!((nose.x - wanted.x).hypot(nose.y - wanted.y) < 6.0, "{nose:?} for {wanted:?}");
    }
}

#[test]
fn a_resnet_is_trained_in_full_or_by_adapters_beside_a_teacher_and_resumes_alike() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    for (stage, how) in [(Stage::Detector, "full = true"), (Stage::Keypoints, "rank = 2")] {
        let [straight, broken] = ["straight", "broken"].map(|out| {
            let mut run = with_network(
                run(stage, data.path(), out, 4),
                &format!("base = 'resnet-18'\nfrozen_blocks = 3\n{how}"),
            );
            let role = if stage == Stage::Detector { "'pictures'" } else { "'crops'" };
            run.recipe.data[1] =
                toml::from_str(&format!("labels = 'labels.json'\nimages = ''\nuse = {role}"))
                    .unwrap();
            (run.recipe.teacher.threshold, run.recipe.teacher.background) = (0.0, 0.0);
            run.recipe.schedule.optimiser = gestus_train::recipe::Method::Adam;
            run
        });
        broken
            .train(
                |step| {
                    if step.number == 2 { std::ops::ControlFlow::Break(()) } else { go_on(step) }
                },
            )
            .unwrap();
        let weights = [&straight, &broken].map(|run| {
            let file = run.train(|step| {
                assert!(
                    step.loss
                        .last()
                        .is_some_and(|&(name, term)| name == "unlabelled" && term > 0.0),
                    "{step:?}"
                );
                go_on(step)
            });
            fs::read(file.unwrap()).unwrap()
        });
        assert!(weights[0] == weights[1]);
    }
    let models = Models { folder: Some(data.path().join("straight")), ..Models::default() };
    let estimator = Estimator { min_score: 0.0, ..Estimator::load(&models).unwrap() };
    assert!(!estimator.estimate(&Picture::from(draw(0).0)).unwrap().is_empty());
}

#[test]
fn a_network_that_does_not_fit_its_base_is_refused() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    for (network, reason) in [
        ("base = 'detr-resnet-50'\nfrozen_blocks = 4\nrank = 2", "other sizes"),
        ("base = 'hrnet-w32'\nfrozen_blocks = 4\nrank = 2", "--base-weights"),
        ("base = 'resnet-18'\nfrozen_blocks = 4\ntaps = [2]", "has no taps"),
    ] {
        let error = with_network(run(Stage::Detector, data.path(), "out", 1), network)
            .train(go_on)
            .unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn the_papers_recipes_can_be_read() {
    let recipes = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../recipes"));
    let mut read = 0;
    for entry in recipes.into_iter().flatten() {
        match entry.file_name().to_str().unwrap().split(['-', '.']).next().unwrap() {
            "detector" | "keypoints" | "hub" => {
                drop(gestus_train::Recipe::read(entry.path()).unwrap())
            }
            "style" => drop(gestus_train::style::Recipe::read(entry.path()).unwrap()),
            _ => continue,
        }
        read += 1;
    }
    assert!(read >= 11, "{read}");
}
