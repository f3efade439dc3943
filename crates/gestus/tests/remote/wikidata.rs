use std::{
    fs,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use serde_json::{Value, json};

use crate::{
    Workshop, blank,
    mock::{Daemon, Mock, Reply, Request, free_port},
};

const FILE_PATH: &str = "http://commons.wikimedia.org/wiki/Special:FilePath";

/// What the service sends when a query runs out of time.
fn timed_out(answer: &str) -> Reply {
    Reply::text(format!(
        "{}\njava.util.concurrent.TimeoutException\n\tat java.util",
        &answer[..answer.len() / 2]
    ))
}

/// Commons sends a thumbnail from another place.
fn commons(path: &str) -> Reply {
    match path
        .strip_prefix("/wiki/Special:FilePath/")
        .and_then(|rest| rest.strip_suffix("?width=1280"))
    {
        Some(name) => Reply::Status(302, format!("Location: /thumb/{name}")),
        None if path.starts_with("/thumb/") => Reply::Body(blank(path, (20, 16))),
        None => Reply::status(400),
    }
}

/// Knows the items Q11 to Q16, and gives the details of two at a time.
fn sparql(query: &str) -> Reply {
    let asked = (11..=16)
        .filter(|item| query.contains("rdfs%3Alabel") && query.contains(&format!("Q{item}+")));
    let row = |item: u32| json!({"item": {"value": format!("http://www.wikidata.org/entity/Q{item}")}, "property": {"value": "direct/P18"}, "value": {"value": format!("{FILE_PATH}/{item}.jpg")}});
    let rows: Vec<Value> = if query.contains("DISTINCT+%3Fitem") {
        (11..=16).map(row).collect()
    } else {
        asked.clone().map(row).collect()
    };
    let answer = json!({"results": {"bindings": rows}}).to_string();
    if asked.count() > 2 { timed_out(&answer) } else { Reply::text(answer) }
}

fn add(endpoint: &Mock, commons: &Mock) -> String {
    format!(
        "add wikidata --endpoint {}/sparql --commons {} --timeout 5",
        endpoint.base, commons.base
    )
}

fn items(workshop: &Workshop) -> Vec<String> {
    let item =
        |image: &Value| image["metadata"]["wikidata"].as_str().unwrap_or_default().to_owned();
    workshop.images().iter().map(item).collect()
}

#[test]
fn a_harvest_halves_what_takes_too_long_and_goes_on_after_an_outage() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = Arc::clone(&is_down);
    let mock = Mock::new(|Request { body, repeat, .. }| {
        match (repeat, body.contains("DISTINCT+%3Fitem")) {
            (0, true) => Reply::Status(429, "Retry-After: 0".into()),
            _ => sparql(body),
        }
    });
    let pictures = Mock::new(move |Request { path, .. }| {
        match down.load(Ordering::Relaxed) && !path.contains("11.jpg") {
            true => Reply::status(503),
            false => commons(path),
        }
    });
    let workshop = Workshop::with_sample();
    assert!(workshop.refusal(&add(&mock, &pictures)).contains("run the same command again"));
    assert!(workshop.text("status").contains("wikidata is not finished"));
    assert_eq!(items(&workshop), ["Q11"]);

    is_down.store(false, Ordering::Relaxed);
    let asked = mock.requests("/sparql").len();
    workshop.text(&add(&mock, &pictures));
    let mut all = items(&workshop);
    all.sort();
    assert_eq!(all, ["Q11", "Q12", "Q13", "Q14", "Q15", "Q16"]);
    assert_eq!(
        (mock.requests("/sparql").len() - asked, pictures.requests("/thumb/11").len()),
        (1, 1)
    );
    assert!(workshop.text("status").ends_with("0 failed\n"));
}

#[test]
fn a_long_pause_outlasts_the_process() {
    let mock = Mock::new(|_| Reply::Status(429, "Retry-After: 86400".into()));
    let workshop = Workshop::with_sample();
    for _ in 0..2 {
        assert!(workshop.refusal(&add(&mock, &mock)).contains("a pause of 24 hours"));
    }
    assert_eq!(mock.requests("").len(), 1);
}

