//! The binary with the shipped models, on the pictures of the sample.

mod common;

use std::{collections::HashMap, fs};

use common::Workshop;
use serde_json::{Value, json};

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// The annotations of a COCO data set by their image's name.
fn by_name(dataset: &Value) -> HashMap<&str, Vec<&Value>> {
    let of = |image: &Value| {
        list(&dataset["annotations"])
            .iter()
            .filter(|figure| figure["image_id"] == image["id"])
            .collect()
    };
    list(&dataset["images"])
        .iter()
        .map(|image| (image["file_name"].as_str().expect("a name"), of(image)))
        .collect()
}

#[test]
fn from_a_folder_to_a_search_by_pose() {
    let workshop = Workshop::with_sample();
    fs::write(workshop.path("pictures/broken.jpg"), "no picture").unwrap();
    let added = workshop.run("add pictures");
    assert!(
        added.status.success()
            && String::from_utf8_lossy(&added.stderr).contains("broken.jpg: not a JPEG")
    );
    let status = workshop.json("status --json");
    assert_eq!(
        (&status["images"], &status["figures"], list(&status["failed"]).len()),
        (&json!(12), &json!(19), 1)
    );
    assert!(
        workshop.text("add pictures").starts_with("Added 0 images with 0 figures; 12 unchanged")
    );

    let export = workshop.json("export --format coco");
    let figures = by_name(&export);
    assert!(figures["empty-landscape.jpg"].is_empty());
    let best = |query: &str| workshop.json(&format!("search {query} -k 3 --json"));

    let hits = best(&format!("--figure {}", figures["rest.jpg"][0]["id"]));
    assert_eq!(
        (list(&hits).len(), &hits[0]["figure"], &hits[0]["mirrored"]),
        (3, &figures["noon.jpg"][0]["id"], &json!(true))
    );
    let kneeling = figures["prayer.jpg"][0];
    let hits = best(&format!("--figure {} --part lower", kneeling["id"]));
    assert!(
        ["petition.jpg", "announcement.jpg"]
            .iter()
            .any(|name| hits[0]["source"].as_str().unwrap().ends_with(name)),
        "{hits}"
    );

    fs::write(workshop.path("pose.json"), kneeling.to_string()).unwrap();
    for query in ["--pose pose.json", "--image pictures/prayer.jpg"] {
        let hits = best(query);
        assert!(
            hits[0]["figure"] == kneeling["id"] && hits[0]["distance"].as_f64() < Some(0.01),
            "{query}: {hits}"
        );
    }

    // Alone, a picture gets all cores; among others, one.
    let alone = workshop.json("estimate --images pictures/prayer.jpg --overlays overlays");
    for key in ["bbox", "score", "keypoints"] {
        assert_eq!(alone["annotations"][0][key], kneeling[key]);
    }
    assert_eq!(image::open(workshop.path("overlays/prayer.jpg.overlay.jpg")).unwrap().width(), 800);
}

#[test]
fn a_bust_gets_no_legs_and_a_speck_no_figure() {
    let workshop = Workshop::with_sample();
    fs::create_dir(workshop.path("odd")).unwrap();
    let scene = image::open(workshop.path("pictures/the-accuser.jpg")).unwrap();
    scene.crop_imm(70, 20, 220, 220).save(workshop.path("odd/bust.png")).unwrap();
    scene.crop_imm(0, 0, 1, 1).save(workshop.path("odd/speck.png")).unwrap();
    scene.crop_imm(0, 0, 800, 24).save(workshop.path("odd/strip.png")).unwrap();

    let estimated = workshop.json("estimate --images odd");
    let figures = by_name(&estimated);
    assert_eq!(["bust.png", "speck.png", "strip.png"].map(|name| figures[name].len()), [1, 0, 0]);
    let present: Vec<bool> =
        list(&figures["bust.png"][0]["keypoints"]).chunks(3).map(|joint| joint[2] != 0.0).collect();
    assert_eq!(
        (present[0], &present[5..7], &present[13..]),
        (true, &[true; 2][..], &[false; 4][..])
    );
}

