//! Weights and checkpoints as version 0.1.0 wrote them.

use std::{fs, ops::ControlFlow, path::Path};

use gestus_vision::{
    Estimator, Models,
    network::{Stage, Storage, Weights},
};
use serde_json::Value;

use super::{draw, go_on, run, write_data};

/// The keys that the notes of 0.1.0 lack.
const LATER_KEYS: &[&str] = &[
    "cut",
    "outlines",
    "split_seed",
    "teacher",
    "use",
    "coarse",
    "loose",
    "teacher_checksum",
    "tallies",
];

fn drop_later_keys(value: &mut Value) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(drop_later_keys),
        Value::Object(object) => {
            object.retain(|key, _| !LATER_KEYS.contains(&key.as_str()));
            object.values_mut().for_each(drop_later_keys);
        }
        _ => {}
    }
}

fn make_old(path: &Path, storage: Storage) {
    let bytes = fs::read(path).expect("the run wrote it");
    let mut note: Value = Weights::decode_note(&bytes).expect("it has a note");
    drop_later_keys(&mut note);
    let weights = Weights::decode(&bytes).expect("it has weights");
    fs::write(path, weights.encode(storage, &note)).expect("the folder is writable");
}

#[test]
fn an_old_checkpoint_resumes_and_old_weights_leave_the_detector_its_say() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let [straight, old] = ["straight", "old"].map(|out| run(Stage::Keypoints, data.path(), out, 4));
    old.train(|step| if step.number == 2 { ControlFlow::Break(()) } else { go_on(step) }).unwrap();
    make_old(&old.checkpoint(), Storage::Single);
    let weights = [&straight, &old].map(|run| run.train(go_on).unwrap());
    assert!(fs::read(&weights[0]).unwrap() == fs::read(&weights[1]).unwrap());

    make_old(&weights[1], Storage::Half);
    let models = Models { folder: Some(old.out), ..Models::default() };
    let estimator = Estimator { min_score: 0.0, ..Estimator::load(&models).unwrap() };
    let picture = draw(0).0.into();
    let (figure, found) = (
        estimator.estimate(&picture).unwrap()[0],
        estimator.detector.detect(&picture, 0.0).unwrap()[0],
    );
    assert_eq!((figure.bbox, figure.score), (found.bbox, found.score));
}
