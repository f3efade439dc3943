//! A museum's folder and catalogue through the command line, also when it is killed.

mod common;

use std::{fs, process::Stdio, thread, time::Duration};

use common::Workshop;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::json;

const CATALOGUE: &str = "Bestand\n\nDatei;Titel;Datierung\nnoon.tif;Mittag;um 1500\nparting;Abschied;1886–94\nlost;Verloren;\n";

#[test]
fn a_catalogue_captions_filters_and_exports() {
    let workshop = Workshop::with_sample();
    fs::write(workshop.path("works.csv"), CATALOGUE).unwrap();
    assert!(
        !workshop.run("add pictures --metadata works.csv --file-column Titel").status.success()
    );
    assert!(!workshop.path("collection").exists());

    let output = workshop.run("add pictures/noon.jpg pictures/parting.jpg pictures/homecoming.jpg works.csv --metadata works.csv");
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success()
            && report.contains("row 6 has no picture: lost")
            && report.contains("homecoming.jpg"),
        "{report}"
    );
    let hits = workshop.json(
        "search --figure 1 --date 1890 --text absch --where title=Abschied --save late --json",
    );
    assert_eq!(
        (
            hits.as_array().unwrap().len(),
            &hits[0]["artwork"]["title"],
            &hits[1]["metadata"]["Datierung"]
        ),
        (2, &json!("Abschied"), &json!("1886–94"))
    );
    assert_eq!(workshop.text("export --format csv --set late").lines().count(), 3);
    assert!(!workshop.run("export --format csv --out works.csv").status.success());

    fs::write(workshop.path("more.jsonl"), "{\"file\": \"homecoming.jpg\", \"year\": -450}\n")
        .unwrap();
    assert_eq!(workshop.text("add --metadata more.jsonl"), "Updated the metadata of 1 image.\n");
    assert_eq!(workshop.json("export --to -400")["images"][0]["file_name"], "homecoming.jpg");
    assert_eq!(workshop.json("columns year --json"), json!([{"name": "-450", "images": 1}]));

    workshop.text("export --out all.json");
    assert!(
        workshop
            .text("import all.json --images pictures -c other")
            .starts_with("Imported 3 images with 5 figures")
    );
}

#[test]
fn killed_runs_add_up_to_a_whole_one() {
    let workshop = Workshop::with_sample();
    fs::write(workshop.path("works.csv"), CATALOGUE).unwrap();
    fs::create_dir(workshop.path("many")).unwrap();
    // Copies are not estimated, so most of the time goes into writing.
    for number in 0..600 {
        let name = ["noon", "parting"][number % 2];
        fs::copy(
            workshop.path(&format!("pictures/{name}.jpg")),
            workshop.path(&format!("many/{name}-{number}.jpg")),
        )
        .unwrap();
    }
    let add = "add pictures/noon.jpg pictures/parting.jpg many --metadata works.csv";
    workshop.text(&format!("{add} -c whole"));

    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    workshop.text("add pictures/noon.jpg pictures/parting.jpg");
    let mut before = 0;
    for _ in 0..10 {
        let mut child =
            workshop.command(add).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(random.random_range(0..400)));
        child.kill().and_then(|()| child.wait()).unwrap();
        let images = workshop.json("status --json")["images"].as_u64().unwrap();
        assert!(images >= before);
        before = images;
    }
    workshop.text(add);
    assert_eq!(workshop.json("export"), workshop.json("export -c whole"));
}
