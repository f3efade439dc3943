use gestus_embedding::{
    Comparison, Method,
    body::Camera,
    evaluation::{
        cameras,
        classes::retrieval,
        labels::{self, Field, Labelled},
    },
};
use gestus_pose::{Figure, Part, Rect, coco::Annotation};
use serde_json::json;

use crate::{EMBEDDER, bodies, body};

#[test]
fn precision_and_ndcg_are_means_over_classes_where_the_lost_count_as_zero() {
    let figure = |image, seed: Option<u64>, class: &str| Labelled {
        image,
        pose: seed.map(|seed| Camera::at(30.0).project(&body(seed))),
        classes: [Some(class.into()), None, None],
    };
    let figures = [
        figure(1, Some(1), "standing"),
        figure(1, Some(1), "walking"),
        figure(2, Some(1), "standing"),
        figure(3, None, "standing"),
        figure(4, Some(2), "lying"),
        figure(5, Some(2), "lying"),
        figure(6, Some(1), "flying"),
    ];
    let scores = retrieval(&EMBEDDER, &figures, (Field::Posture, 2), Comparison::default())
        .unwrap()
        .unwrap();
    // The standing find 1, 1, 2 and 0 of their own in other pictures, of 2, 2, 3 and 3 that exist.
    let [second, third] = [3.0, 4.0].map(|rank: f32| rank.log2().recip());
    let ndcg = (2.0 / (1.0 + second) + (1.0 + second) / (1.0 + second + third)) / 4.0;
    assert!((scores.precision_at_5 - (4.0 / 20.0 + 0.2) / 2.0).abs() < 1e-6);
    assert!((scores.ndcg_at_10 - (ndcg + 1.0) / 2.0).abs() < 1e-6);
    assert!(
        retrieval(&EMBEDDER, &figures, (Field::Posture, 5), Comparison::default())
            .unwrap()
            .is_none()
    );
}

#[test]
fn a_label_takes_the_result_that_overlaps_it_most() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let label =
        |x| json!({"image_id": 1, "bbox": [x, 0, 10, 10], "posture": "lying", "arms": null});
    std::fs::write(&file, json!({"annotations": [label(0), label(50)]}).to_string()).unwrap();
    let result = |x, seed| {
        let pose = Camera::at(0.0).project(&body(seed));
        Annotation::result(1, &Figure { bbox: Rect::new(x, 0.0, 10.0, 10.0), score: 1.0, pose })
    };
    let results = [result(3.0, 1), result(1.0, 2), result(55.0, 3)];
    let poses: Vec<_> = labels::read(file.path(), Some(&results))
        .unwrap()
        .iter()
        .map(|figure| figure.pose)
        .collect();
    assert_eq!(poses, [results[1].pose().ok(), None]);
    assert!(
        labels::read(file.path(), None).unwrap_err().to_string().contains("no usable keypoints")
    );
}

#[test]
fn hits_across_cameras_beat_the_descriptor() {
    let mut all: Vec<_> = bodies(9).take(150).collect();
    all.push(Camera::at(70.0).view(&all[3]));
    let distinct = cameras::without_duplicates(&all, cameras::DUPLICATE);
    assert_eq!(distinct, all[..150]);
    let [ours, plain] = [Method::Probability, Method::Descriptor]
        .map(|method| cameras::hits(&EMBEDDER, &distinct, Part::Whole, method).unwrap().hits);
    assert!(ours.is_sorted() && ours[0] > 0.75 && ours[0] > 2.0 * plain[0], "{ours:?} {plain:?}");
}
