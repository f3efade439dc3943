//! What IIIF documents and saved results list. Nothing here is fetched.

use gestus_catalogue::Span;
use gestus_remote::{
    Client, Error, Listing, Manners, Reach, Source, Task, iiif, is_address,
    wikidata::{Harvest, Selection},
};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

fn version_2() -> Value {
    let image = |name: &str| {
        json!({"@type": "dctypes:Image", "@id": format!("https://m.example/{name}.jpg"),
        "service": {"@id": format!("https://m.example/iiif/{name}/"), "profile": "http://iiif.io/api/image/2/level1.json"}})
    };
    json!({
        "@type": "sc:Manifest", "@id": "https://m.example/manifest", "label": "NM 1",
        "attribution": "<span>© M &amp; Co</span>", "license": "https://m.example/terms", "related": {"@id": "https://m.example/1"},
        "metadata": [
            {"label": "Title", "value": [{"@value": "Anbetung", "@language": "de"}, {"@value": "Adoration", "@language": "en"}]},
            {"label": "Artist / Maker", "value": "<a href='x'>Dürer</a>"},
            {"label": "Date", "value": "c. 1504"},
        ],
        "sequences": [{"canvases": [
            {"@id": "https://m.example/c1", "width": 300, "height": "400", "images": [{"motivation": "sc:painting", "on": "https://m.example/c1",
                "resource": {"@type": "oa:Choice", "default": image("light"), "item": [image("x-ray")]}}]},
            {"@id": "https://m.example/c2", "images": []},
        ]}],
    })
}

fn version_3() -> Value {
    let canvas = |id: &str, body: Value, target: &str| {
        json!({"id": id, "type": "Canvas", "width": 1000, "height": 500,
        "items": [{"items": [{"motivation": "painting", "body": body, "target": format!("{id}{target}")}]}]})
    };
    let served = json!({"id": "https://m.example/p.jpg", "type": "Image", "width": 400, "height": 200, "service": [
        {"id": "https://m.example/login", "type": "AuthCookieService1"}, {"id": "https://m.example/iiif/p", "type": "ImageService3", "profile": "level1"}]});
    json!({
        "type": "Manifest", "id": "https://m.example/3", "label": {"fr": ["Annonciation"]}, "navDate": "1440-01-01T00:00:00Z",
        "requiredStatement": {"label": {"en": ["Credit"]}, "value": {"none": ["Musée"]}}, "rights": "https://m.example/cc0",
        "items": [
            canvas("https://m.example/a", json!({"id": "https://m.example/a.png", "type": "Image"}), "#xywh=percent:10,20,50,50"),
            canvas("https://m.example/b", json!({"type": "SpecificResource", "source": served, "selector": {"region": "pct:50,0,50,100"}}), ""),
            canvas("https://m.example/c", json!({"id": "https://m.example/c.mp4", "type": "Sound"}), ""),
            canvas("https://m.example/d", json!({"id": "file:///pictures/private.jpg", "type": "Image"}), ""),
            canvas("https://m.example/e", json!({"id": "/pictures/private.jpg", "type": "Image"}), ""),
        ],
    })
}

fn collection() -> Value {
    json!({"@type": "sc:Collection", "@id": "https://m.example/all", "next": "https://m.example/all?page=2",
        "collections": [{"@id": "https://m.example/more"}], "manifests": [{"@id": "https://m.example/3"}, {"@id": "file:///manifest.json"}, version_2()]})
}

fn addresses(listing: &Listing) -> Vec<&str> {
    listing.items.iter().map(|item| item.address.as_str()).collect()
}

#[test]
fn a_version_2_manifest_gives_its_default_image_with_metadata_and_rights() {
    let listing = iiif::parse(&version_2(), None, "de").unwrap();
    assert_eq!(addresses(&listing), ["https://m.example/iiif/light"]);
    assert_eq!(
        listing.failures,
        [("https://m.example/c2".into(), "the canvas shows no image".into())]
    );
    let (item, caption) = (&listing.items[0], listing.items[0].record.caption.clone());
    assert_eq!(
        [caption.title, caption.artist, caption.credit, caption.rights, caption.link]
            .map(Option::unwrap),
        ["Anbetung", "Dürer", "© M & Co", "https://m.example/terms", "https://m.example/1"]
    );
    assert_eq!(
        (caption.years, item.canvas.as_ref().unwrap().place),
        (Span::parse("1499-1509"), Some([0.0, 0.0, 300.0, 400.0]))
    );
}

