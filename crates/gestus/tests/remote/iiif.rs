use std::{fs, process::Command};

use image::imageops::{FilterType, resize};
use serde_json::{Value, json};

use crate::{
    Workshop, blank,
    mock::{Daemon, Mock, Reply, Request, free_port},
};

/// Each body on a canvas of 400 x 320 units.
pub fn manifest(id: &str, bodies: impl IntoIterator<Item = Value>) -> Value {
    let canvas = |(body, number): (Value, u32)| {
        let id = format!("{id}/canvas/{number}");
        json!({"id": id, "type": "Canvas", "width": 400, "height": 320, "items": [{"items": [{"motivation": "painting", "body": body, "target": id}]}]})
    };
    json!({"type": "Manifest", "id": id, "label": {"en": ["Parting"]}, "requiredStatement": {"value": {"en": ["The Museum"]}},
        "items": bodies.into_iter().zip(1..).map(canvas).collect::<Vec<_>>()})
}

fn served(service: String) -> Value {
    json!({"type": "Image", "service": [{"id": service, "type": "ImageService3"}]})
}

pub fn file(address: String) -> Value {
    json!({"type": "Image", "id": address})
}

#[test]
fn each_service_is_asked_only_for_what_it_offers() {
    let two = |level: &str| json!({"@context": "http://iiif.io/api/image/2/context.json", "profile": [format!("http://iiif.io/api/image/2/{level}.json")]});
    let three = |level: &str| json!({"type": "ImageService3", "profile": level});
    let sizes = json!([{"width": 250, "height": 200}, {"width": 2000, "height": 1600}, {"width": 4000, "height": 3200}]);
    let with = |mut info: Value, key: &str, value: Value| {
        info[key] = value;
        info
    };
    let cases = [
        (two("level1"), 4000, "2047,"),
        (two("level2"), 500, "full"),
        (three("level1"), 500, "max"),
        (with(three("level2"), "maxWidth", json!(1000)), 4000, "1000,"),
        (with(three("level1"), "maxHeight", json!(400)), 4000, "500,"),
        (
            with(
                two("level1"),
                "profile",
                json!(["http://iiif.io/api/image/2/level1.json", {"maxArea": 200_000}]),
            ),
            4000,
            "500,",
        ),
        (with(two("level0"), "sizes", sizes.clone()), 4000, "2000,"),
        (with(three("level0"), "sizes", sizes), 4000, "2000,1600"),
        (three("level0"), 4000, "max"),
    ];
    let infos = cases.clone();
    let mock = Mock::new(move |Request { path, base, .. }| {
        match path.split('/').collect::<Vec<_>>()[1..] {
            ["manifest"] => Reply::text(manifest(
                base,
                (0..infos.len()).map(|at| served(format!("{base}/{at}"))),
            )),
            [at, "info.json"] => {
                let (info, width, _) = infos[at.parse::<usize>().unwrap()].clone();
                Reply::text(with(with(info, "width", json!(width)), "height", json!(width * 4 / 5)))
            }
            _ => Reply::Body(blank(path, (20, 16))),
        }
    });
    let workshop = Workshop::with_sample();
    workshop.text(&format!("add {}/manifest", mock.base));
    let asked: Vec<String> =
        mock.requests("default.jpg").into_iter().map(|request| request.path).collect();
    let expected =
        cases.iter().enumerate().map(|(at, (.., size))| format!("/{at}/full/{size}/0/default.jpg"));
    assert_eq!(asked, expected.collect::<Vec<_>>());
    assert_eq!(workshop.images()[0]["width"], 4000);
}

#[test]
fn a_troubled_server_gives_what_it_can_and_a_reason_for_the_rest() {
    let workshop = Workshop::with_sample();
    let local = format!("file://{}", workshop.path("pictures/noon.jpg").display());
    let names = ["busy", "moved", "cut", "stalls", "gone", "html", "loop", "to-file", "always-cut"];
    let mock = Mock::new(move |Request { path, base, repeat, .. }| match (&path[1..], repeat) {
        ("all", _) => Reply::text(
            json!({"type": "Collection", "items": [{"id": "all"}, {"id": "/missing"}, {"id": format!("{base}/one")}, {"id": local}]}),
        ),
        ("one", 0) => Reply::text("{\"type\": \"Manif"),
        ("one", _) => Reply::text(manifest(
            base,
            names.map(|name| format!("{base}/{name}")).into_iter().chain([local.clone()]).map(file),
        )),
        ("busy", 0) => Reply::Status(429, "Retry-After: 1".into()),
        ("moved", _) => Reply::Status(302, "Location: /elsewhere".into()),
        ("cut", 0) | ("always-cut", _) => Reply::CutOff(blank(path, (20, 16))),
        ("stalls", 0) => Reply::Stall,
        ("gone", 0) | ("missing", _) => Reply::status(404),
        ("html", _) => Reply::text("<html>Please log in</html>"),
        ("loop", _) => Reply::Status(307, "Location: loop".into()),
        ("to-file", _) => Reply::Status(302, format!("Location: {local}")),
        _ => Reply::Body(blank(path, (20, 16))),
    });
    let add = format!("add {}/all --timeout 2 --contact me@example.org", mock.base);
    assert_eq!(workshop.text(&add), "Added 4 images with 0 figures; 0 unchanged, 8 failed.\n");
    for (name, reason) in [
        ("/gone", "404"),
        ("/html", "not a JPEG"),
        ("/loop", "redirects"),
        ("/to-file", "no http"),
        ("/always-cut", "cut off"),
        ("/missing", "404"),
        ("canvas/10", "no http"),
    ] {
        assert!(workshop.reason_for(name).contains(reason), "{}", workshop.reason_for(name));
    }
    let busy = mock.requests("busy");
    assert!(busy[1].at - busy[0].at >= std::time::Duration::from_secs(1));
    assert!(
        busy[0].headers.contains("user-agent: gestus/")
            && busy[0].headers.contains("me@example.org")
    );

    assert_eq!(workshop.text(&add), "Added 1 image with 0 figures; 4 unchanged, 7 failed.\n");
    assert_eq!(mock.requests("busy").len(), 2);
    assert!(workshop.refusal(&format!("add {}/missing", mock.base)).contains("404"));
    assert!(workshop.text(&format!("remove {}/all", mock.base)).contains("5 images"));
    assert_eq!(workshop.json("status --json"), json!({"images": 0, "figures": 0, "failed": []}));
}