/// Paintings Q100 to Q139, of which the odd ones are by Q5, and a few other things.
fn graph() -> String {
    let mut turtle = format!(
        r#"@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
        @prefix p: <http://www.wikidata.org/prop/> . @prefix psv: <http://www.wikidata.org/prop/statement/value/> .
        @prefix wikibase: <http://wikiba.se/ontology#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix file: <{FILE_PATH}/> .
        wd:Q3305213 wdt:P279 wd:Q4502142 ; rdfs:label "painting"@en, "Gemälde"@de .
        wd:Q20 wdt:P279 wd:Q3305213 . wd:Q21 wdt:P279 wd:Q15709879 . wd:Q5 rdfs:label "Tiziano"@mul, "Тициан"@ru .
        wd:Q7 wdt:P31 wd:Q20, wd:Q3305213 ; wdt:P18 file:Caf%C3%A9%20front.jpg, file:back.jpg ; wdt:P170 wd:Q5 ; wdt:P195 wd:Q30 ; wdt:P180 wd:Q40 ;
            rdfs:label "Magdalene"@en, "Magdalena"@de ; wdt:P571 "1550-01-01T00:00:00Z"^^xsd:dateTime ;
            p:P571 [ psv:P571 [ wikibase:timeValue "1550-01-01T00:00:00Z"^^xsd:dateTime ; wikibase:timePrecision 7 ] ] .
        wd:Q8 wdt:P31 wd:Q21 ; wdt:P18 file:frieze.jpg ; wdt:P921 wd:Q40 ; wdt:P170 [] ; rdfs:label "Fris"@sv ; wdt:P571 "-0449-01-01T00:00:00Z"^^xsd:dateTime .
        wd:Q9 wdt:P31 wd:Q3305213 . wd:Q10 wdt:P31 wd:Q99 ; wdt:P18 file:house.jpg ."#
    );
    for item in 100..140 {
        turtle += &format!(
            "\nwd:Q{item} wdt:P31 wd:Q3305213 ; wdt:P18 file:{item}.jpg ; wdt:P170 wd:Q{} .",
            6 - item % 2
        );
    }
    turtle
}

#[test]
#[ignore = "needs Oxigraph"]
fn oxigraph_answers_the_harvest_also_when_it_has_to_be_split() {
    let (workshop, port) = (Workshop::with_sample(), free_port());
    fs::write(workshop.path("graph.ttl"), graph()).unwrap();
    let oxigraph = |action: &str| {
        let mut command = Command::new("oxigraph");
        command.args([action, "--location", "store"]).current_dir(workshop.path(""));
        command
    };
    assert!(oxigraph("load").args(["--file", "graph.ttl"]).output().unwrap().status.success());
    let _server = Daemon::start(
        oxigraph("serve-read-only").args(["--bind", &format!("127.0.0.1:{port}")]),
        port,
    );
    let endpoint = format!("http://127.0.0.1:{port}/query");
    let behind = endpoint.clone();
    // It runs out of time at the fifth artwork.
    let mock = Mock::new(move |Request { path, body, .. }| {
        if path != "/sparql" {
            return commons(path);
        }
        let asked = ureq::post(&behind)
            .content_type("application/x-www-form-urlencoded")
            .header("accept", "application/sparql-results+json");
        let answer = asked.send(body).unwrap().into_body().read_to_string().unwrap();
        if body.contains("DISTINCT+%3Fitem") && answer.matches("entity/Q").count() > 4 {
            timed_out(&answer)
        } else {
            Reply::text(answer)
        }
    });

    assert_eq!(
        workshop.text(&add(&mock, &mock)),
        "Added 43 images with 0 figures; 0 unchanged, 0 failed.\n"
    );
    let images = workshop.images();
    let artwork = |name: &str| {
        &images.iter().find(|image| image["file_name"].as_str().unwrap().ends_with(name)).unwrap()["artwork"]
    };
    let (front, frieze) = (artwork("Caf%C3%A9%20front.jpg"), artwork("frieze.jpg"));
    assert_eq!(
        json!([front["title"], front["artist"], front["date"], front["link"]]),
        json!(["Magdalene", "Tiziano", "16th century", "https://www.wikidata.org/wiki/Q7"])
    );
    assert_eq!(
        json!([frieze["title"], frieze["artist"], frieze["years"]["latest"]]),
        json!(["Fris", null, -450])
    );
    assert_eq!(front["id"], artwork("back.jpg")["id"]);

    let query =
        "SELECT ?item ?image WHERE { ?item <http://www.wikidata.org/prop/direct/P18> ?image }";
    fs::write(workshop.path("own.rq"), query).unwrap();
    for (narrowing, count) in [
        ("--creator Q5", 22),
        ("--creator Q5,Q6 --held-by Q30", 2),
        ("--subject Q40", 3),
        ("--class Q21", 1),
        ("--limit 5", 5),
        ("--query own.rq", 44),
    ] {
        workshop.text("remove wikidata");
        workshop.text(&format!(
            "add wikidata --endpoint {endpoint} --commons {} {narrowing}",
            mock.base
        ));
        assert_eq!(workshop.images().len(), count, "{narrowing}");
    }
}
