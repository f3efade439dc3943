//! Style transfer, tables of recipes, and a study with scripted votes.

mod common;

use std::fs;

use common::Workshop;
use gestus::study::{Study, Vote};
use serde_json::{Value, json};

const STYLE: &str = "photographs.images = 'pictures'
artworks.images = 'pictures'
network = { size = 48, crop = 32, width = 16 }
schedule = { steps = 200, batch = 1, learning_rate = 0.004 }";

const KEYPOINTS: &str = "network = { patches = 16, taps = [1], frozen_blocks = 1, width = 32 }
schedule = { steps = 3, batch = 2, learning_rate = 0.01 }
data = [{ labels = 'labels.json', images = 'pictures', stylised = { images = 'copies', share = 0 } },
        { images = 'lacking' }]";

const TABLES: &str = "[[table]]
title = 'Poses'
labels = 'labels.json'
images = 'pictures'
rows = [{ name = 'Plain', keypoints = 'keypoints.toml' },
        { name = 'Painted', keypoints = 'keypoints.toml', stylised = 1 },
        { name = 'Taught', keypoints = 'keypoints.toml', semi = true },
        { name = 'Boxes', detector = 'keypoints.toml' },
        { name = 'Both', detector = 'keypoints.toml', keypoints = 'keypoints.toml' }]";

#[test]
fn stylised_copies_keep_size_and_labels_and_a_table_trains_on_them() {
    let workshop = Workshop::with_sample();
    let read = |name: &str| fs::read(workshop.path(name)).unwrap();
    for (name, text) in
        [("style.toml", STYLE), ("keypoints.toml", KEYPOINTS), ("tables.toml", TABLES)]
    {
        fs::write(workshop.path(name), text).unwrap();
    }
    workshop.text("estimate --preset fast --images pictures --out labels.json");
    workshop.text("train style style.toml --out style");
    let losses = String::from_utf8(read("style/style-loss.csv")).unwrap();
    let identity: Vec<f32> = losses
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(3).unwrap().parse().unwrap())
        .collect();
    assert!(
        identity[180..].iter().sum::<f32>() < 0.7 * identity[..20].iter().sum::<f32>(),
        "{identity:?}"
    );

    let stylize =
        "stylize style/style.safetensors --images pictures --coco labels.json --styles pictures";
    assert!(!workshop.run(&format!("{stylize} --out pictures/copies")).status.success());
    workshop.text(&format!("{stylize} --out copies"));
    let [labels, copies] = ["labels.json", "copies/stylised.json"]
        .map(|name| serde_json::from_slice::<Value>(&read(name)).unwrap());
    let of = |dataset: &Value, key: &str| -> Vec<Value> {
        dataset["annotations"].as_array().unwrap().iter().map(|own| own[key].clone()).collect()
    };
    assert_eq!(
        of(&copies, "keypoints"),
        [of(&labels, "keypoints"), of(&labels, "keypoints")].concat()
    );
    let painted = image::load_from_memory(&read("copies/style-2/rest.jpg.jpg")).unwrap();
    assert_eq!((painted.width(), painted.height()), (800, 640));

    let table = workshop.text("train table tables.toml --out runs");
    assert!(
        table.contains("| Plain | 0% | no | 0.") && table.contains("| Painted | 100% | no | 0."),
        "{table}"
    );
    assert!(table.contains("| Taught | 0% | yes | not run: lacking is missing |"), "{table}");
    assert!(
        table.contains("| Boxes | 0% | no | 0.")
            && table.contains("| Both | 0% | no | 0.")
            && !table.contains("NaN"),
        "{table}"
    );
    assert_ne!(
        read("runs/keypoints-0/keypoints.safetensors"),
        read("runs/keypoints-100/keypoints.safetensors")
    );
    assert_eq!(workshop.text("train table tables.toml --out runs"), table);

    fs::remove_file(workshop.path("copies/style-1/rest.jpg.jpg")).unwrap();
    let refusal =
        String::from_utf8(workshop.run("train table tables.toml --out again").stderr).unwrap();
    assert!(refusal.contains("rest.jpg.jpg"), "{refusal}");
}

#[test]
fn the_papers_tables_name_what_each_row_lacks() {
    let workshop = Workshop::with_sample();
    let tables = concat!(env!("CARGO_MANIFEST_DIR"), "/../../recipes/springstein/full/tables.toml");
    let output = workshop.command("train table --data . --out runs").arg(tables).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap().matches("not run: labels/").count(),
        8 + 8 + 10 + 8
    );
}

#[test]
fn a_study_pools_two_models_hides_their_ranks_and_scores_scripted_votes() {
    let workshop = Workshop::with_sample();
    workshop.text("add -c one pictures");
    workshop.text("add -c two --preset fast pictures");
    let prepare = "study prepare study --figure 1,13 --model default=one --model fast=two";
    workshop.text(prepare);
    assert!(!workshop.run(prepare).status.success());
    assert!(!workshop.run("study report study").status.success());

    let (study, plan) = (
        Study::open(&workshop.path("study")).unwrap(),
        fs::read(workshop.path("study/study.json")).unwrap(),
    );
    let plan: Value = serde_json::from_slice(&plan).unwrap();
    let rankings: Vec<Vec<usize>> =
        serde_json::from_value(plan["questions"][0]["rankings"].clone()).unwrap();
    let shown = |participant: &str| -> Vec<usize> {
        let sheets = json!(study.sheets(participant).unwrap());
        let sheet = sheets.as_array().unwrap().iter().find(|sheet| sheet["query"] == 0).unwrap();
        sheet["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result[0].as_u64().unwrap() as usize)
            .collect()
    };
    assert!((17..20).contains(&shown("ann").len()) && !rankings[0].is_sorted(), "{rankings:?}");
    assert!(
        shown("ann") == shown("ann") && shown("ann") != shown("bob") && shown("ann") != rankings[0]
    );

    // Only the first model's second result is relevant. Bob leaves his sheet unfinished.
    for result in shown("ann") {
        study.vote("ann", result, Vote::Indifferent).unwrap();
        study
            .vote(
                "ann",
                result,
                if result == rankings[0][1] { Vote::Relevant } else { Vote::Irrelevant },
            )
            .unwrap();
    }
    study.vote("bob", rankings[0][0], Vote::Relevant).unwrap();
    assert!(
        study.vote("../bob", 1, Vote::Relevant).is_err()
            && study.vote("bob", 0, Vote::Relevant).is_err()
    );
    let report = workshop.json("study report study --json");
    for (outcome, ranking) in report.as_array().unwrap().iter().zip(&rankings) {
        let rank = ranking.iter().take(15).position(|&result| result == rankings[0][1]);
        let expected = rank.map_or(0.0, |rank| 1.0 / (rank as f64 + 2.0).log2());
        assert!((outcome["ndcg"][2].as_f64().unwrap() - expected).abs() < 1e-12, "{outcome}");
        assert_eq!((&outcome["sheets"], &outcome["participants"]), (&json!(1), &json!(1)));
    }
    assert_eq!([&report[0]["name"], &report[1]["name"]], ["default, blend", "fast, blend"]);
}
