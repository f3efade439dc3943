//! Shards and their merge, against one process.

use std::{
    fs,
    process::Stdio,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    Workshop, blank,
    iiif::{file, manifest},
    mock::{Mock, Reply},
};

impl Workshop {
    /// The sample with a copy, a broken file and a catalogue.
    pub fn with_holdings() -> Self {
        let workshop = Self::with_sample();
        let entries = fs::read_dir(workshop.path("pictures")).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        fs::copy(workshop.path("pictures").join(&names[0]), workshop.path("pictures/z copy.jpg"))
            .unwrap();
        fs::write(workshop.path("pictures/broken.jpg"), "no picture").unwrap();
        let rows =
            names.iter().zip(1500..).map(|(name, year)| format!("{name},Work {year},{year}\n"));
        fs::write(
            workshop.path("works.csv"),
            format!("file,title,date\n{}", rows.collect::<String>()),
        )
        .unwrap();
        workshop
    }

    /// All that a user can see of a collection.
    pub fn contents(&self, collection: &str) -> [Value; 3] {
        ["export", "status --json", "search --figure 1 --json"]
            .map(|command| self.json(&format!("{command} -c {collection}")))
    }
}

#[test]
fn merged_shards_equal_one_process_and_merging_again_changes_nothing() {
    let workshop = Workshop::with_holdings();
    let add = "add pictures --metadata works.csv --preset fast";
    workshop.text(&format!("{add} -c single"));
    for shard in ["0/3", "1/3"] {
        workshop.text(&format!("{add} --shard {shard}"));
    }
    assert!(workshop.refusal("merge").contains("shard 2/3 is missing"));
    assert!(workshop.refusal("export").contains("gestus merge"));
    assert_eq!(workshop.json("status --json")["parts"][1]["stage"], "finished");

    workshop.text(&format!("{add} --shard 2/3 --min-score 0.9 -c elsewhere"));
    assert!(workshop.refusal("merge collection elsewhere").contains("different models"));
    workshop.text("add pictures --preset fast --shard 2/3 -c elsewhere");
    assert!(
        workshop.refusal("merge collection elsewhere").contains("different sources or options")
    );
    workshop.text(&format!("{add} --shard 2/3 -c elsewhere"));
    assert!(workshop.text("merge collection elsewhere").starts_with("Merged 13 images"));
    assert_eq!(workshop.contents("collection"), workshop.contents("single"));

    assert!(workshop.text("merge collection elsewhere").starts_with("Merged 0 images"));
    assert_eq!(workshop.contents("collection"), workshop.contents("single"));
}

#[test]
fn what_has_changed_since_its_shard_ran_is_named_and_the_next_round_adds_it() {
    let workshop = Workshop::with_sample();
    let write = |name: &str, content: &str| {
        fs::create_dir_all(workshop.path("few")).unwrap();
        fs::write(workshop.path("few").join(name), blank(content, (40, 30))).unwrap();
    };
    let shards = || {
        ["1/2", "2/2"].map(|shard| workshop.text(&format!("add few --preset fast --shard {shard}")))
    };
    ["a.jpg", "b.jpg"].iter().for_each(|name| write(name, name));
    shards();
    ["b.jpg", "c.jpg"].iter().for_each(|name| write(name, &format!("another {name}")));
    assert!(workshop.text("merge").contains("1 image with 0 figures; 0 unchanged, 2 failed"));
    assert!(
        workshop.reason_for("b.jpg").contains("changed")
            && workshop.reason_for("c.jpg").contains("new")
    );
    shards();
    assert!(workshop.text("merge").contains("2 images with 0 figures; 1 unchanged, 0 failed"));
    assert_eq!(workshop.json("status --json"), json!({"images": 3, "figures": 0, "failed": []}));
}

#[test]
fn shards_list_a_service_once_and_keep_each_others_pauses() {
    let workshop = Workshop::with_sample();
    let figure =
        fs::read(fs::read_dir(workshop.path("pictures")).unwrap().next().unwrap().unwrap().path())
            .unwrap();
    let refusals = Arc::new(Mutex::new(1));
    let mock = Mock::new(move |request| match &request.path[1..] {
        "manifest" => Reply::text(manifest(
            &request.base,
            (0..24).map(|number| file(format!("{}/{number}.jpg", request.base))),
        )),
        "3.jpg" => Reply::status(404),
        "7.jpg" => Reply::Body(figure.clone()),
        "9.jpg" if std::mem::take(&mut *refusals.lock().unwrap()) == 1 => {
            Reply::Status(429, "Retry-After: 2".into())
        }
        name => {
            thread::sleep(Duration::from_millis(50));
            Reply::Body(blank(name, (40, 32)))
        }
    });
    let add = format!("add {}/manifest --limit 20 --preset fast", mock.base);
    workshop.text("estimate --images pictures --preset fast");
    let start = |shard| {
        workshop.command(&format!("{add} --shard {shard}")).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut shard in ["1/3", "2/3", "3/3"].map(start) {
        assert!(shard.wait().unwrap().success());
    }
    let requests = mock.requests("");
    assert_eq!((mock.requests("manifest").len(), requests.len()), (1, 22));
    let refused = requests.iter().position(|request| request.path == "/9.jpg").unwrap();
    assert!(requests[refused + 1].at - requests[refused].at >= Duration::from_secs(2));

    workshop.text("merge");
    assert_eq!(mock.requests("").len(), 22);
    workshop.text(&format!("{add} -c single"));
    assert_eq!(workshop.contents("collection"), workshop.contents("single"));
    fs::remove_dir_all(workshop.path("collection/parts")).unwrap();
    assert!(workshop.text("export --format sheet").contains("data:image/jpeg"));
}