/// Adds a manifest whose one picture is the sample's at four times its size, and holds the
/// annotations against the figures of the file itself.
fn check_annotations(workshop: &Workshop, service: String) {
    fs::write(
        workshop.path("manifest.json"),
        manifest("https://m.example", [served(service)]).to_string(),
    )
    .expect("it is writable");
    workshop.text("add manifest.json pictures/parting.jpg");
    let (coco, page) =
        (workshop.json("export"), workshop.json("export --format iiif --within manifest.json"));
    assert_eq!(
        (&coco["images"][1]["width"], &coco["images"][1]["artwork"]["credit"]),
        (&json!(3200), &json!("The Museum"))
    );
    let items = page["items"].as_array().expect("a list");
    assert_eq!(
        (items.len(), &items[1]["target"]["source"]),
        (4, &json!("https://m.example/canvas/1"))
    );
    for own in coco["annotations"].as_array().expect("a list").iter().take(2) {
        let is_it = |item: &Value| {
            let region = item["target"]
                .as_str()
                .and_then(|target| target.strip_prefix("https://m.example/canvas/1#xywh="));
            let near =
                |(at, units): (usize, &str)| {
                    units.parse().ok().zip(own["bbox"][at].as_f64()).is_some_and(
                        |(units, pixels): (f64, f64)| (units - pixels / 2.0).abs() < 6.0,
                    )
                };
            region.is_some_and(|region| region.split(',').enumerate().all(near))
        };
        assert!(items.iter().any(is_it), "{} is not in {page}", own["bbox"]);
    }
    assert!(workshop.text("export --format sheet --figure 3").contains("data:image/jpeg"));
}

#[test]
fn annotations_are_in_the_units_of_the_canvas() {
    let workshop = Workshop::with_sample();
    let picture = fs::read(workshop.path("pictures/parting.jpg")).unwrap();
    let mock = Mock::new(move |request| match request.path.ends_with("info.json") {
        true => Reply::text(
            json!({"type": "ImageService3", "profile": "level1", "width": 3200, "height": 2560, "maxWidth": 800}),
        ),
        false => Reply::Body(picture.clone()),
    });
    check_annotations(&workshop, format!("{}/parting", mock.base));
}

#[test]
#[ignore = "needs Debian's iipimage-server, lighttpd and libtiff-tools"]
fn iipimage_serves_a_pyramid() {
    let workshop = Workshop::with_sample();
    let picture = image::open(workshop.path("pictures/parting.jpg")).unwrap().into_rgb8();
    let levels = [3200, 1600, 800, 400, 200].map(|width| {
        let level = workshop.path(&format!("{width}.tif"));
        resize(&picture, width, width * 4 / 5, FilterType::Triangle).save(&level).unwrap();
        level
    });
    assert!(
        Command::new("tiffcp")
            .args(["-t", "-c", "jpeg:95"])
            .args(levels)
            .arg(workshop.path("parting.tif"))
            .status()
            .unwrap()
            .success()
    );

    let (inner, outer) = (free_port(), free_port());
    let mut server = Command::new("/usr/lib/iipimage-server/iipsrv.fcgi");
    server
        .args(["--bind", &format!("127.0.0.1:{inner}")])
        .env("FILESYSTEM_PREFIX", workshop.path(""))
        .env("URI_MAP", "iiif=>IIIF")
        .env("MAX_CVT", "1500")
        .env("VERBOSITY", "0");
    let settings = format!(
        "server.document-root = \"{}\"\nserver.bind = \"127.0.0.1\"\nserver.port = {outer}\nserver.modules = (\"mod_fastcgi\")\n\
         fastcgi.server = (\"/iiif\" => ((\"host\" => \"127.0.0.1\", \"port\" => {inner}, \"check-local\" => \"disable\")))\n",
        workshop.path("pictures").display()
    );
    fs::write(workshop.path("lighttpd.conf"), settings).unwrap();
    let _server = Daemon::start(&mut server, inner);
    let _front = Daemon::start(
        Command::new("/usr/sbin/lighttpd").args(["-D", "-f"]).arg(workshop.path("lighttpd.conf")),
        outer,
    );
    check_annotations(&workshop, format!("http://127.0.0.1:{outer}/iiif/parting.tif"));
}
