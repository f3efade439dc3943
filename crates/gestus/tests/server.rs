//! `gestus open` and the HTTP interface.

mod common;

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use common::Workshop;
use serde_json::{Value, json};
use ureq::{Agent, http::Request};

struct Running {
    process: Child,
    address: String,
}

impl Running {
    fn start(workshop: &Workshop, arguments: &str) -> Self {
        let process = workshop
            .command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("the binary starts");
        let mut running = Self { process, address: String::new() };
        let output = running.process.stdout.take().expect("it is piped");
        BufReader::new(output).read_line(&mut running.address).expect("it prints its address");
        running
    }

    /// `line` is a method and a route.
    fn request(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, Vec<u8>) {
        let (method, route) = line.split_once(' ').expect("a method and a route");
        let request =
            Request::builder().method(method).uri(format!("{}{route}", self.address.trim()));
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let request =
            request.header("content-type", "application/json").body(body).expect("a request");
        let agent =
            Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let mut response = agent.run(request).expect("the server answers");
        (response.status().as_u16(), response.body_mut().read_to_vec().expect("a whole body"))
    }

    fn send(&self, line: &str, body: Value) -> (u16, Value) {
        let (status, answer) = self.request(line, &[], body.to_string().as_bytes());
        (status, serde_json::from_slice(&answer).unwrap_or_default())
    }

    fn get(&self, route: &str) -> (u16, Vec<u8>) {
        self.request(&format!("GET {route}"), &[], b"")
    }

