//! `gestus open` and the HTTP interface.

mod common;

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use common::Workshop;
use serde_json::Value;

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

    fn request(&self, route: &str, host: &str) -> (u16, Vec<u8>) {
        let request = ureq::get(format!("{}{route}", self.address.trim()))
            .config()
            .http_status_as_error(false)
            .proxy(None)
            .build();
        let mut response = request.header("host", host).call().expect("the server answers");
        (response.status().as_u16(), response.body_mut().read_to_vec().expect("a whole body"))
    }

    fn get(&self, route: &str) -> (u16, Vec<u8>) {
        self.request(route, "localhost")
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
    for host in ["museum.example", "localhost.museum.example:7878"] {
        assert_eq!(server.request("api/status", host).0, 403);
    }
}
