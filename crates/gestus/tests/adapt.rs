//! `gestus train adapt` on a few pictures of the sample.

mod common;

use std::fs;

use common::Workshop;
use gestus_vision::{Models, Trained, files, network::Stage};
use serde_json::json;

const ADAPT: &str = "train adapt --preset fast --steps 1 --out mine";

fn with_collection() -> Workshop {
    let workshop = Workshop::with_sample();
    workshop.text("add --preset fast pictures/rest.jpg pictures/prayer.jpg pictures/noon.jpg");
    workshop
}

fn weights(workshop: &Workshop) -> [Vec<u8>; 2] {
    ["mine/detector.safetensors", "mine/keypoints.safetensors"]
        .map(|name| fs::read(workshop.path(name)).expect("both networks are written"))
}

#[test]
fn adapted_models_serve_and_are_not_replaced_unchecked() {
    let workshop = with_collection();
    let mut export = workshop.json("export");
    export["annotations"][0]["keypoints"][0] = json!(50);
    fs::write(workshop.path("corrected.json"), export.to_string()).unwrap();
    fs::remove_file(workshop.path("pictures/noon.jpg")).unwrap();

    let output = workshop.run(&format!("{ADAPT} --corrections corrected.json"));
    let [said, logged] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(logged.contains("1 unlabelled image and 1 corrected image"), "{logged}");
    assert!(said.contains("cannot be checked") && said.ends_with("mine\n"), "{said}");
    let adapted = weights(&workshop);
    let estimated = workshop.json("estimate --models mine --images pictures/prayer.jpg");
    assert_eq!(estimated["annotations"].as_array().unwrap().len(), 1);

    let refused = workshop.run(ADAPT);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no labels to compare with"));
    assert!(!refused.status.success() && weights(&workshop) == adapted);
    workshop.text(&format!("{ADAPT} --force"));
    assert!(weights(&workshop).iter().zip(&adapted).all(|(new, old)| new != old));

    export["images"][0]["file_name"] = json!("stranger.jpg");
    fs::write(workshop.path("corrected.json"), export.to_string()).unwrap();
    let refused = workshop.run(&format!("{ADAPT} --corrections corrected.json"));
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("stranger.jpg is not in the collection")
    );
}

#[test]
fn better_models_stay_unless_forced() {
    let workshop = with_collection();
    // The folder holds the default models, and the labels are their own estimates.
    let base = Models::default().base.load().unwrap();
    let held = [Stage::Detector, Stage::Keypoints].map(|stage| {
        let bytes = Models::default().trained(stage).unwrap().1.into_owned();
        files::write(&workshop.path("mine").join(stage.file_name()), &bytes).unwrap();
        bytes
    });
    // Adapting starts from a keypoint network that has lost half of what its adapters knew.
    let mut poor = Trained::decode(&held[1], Stage::Keypoints, &base).unwrap();
    let adapters = poor.weights.0.iter_mut().filter(|(name, _)| name.ends_with(".up"));
    adapters.flat_map(|(_, matrix)| &mut matrix.values).for_each(|value| *value /= 2.0);
    files::write(&workshop.path("poor/keypoints.safetensors"), &poor.encode(&base)).unwrap();
    let mut labels =
        workshop.json("estimate --preset fast --models mine --images pictures/parting.jpg");
    // So small an area leaves no room for another network's joints.
    labels["annotations"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|figure| figure["area"] = json!(2000));
    fs::write(workshop.path("labels.json"), labels.to_string()).unwrap();

    let checked = format!("{ADAPT} --models poor --coco labels.json --images pictures");
    let said = workshop.text(&checked);
    assert!(said.starts_with("Before: box AP 1.0000, keypoint AP "), "{said}");
    assert!(
        said.contains("keypoints network: box AP 0.") && said.contains("worse, so not kept"),
        "{said}"
    );
    assert!(said.contains("After: box AP 1.0000") && weights(&workshop)[1] == held[1], "{said}");
    assert!(workshop.text(&format!("{checked} --force")).contains("worse, but kept by --force"));
    assert!(weights(&workshop)[1] != held[1]);
}