    fn json(&self, route: &str) -> Value {
        serde_json::from_slice(&self.get(route).1).expect("the answer is JSON")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn open_serves_while_it_indexes_and_searches_like_the_command_line() {
    let workshop = Workshop::with_sample();
    let server = Running::start(&workshop, "open pictures --port 0");
    assert!(server.address.starts_with("http://127.0.0.1:"), "{}", server.address);
    assert!(String::from_utf8_lossy(&server.get("").1).contains("<title>Gestus</title>"));
    let is_idle = || server.json("api/status")["indexing"]["state"] == "idle";
    assert!(!is_idle());
    assert!((0..3000).any(|_| {
        thread::sleep(Duration::from_millis(100));
        is_idle()
    }));

    assert_eq!(server.json("api/status")["images"], 12);
    assert_eq!(server.json("api/figures?after=2&limit=1")[0], server.json("api/figures/3"));
    assert_eq!(
        server.json("api/figures/3/similar?part=upper&limit=5"),
        workshop.json("search --figure 3 --part upper -k 5 --json")
    );
    assert_eq!(
        server.json("api/figures/3/similar?joints=hips,knees&view=same&mirror=false&posture=31A23&language=it"),
        workshop.json("search --figure 3 --joints hips,knees --view same --no-mirror --posture 31A23 --language it --json")
    );
    assert_eq!(
        server.json("api/postures/31A233/figures"),
        workshop.json("search --iconclass 31A233 --json")
    );
    assert_eq!(
        server.json("api/postures?language=fr"),
        workshop.json("postures --language fr --json")
    );
    let crop = image::load_from_memory(&server.get("api/figures/3/crop").1).unwrap();
    let region = &server.json("api/figures/3")["crop"];
    let aspect = region[2].as_f64().unwrap() / region[3].as_f64().unwrap();
    assert!((f64::from(crop.width()) / f64::from(crop.height()) - aspect).abs() < 0.01);

    for (route, status) in [
        ("api/figures/999", 404),
        ("api/images/999/preview", 404),
        ("api/figures/3/similar?part=feet", 400),
        ("api/figures/3/similar?joints=tail", 400),
        ("api/figures/3/similar?joints=nose", 422),
        ("api/postures/flying/figures", 404),
        ("catalogue.sqlite", 404),
    ] {
        assert_eq!(server.get(route).0, status, "{route}");
    }
}

/// Figures 1 and 2 are in the announcement, and figure 3 is the one at rest.
fn small_collection() -> Workshop {
    let workshop = Workshop::with_sample();
    let rows = "file,title,artist,date\nannouncement,Ave,Anna,1510\nrest,Pause,Berta,1620\n";
    fs::write(workshop.path("works.csv"), rows).expect("it is writable");
    fs::write(workshop.path("pictures/broken.jpg"), "no picture").expect("it is writable");
    workshop.text(
        "add pictures/announcement.jpg pictures/rest.jpg pictures/broken.jpg --metadata works.csv",
    );
    workshop
}

#[test]
fn filters_corrections_sets_and_exports_are_those_of_the_command_line() {
    let workshop = small_collection();
    let server = Running::start(&workshop, "serve --port 0");
    assert_eq!(
        server.json("api/search?figure=3&where=artist%3DAnna&to=1600&text=ave"),
        workshop.json("search --figure 3 --where artist=Anna --to 1600 --text ave --json")
    );
    assert_eq!(
        server.json("api/values?column=artist")[0],
        json!({"name": "Anna", "images": 1, "figures": 2})
    );

    let (before, keypoints) =
        (server.json("api/figures/1"), &server.json("api/figures/3")["keypoints"]);
    assert_eq!(
        server.send("PUT api/figures/1", json!({"keypoints": keypoints})).1["origin"],
        "corrected"
    );
    let best = &workshop.json("search --figure 3 --json")[0];
    assert!(best["figure"] == 1 && best["distance"].as_f64().unwrap() < 0.01, "{best}");
    assert_eq!(server.send("POST api/sets/results?figure=3&limit=1", json!({"name": "one"})).1, 1);
    for (route, options) in [
        ("format=csv&set=one", "csv --set one"),
        ("format=coco&corrected=true", "coco --corrected"),
    ] {
        let exported = workshop.text(&format!("export --format {options}"));
        assert_eq!(server.get(&format!("api/export?{route}")).1, exported.as_bytes());
    }

    // A bust is too little for the embedding.
    let bust: Vec<&Value> = keypoints.as_array().unwrap().iter().take(21).collect();
    let pose = json!(bust).to_string().replace(['[', ']'], "") + &",0".repeat(30);
    assert_eq!(server.get(&format!("api/search?pose={pose}")).0, 422);
    assert_eq!(server.json(&format!("api/search?pose={pose}&adapt=true"))[0]["adapted"], true);

    let changes = server.json("api/status")["changes"].clone();
    for (line, body, status) in [
        ("PUT api/figures/1", json!({"keypoints": [1, 2]}), 400),
        ("PUT api/figures/1", json!({"keypoints": vec![1e30; 51]}), 400),
        ("PUT api/figures/99", json!({"keypoints": keypoints}), 404),
        ("POST api/images/1/figures", json!({"bbox": [5000, 0, 9, 9]}), 400),
        ("POST api/sets", json!({"name": " ", "add": [1]}), 400),
        ("POST api/sets", json!({"name": "two", "add": [1, 99]}), 404),
        ("POST api/uploads", json!("no picture"), 422),
        ("GET api/search?area=whole:1,2", Value::Null, 400),
        ("GET api/images/1/detail?x=NaN&y=0&width=9&height=9&side=9", Value::Null, 400),
    ] {
        let (answered, complaint) = server.send(line, body);
        assert!(
            answered == status && complaint["error"].is_string(),
            "{line}: {answered} {complaint}"
        );
    }
    assert_eq!(server.json("api/status")["changes"], changes);
    assert_eq!(server.send("POST api/images/1/undo", Value::Null).1, 1);
    assert_eq!(server.json("api/figures/1"), before);
}

#[test]
fn another_website_can_neither_read_nor_change_anything() {
    let workshop = small_collection();
    let server = Running::start(&workshop, "serve --port 0");
    for header in [
        ("host", "museum.example"),
        ("host", "localhost.museum.example:7878"),
        ("origin", "https://museum.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
    ] {
        for line in ["GET api/status", "GET api/figures/1/crop", "DELETE api/figures/1"] {
            assert_eq!(server.request(line, &[header], b"").0, 403, "{line} {header:?}");
        }
    }
    assert_eq!(
        server.request("DELETE api/figures/1", &[("x-forwarded-for", "192.0.2.1")], b"").0,
        403
    );
    assert_eq!(server.request("GET ", &[("sec-fetch-site", "cross-site")], b"").0, 200);
    for route in ["../works.csv", "%2e%2e/works.csv", "api/images/..%2f..%2fworks.csv/preview"] {
        assert!([400, 404].contains(&server.get(route).0), "{route}");
    }
    assert_eq!(server.json("api/status")["figures"], 3);
}

#[test]
fn visitors_of_a_shared_collection_change_nothing_and_learn_no_folder() {
    let workshop = small_collection();
    let server = Running::start(
        &workshop,
        "serve --port 0 --allow-host museum.example --token twelve-letters",
    );
    let as_visitor = |line: &str, token| {
        server.request(line, &[("host", "museum.example"), ("authorization", token)], b"")
    };
    let (description, mut changing) = (server.json("api/openapi.json"), 0);
    for (route, methods) in description["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|&method| method != "get") {
            let line = format!("{} {}", method.to_uppercase(), route[1..].replace("{id}", "1"));
            let expected = if route == "/api/uploads" { 422 } else { 403 };
            assert_eq!(as_visitor(&line, "Bearer twelve-letterz").0, expected, "{line}");
            changing += 1;
        }
    }
    assert_eq!(changing, 11);

    fs::remove_file(workshop.path("pictures/rest.jpg")).unwrap();
    let folder = workshop.path("").file_name().unwrap().display().to_string();
    let tells = |route: &str, token| {
        String::from_utf8_lossy(&as_visitor(&format!("GET api/{route}"), token).1).contains(&folder)
    };
    for route in ["status", "search", "images/1", "images/2/preview"] {
        assert_eq!(
            [tells(route, ""), tells(route, "Bearer twelve-letters")],
            [false, true],
            "{route}"
        );
    }
    for format in ["coco", "csv", "iiif", "sheet"] {
        assert!(!tells(&format!("export?format={format}"), ""), "{format}");
    }
    assert_eq!(as_visitor("DELETE api/figures/1", "Bearer twelve-letters").0, 204);
}
