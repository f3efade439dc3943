//! The COCO scores against pycocotools; `reference/coco_scores.py` writes the fixture.

use gestus_pose::{
    coco::{Annotation, Dataset},
    scores::{Measure, score},
};
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    truth: Dataset,
    results: Vec<Annotation>,
    boxes: Vec<f64>,
    keypoints: Vec<f64>,
    keypoints_without_boxes: Vec<f64>,
}

fn fixture() -> Fixture {
    serde_json::from_str(include_str!("fixtures/pycocotools.json")).expect("the fixture is valid")
}

#[test]
fn scores_equal_those_of_pycocotools() {
    let Fixture { truth, results, boxes, keypoints, keypoints_without_boxes } = fixture();
    let unboxed: Vec<_> =
        results.iter().map(|result| Annotation { bbox: None, ..result.clone() }).collect();
    for (measure, results, expected) in [
        (Measure::Boxes, &results, boxes),
        (Measure::Keypoints, &results, keypoints),
        (Measure::Keypoints, &unboxed, keypoints_without_boxes),
    ] {
        let scores = score(measure, &truth, results).unwrap();
        assert_eq!((scores[0].0, scores.len()), ("AP", expected.len()));
        for ((name, found), expected) in scores.into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-6, "{measure:?} {name}: {found} for {expected}");
        }
    }
}

#[test]
fn no_results_score_zero() {
    for measure in [Measure::Boxes, Measure::Keypoints] {
        assert_eq!(score(measure, &fixture().truth, &[]).unwrap()[0], ("AP", 0.0));
    }
}

#[test]
fn an_annotation_id_of_zero_changes_nothing() {
    let Fixture { mut truth, results, boxes, .. } = fixture();
    truth.annotations.iter_mut().for_each(|label| label.id = Some(0));
    assert!((score(Measure::Boxes, &truth, &results).unwrap()[0].1 - boxes[0]).abs() < 1e-6);
}

#[test]
fn results_that_cannot_be_scored_are_named() {
    let Fixture { truth, results, .. } = fixture();
    let good = || results[0].clone();
    for (result, message) in [
        (Annotation { image_id: 99, ..good() }, "result 1 is on image 99"),
        (Annotation { score: None, ..good() }, "result 1 has no score"),
        (Annotation { keypoints: vec![1.0; 54], ..good() }, "not 54"),
        (Annotation { category_id: 0, ..good() }, "no result has the category_id 1"),
    ] {
        let error = score(Measure::Keypoints, &truth, &[result]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
