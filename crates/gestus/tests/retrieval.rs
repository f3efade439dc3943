//! Search options, postures, maps and their scores through the binary, on the sample.

mod common;

use std::fs;

use common::Workshop;
use serde_json::{Value, json};

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn refusal(workshop: &Workshop, arguments: &str) -> String {
    let output = workshop.run(arguments);
    assert!(!output.status.success() && output.stdout.is_empty(), "{arguments}");
    String::from_utf8_lossy(&output.stderr).into()
}

fn names(hits: &Value) -> Vec<&str> {
    list(hits).iter().filter_map(|hit| hit["source"].as_str()?.rsplit('/').next()).collect()
}

/// One test, since indexing the sample is most of its time.
#[test]
fn postures_searches_and_maps_of_the_sample() {
    let workshop = Workshop::with_sample();
    workshop.text("add pictures");
    postures(&workshop);
    searches(&workshop);
    maps(&workshop);
    own_support_poses(&workshop);
    scores(&workshop);
}

fn postures(workshop: &Workshop) {
    let mut lying = workshop.json("search --iconclass 31A236 --language de --json");
    lying.as_array_mut().expect("a list").sort_by_key(|hit| hit["source"].to_string());
    assert_eq!(names(&lying), ["noon.jpg", "rest.jpg"]);
    assert!(lying[0]["postures"][0]["name"].as_str().is_some_and(|name| name.contains("liegen")));
    let kneeling = workshop.json("search --iconclass 31A233 --json");
    assert!(names(&kneeling).contains(&"prayer.jpg") && list(&kneeling).len() == 3, "{kneeling}");

    let estimated = workshop.json("estimate --images pictures/prayer.jpg");
    assert_eq!(estimated["annotations"][0]["iconclass"][0], "31A2331");
    workshop.text("postures add Supplicant --image pictures/prayer.jpg --part lower");
    assert_eq!(names(&workshop.json("search --posture Supplicant -k 1 --json")), ["prayer.jpg"]);
    assert!(
        workshop
            .text("postures")
            .lines()
            .last()
            .is_some_and(|line| line.ends_with("lower  Supplicant"))
    );
    workshop.text("postures remove Supplicant");
    assert!(refusal(workshop, "search --posture Supplicant").contains("gestus postures"));
}

fn searches(workshop: &Workshop) {
    let chosen = |number| {
        workshop
            .json(&format!("search --image pictures/petition.jpg --choose {number} -k 1 --json"))
    };
    let [left, right] = [1, 2].map(chosen);
    assert!(names(&left) == ["petition.jpg"] && names(&right) == names(&left));
    assert!(left[0]["bbox"][0].as_f64() < right[0]["bbox"][0].as_f64());
    assert!(
        refusal(workshop, "search --image pictures/petition.jpg --choose 3").contains("1 to 2")
    );

    assert_eq!(list(&workshop.json("search --figure 1,2 --not-figure 3 --json")).len(), 16);
    for method in ["probability", "cosine", "descriptor"] {
        let hits = workshop
            .json(&format!("search --figure {} --method {method} --json", left[0]["figure"]));
        assert!(
            list(&hits).len() == 18 && list(&hits).is_sorted_by_key(|hit| hit["distance"].as_f64())
        );
    }
    fs::write(workshop.path("dot.json"), json!(vec![[5, 5, 2]; 17]).to_string())
        .expect("it is writable");
    assert!(refusal(workshop, "search --pose dot.json").contains("one point"));
    fs::write(workshop.path("nan.json"), format!("[NaN{}]", ", 1".repeat(50)))
        .expect("it is writable");
    assert!(
        refusal(workshop, "search --pose nan.json")
            .contains("nose has a number that is not finite")
    );
    assert!(
        refusal(workshop, "search --iconclass 31A23 --not-figure 1")
            .contains("negative examples need")
    );
    assert_eq!(workshop.text("export --format samples --part upper").lines().count(), 20);
}

fn maps(workshop: &Workshop) {
    workshop.text("map --out maps");
    let table = || fs::read_to_string(workshop.path("maps/map-whole.csv")).expect("it was written");
    let before = table();
    assert!(before.lines().count() == 20 && before.contains("31A2331,kneeling on both knees"));
    assert!(image::open(workshop.path("maps/map-lower.png")).is_ok());

    let scan = image::open(workshop.path("pictures/rest.jpg")).expect("it is a picture");
    scan.fliph().save(workshop.path("scan.png")).expect("it is writable");
    workshop.text("add scan.png");
    workshop.text("map --out maps");
    assert!(table().starts_with(&before) && table().lines().count() == 21);

    fs::write(workshop.path("catalogue.csv"), "title,artist\n").expect("it is writable");
    for arguments in
        ["map --out scan.png", "map --out catalogue.csv", "postures sheet --out scan.png"]
    {
        assert!(refusal(workshop, arguments).contains("would replace"));
    }
}

fn own_support_poses(workshop: &Workshop) {
    fs::create_dir(workshop.path("mine")).expect("it is writable");
    let edited = workshop.text("postures support").replace("31A2331", "31A23319");
    fs::write(workshop.path("mine/support.toml"), edited).expect("it is writable");
    workshop.text("postures sheet --models mine");
    assert!(image::open(workshop.path("support-poses.png")).is_ok());
    assert!(refusal(workshop, "search --figure 1 --models mine").contains("reindex"));
    workshop.text("reindex --models mine");
    assert!(names(&workshop.json("search --iconclass 31A23319 --json")).contains(&"prayer.jpg"));
    workshop.text("reindex --shipped");
    assert!(refusal(workshop, "search --iconclass 31A23319").contains("no posture"));
}

/// The figures that got a notation for lying or kneeling are labelled so.
fn scores(workshop: &Workshop) {
    let mut labels = workshop.json("export");
    for figure in labels["annotations"].as_array_mut().expect("a list") {
        let best = figure["iconclass"][0].as_str().unwrap_or_default();
        let class = [("31A236", "lying"), ("31A233", "kneeling")]
            .into_iter()
            .find(|(start, _)| best.starts_with(start));
        figure["posture"] = json!(class.map(|(_, class)| class));
    }
    fs::write(workshop.path("labels.json"), labels.to_string()).expect("it is writable");
    let report = workshop.json("eval retrieval --coco labels.json --method blend --json");
    assert_eq!(
        (&report["iconclass"]["accuracy"], &report["iconclass"]["rows"][2][2]),
        (&json!(1.0), &json!(3))
    );
    assert_eq!(report["retrieval"][0]["ndcg_at_10"], 1.0);
    assert!(refusal(workshop, "eval retrieval --mocap nowhere").contains("motion capture"));
}