#[test]
fn a_version_3_manifest_gives_placed_images_and_never_a_local_file() {
    let listing = iiif::parse(&version_3(), None, "en").unwrap();
    assert_eq!(
        addresses(&listing),
        ["https://m.example/a.png", "https://m.example/iiif/p/200,0,200,200"]
    );
    assert_eq!(listing.items[0].canvas.as_ref().unwrap().place, Some([100.0, 100.0, 500.0, 250.0]));
    assert_eq!(listing.items[0].record.artwork, listing.items[1].record.artwork);
    let caption = listing.items[1].record.caption.clone();
    assert_eq!(
        [caption.title, caption.date, caption.credit, caption.link].map(Option::unwrap),
        ["Annonciation", "1440", "Musée", "https://m.example/3"]
    );
    let refused =
        listing.failures.iter().map(|(_, reason)| reason.contains("no http or https address"));
    assert_eq!(refused.collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn a_collection_gives_its_members_and_its_next_page() {
    let listing = iiif::parse(&collection(), None, "en").unwrap();
    assert_eq!(
        listing.tasks,
        ["more", "3", "all?page=2"].map(|name| Task::Iiif(format!("https://m.example/{name}")))
    );
    assert_eq!((listing.items.len(), listing.failures.len()), (1, 2));
}

const PICTURE: &str = "http://commons.wikimedia.org/wiki/Special:FilePath/A%20b.jpg";
const ITEM: &str = "http://www.wikidata.org/entity/Q7";

fn bindings() -> Value {
    let row = |subject: &str| json!({"item": {"type": "uri", "value": ITEM}, "itemLabel": {"value": "Noon"}, "pic": {"value": PICTURE}, "depicts": {"value": subject}});
    json!({"head": {}, "results": {"bindings": [row("man"), row("dog")]}})
}

fn saved(text: &str) -> Result<Listing, Error> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, text).expect("it is writable");
    let source = Source::Wikidata(Harvest {
        selection: Selection::Results(file.path().into()),
        ..Harvest::default()
    });
    source.list(&Task::Start, None, &mut Client::new(Manners::default(), Reach::Public, None))
}

#[test]
fn saved_results_list_the_same_in_every_form() {
    let expected = saved(&bindings().to_string()).unwrap();
    assert_eq!(addresses(&expected), [PICTURE.replace("http:", "https:")]);
    let record = &expected.items[0].record;
    assert!(record.fields.contains(&("depicts".into(), "man; dog".into())));
    assert_eq!(
        [&record.caption.title, &record.caption.link].map(|text| text.as_deref().unwrap()),
        ["Noon", "https://www.wikidata.org/wiki/Q7"]
    );
    let rows = |row: &dyn Fn(&str) -> String| row("man") + &row("dog");
    for text in [
        format!(
            "item,itemLabel,pic,depicts\n{}",
            rows(&|subject| format!("{ITEM},Noon,{PICTURE},{subject}\n"))
        ),
        format!(
            "?item\t?itemLabel\t?pic\t?depicts\n{}",
            rows(&|subject| format!("<{ITEM}>\t\"Noon\"@en\t<{PICTURE}>\t\"{subject}\"\n"))
        ),
        json!(["man", "dog"].map(
            |subject| json!({"item": ITEM, "itemLabel": "Noon", "pic": PICTURE, "depicts": subject})
        ))
        .to_string(),
    ] {
        assert_eq!(saved(&text).unwrap(), expected, "{text}");
    }
    assert!(matches!(saved(&bindings().to_string()[..150]), Err(Error::Incomplete(_))));
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(object) => object.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let below = inner.into_iter().flat_map(|(key, item)| pointers(item, format!("{at}/{key}")));
    below.chain([at.clone()]).collect()
}

/// The document with some of its parts replaced by other parts, or by odd values.
fn mutated(mut document: Value, edits: &[(Index, Index, String)]) -> Value {
    let odd = |text: &str| {
        json!([
            null,
            [],
            {},
            -1,
            1e308,
            true,
            text,
            format!("xywh={text}"),
            format!("pct:{text}"),
            format!("http://{text}")
        ])
    };
    for (target, source, text) in edits {
        let parts =
            json!([document, odd(text), odd(text), odd(text), odd(text), version_2(), version_3()]);
        let part = parts.pointer(source.get::<String>(&pointers(&parts, String::new()))).cloned();
        let target = target.get(&pointers(&document, String::new())).clone();
        *document.pointer_mut(&target).expect("it was just listed") = part.unwrap_or_default();
    }
    document
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fuzzed_documents_list_only_web_addresses(which in 0..4_usize, edits in prop::collection::vec((any::<Index>(), any::<Index>(), "([0-9,.e<>&#/:-]|inf|NaN|\\PC){0,12}"), 1..6)) {
        let document = mutated([version_2, version_3, collection, bindings][which](), &edits);
        let listing = if which == 3 { saved(&document.to_string()) } else { iiif::parse(&document, None, "en") };
        for item in listing.unwrap_or_default().items {
            prop_assert!(is_address(&item.address), "{}", item.address);
            // A queue keeps it as JSON.
            prop_assert_eq!(serde_json::from_str(&serde_json::to_string(&item).unwrap()).ok(), Some(item));
        }
    }
}