#[test]
fn estimates_in_given_boxes_are_scored_alike_from_a_file_and_directly() {
    let workshop = Workshop::with_sample();
    let mut labels = workshop.json("estimate --images pictures/parting.jpg");
    labels["images"][0]["id"] = json!(77);
    labels["annotations"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|figure| figure["image_id"] = json!(77));
    fs::write(workshop.path("labels.json"), labels.to_string()).unwrap();
    labels["annotations"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|figure| drop(figure.as_object_mut().unwrap().remove("keypoints")));
    fs::write(workshop.path("boxes.json"), labels.to_string()).unwrap();

    workshop.text("estimate --images pictures --coco boxes.json --given-boxes --out results.json");
    let from_file =
        workshop.json("eval keypoints --coco labels.json --results results.json --json");
    assert!(from_file["AP"].as_f64() > Some(0.99), "{from_file}");
    assert_eq!(
        workshop.json("eval keypoints --coco labels.json --images pictures --given-boxes --json"),
        from_file
    );
    assert!(
        workshop
            .text("eval boxes --coco boxes.json --images pictures")
            .starts_with("AP     1.0000")
    );
}

#[test]
fn a_trained_model_is_written_where_the_command_says() {
    let workshop = Workshop::with_sample();
    workshop.text("estimate --images pictures/rest.jpg --out labels.json");
    let recipe = "network = { patches = 16, taps = [1], frozen_blocks = 1, width = 32 }
        schedule = { steps = 2, batch = 1, learning_rate = 0.001 }
        data = [{ labels = 'labels.json', images = 'pictures' }]";
    fs::write(workshop.path("recipe.toml"), recipe).unwrap();
    assert!(workshop.path(workshop.text("train detector recipe.toml --out mine").trim()).is_file());
    // Two steps leave a detector that finds nothing.
    assert_eq!(
        workshop.json("estimate --images pictures/rest.jpg --models mine")["annotations"],
        json!([])
    );
}

#[test]
fn a_failure_is_one_line_with_cause_and_remedy() {
    let workshop = Workshop::with_sample();
    let fails = |arguments: &str, message: &str| {
        let output = workshop.run(arguments);
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!output.status.success() && output.stdout.is_empty(), "{arguments}");
        assert!(said.lines().count() == 1 && said.contains(message), "{arguments}: {said}");
    };
    fails("add nowhere", "nowhere does not exist");
    fails("status", "gestus add FOLDER");
    fails("add pictures --models pictures", "holds none of");
    fails("search --figure 7", "no figure 7");
    fails("search --image pictures/empty-landscape.jpg", "no figure was found");
    fails("export --out pictures/rest.jpg", "would replace");
    fails("search --part feet --figure 1", "choose whole, upper or lower");
    fails("search", "--figure");
    for (pose, message) in [
        (json!([1, 2, 3]), "51 numbers"),
        (json!({"keypoints": vec![0; 51]}), "no nose"),
        (json!("kneel"), "17 lists"),
    ] {
        fs::write(workshop.path("pose.json"), pose.to_string()).unwrap();
        fails("search --pose pose.json", message);
    }
}

#[test]
#[ignore = "needs a graphics driver; Mesa's software Vulkan will do"]
fn a_gpu_indexes_the_figures_that_the_processor_does() {
    let workshop = Workshop::with_sample();
    let [cpu, gpu] = [("cpu", "--float"), ("gpu", "--device gpu")].map(|(collection, option)| {
        workshop.text(&format!(
            "add pictures/parting.jpg pictures/rest.jpg --preset fast -c {collection} {option}"
        ));
        let export = workshop.json(&format!("export -c {collection}"));
        let figures = export["annotations"].as_array().unwrap().iter();
        let numbers = figures.flat_map(|figure| {
            ["bbox", "keypoints"].map(|key| figure[key].as_array().unwrap().clone())
        });
        numbers.flatten().map(|number| number.as_f64().unwrap()).collect::<Vec<_>>()
    });
    assert!(!cpu.is_empty() && cpu.len() == gpu.len());
    assert!(cpu.iter().zip(&gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < 0.1), "{cpu:?} and {gpu:?}");
}
