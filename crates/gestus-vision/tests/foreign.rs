//! Networks that `reference/foreign.py` exported from `transformers`, against what they gave there.

use std::{fs, path::Path};

use gestus_vision::{Detector, Estimator, KeypointEstimator, Models, Picture};
use image::{Rgb, RgbImage};
use serde::Deserialize;
use tempfile::TempDir;

const DETR: &str = "[detector]\nfile = 'detr.onnx'\nkind = 'detr'\nsize = [48, 64]\nperson = 1\n";
const VITPOSE: &str =
    "[keypoints]\nfile = 'vitpose.onnx'\nkind = 'heatmap'\nsize = [48, 64]\nmargin = 1\n";

#[derive(Deserialize)]
struct Expected {
    /// A score and four edges, as shares of the picture.
    boxes: Vec<[f32; 5]>,
    /// The heat maps' columns and rows, and each one's highest cell with its value.
    cells: [f32; 2],
    joints: Vec<[f32; 3]>,
}

fn expected() -> Expected {
    serde_json::from_str(include_str!("fixtures/foreign/expected.json")).expect("it is JSON")
}

fn picture() -> Picture {
    RgbImage::from_fn(48, 64, |x, y| {
        Rgb([0, 1, 2].map(|channel| (x * (3 + channel) + y * y / 5 + 80 * channel) as u8))
    })
    .into()
}

fn models(manifest: &str) -> (TempDir, Models) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/foreign");
    for name in ["detr.onnx", "vitpose.onnx", "simcc.onnx", "expected.json"] {
        fs::copy(fixtures.join(name), folder.path().join(name)).expect("the folder is writable");
    }
    fs::write(folder.path().join(Models::MANIFEST), manifest).expect("the folder is writable");
    let models = Models { folder: Some(folder.path().into()), ..Models::default() };
    (folder, models)
}

#[test]
fn a_detector_gives_the_boxes_of_transformers_in_pixels_of_the_picture() {
    let ((_folder, models), mut expected) = (models(DETR), expected().boxes);
    let found =
        Detector::load(&models).unwrap().detect(&picture().standing_for((480, 640)), 0.0).unwrap();
    expected.sort_by(|a, b| b[0].total_cmp(&a[0]));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let bbox = found.bbox;
        let numbers = [
            found.score,
            bbox.x / 480.0,
            bbox.y / 640.0,
            bbox.right() / 480.0,
            bbox.bottom() / 640.0,
        ];
        assert!(
            numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() < 5e-3),
            "{numbers:?} for {expected:?}"
        );
    }
}

#[test]
fn heat_maps_and_simcc_give_the_peaks_of_transformers() {
    let Expected { cells: [columns, rows], joints, .. } = expected();
    let simcc = VITPOSE.replace("vitpose", "simcc").replace("heatmap", "simcc");
    // A heat map's peak is refined by up to half a cell.
    for (manifest, edge, reach) in [(VITPOSE, 1.0, 0.501), (&simcc, 0.0, 1e-3)] {
        let (_folder, models) = models(manifest);
        let pose = KeypointEstimator::load(&models)
            .unwrap()
            .estimate(&picture(), &picture().bounds())
            .unwrap();
        for (keypoint, &[x, y, score]) in
            pose.0.iter().zip(&joints).filter(|(_, joint)| joint[2] > 0.0)
        {
            let found = [
                keypoint.point.x / 48.0 * (columns - edge),
                keypoint.point.y / 64.0 * (rows - edge),
            ];
            assert!(
                (found[0] - x).abs().max((found[1] - y).abs()) < reach,
                "{found:?} for {x}, {y}"
            );
            assert!(
                (keypoint.confidence - score.min(1.0)).abs() < 1e-3,
                "{keypoint:?} for {score}"
            );
        }
    }
    assert!(joints.iter().filter(|joint| joint[2] > 0.0).count() > 10);
}

#[test]
fn both_stages_can_be_replaced_and_the_manifest_is_part_of_their_identity() {
    let load = |manifest: String| Estimator {
        min_score: 0.0,
        ..Estimator::load(&models(&manifest).1).unwrap()
    };
    let estimator = load(format!("{DETR}{VITPOSE}"));
    assert!(
        estimator.estimate(&picture()).unwrap().iter().any(|figure| figure.pose.confidence() > 0.0)
    );
    assert_ne!(estimator.identity(), load(format!("{DETR}{VITPOSE}bgr = true")).identity());
}

#[test]
fn a_model_that_does_not_fit_is_refused_on_loading_with_the_reason() {
    for (manifest, reason) in [
        (DETR.replace("48, 64", "64, 48"), "it takes [1, 3, 64, 48]"),
        (DETR.replace("person = 1", "person = 4"), "it has 4 classes"),
        (DETR.replace("person = 1", ""), "its class `person`"),
        (DETR.replace("detr.onnx", "simcc.onnx"), "not logits"),
        (DETR.replace("detr.onnx", "vitpose.onnx"), "has 2 outputs, not 1"),
        (DETR.replace("detr.onnx", "expected.json"), "no ONNX file"),
        (DETR.replace("detr.onnx", "lost.onnx"), "lost.onnx"),
        (format!("{DETR}outputs = ['logits', 'boxes']"), "no output \"boxes\""),
        (format!("{DETR}colour = 1"), "unknown field `colour`"),
        (VITPOSE.replace("vitpose", "detr"), "not heat maps"),
        (
            VITPOSE
                .replace("vitpose", "simcc")
                .replace("heatmap'", "simcc'\noutputs = ['simcc_y', 'simcc_x']"),
            "x comes first",
        ),
        (String::new(), "neither"),
    ] {
        let (_folder, models) = models(&manifest);
        let refusal = Detector::load(&models)
            .err()
            .or_else(|| KeypointEstimator::load(&models).err())
            .unwrap()
            .to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
}
