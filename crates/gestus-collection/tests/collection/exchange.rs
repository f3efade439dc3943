//! Import and export.

use std::fs;

use gestus_collection::{Collection, Export, FigureId, Filter, Origin};
use gestus_embedding::postures::Language;
use gestus_pose::{Joint, Point};
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{ListAccessor, RowAccessor},
};
use serde_json::{Value, json};

use crate::{ByColour, Museum};

fn written(
    collection: &Collection,
    write: impl Fn(&Export, &mut Vec<u8>) -> std::io::Result<()>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&collection.export(&Filter::default()).expect("all pass"), &mut bytes)
        .expect("it is in memory");
    bytes
}

fn coco(collection: &Collection) -> Value {
    serde_json::from_slice(&written(collection, |export, out| export.coco(out)))
        .expect("it is JSON")
}

#[test]
fn coco_goes_round_with_ids_scores_and_metadata() {
    let museum = Museum::catalogued();
    museum.paint("room/empty.bmp", 9, 0);
    museum.add();
    museum.collection.remove(&[museum.path("NM1_recto.bmp")], false).unwrap();
    let mut before = coco(&museum.collection);
    fs::write(museum.path("all.json"), before.to_string()).unwrap();

    let other = Collection::create(museum.path(".other")).unwrap();
    let added =
        other.import_coco(&museum.path("all.json"), Some(&museum.path("")), |_| {}).unwrap();
    assert_eq!((added.images, added.figures, added.failed), (5, 4, vec![]));
    for annotation in before["annotations"].as_array_mut().unwrap() {
        (annotation["origin"], annotation["models"]) =
            (json!("imported"), json!("imported from all.json"));
    }
    assert_eq!(coco(&other), before);
}

#[test]
fn ground_truth_takes_over_the_ids_and_is_never_estimated_over() {
    let museum = Museum::new();
    museum.paint("a.bmp", 10, 3);
    museum.paint("b.bmp", 1, 1);
    museum.paint("c.bmp", 2, 1);
    museum.add();
    // As CVAT writes it, for a copy of twice the size, with the joints in an order of its own.
    let names: Vec<&str> = Joint::ALL.iter().rev().map(|joint| joint.name()).collect();
    let keypoints = [[30.0, 20.0, 2.0], [5.0, 5.0, 0.0]]
        .into_iter()
        .cycle()
        .take(17)
        .flatten()
        .collect::<Vec<_>>();
    let figure = |id, image, x| json!({"id": id, "image_id": image, "category_id": 4, "bbox": [x, 0, 10, 30], "keypoints": keypoints, "iscrowd": false, "attributes": {}});
    let image =
        |id, name, width| json!({"id": id, "file_name": name, "width": width, "height": 60});
    let labels = json!({
        "categories": [{"id": 4, "name": "praying", "keypoints": names}],
        "images": [image(1, "default\\A.bmp", 100), image(2, "b.bmp", 82), image(3, "c.bmp", 20), image(4, "../lost.bmp", 9)],
        "annotations": [figure(1, 1, 10), figure(2, 1, 80), figure(3, 3, 0)],
    });
    fs::write(museum.path("cvat.json"), labels.to_string()).unwrap();
    let added = museum.collection.import_coco(&museum.path("cvat.json"), None, |_| {}).unwrap();
    assert_eq!((added.figures, added.unchanged, added.failed.len()), (2, 1, 2));
    assert_eq!(museum.figure_ids(), [2, 4, 5, 6]);
    let truth = museum.collection.figure(FigureId(2)).unwrap();
    let (ankle, other) =
        (truth.figure.pose[Joint::RightAnkle], truth.figure.pose[Joint::LeftAnkle]);
    assert_eq!(
        (truth.origin, ankle.present(), other.present()),
        (Origin::Imported, Some(Point::new(15.0, 10.0)), None)
    );

    let newer = ByColour { name: "newer", ..Default::default() };
    assert_eq!(museum.add_with(&newer, true).images, 2);
    image::open(museum.path("a.bmp"))
        .unwrap()
        .save_with_format(museum.path("a.bmp"), image::ImageFormat::Png)
        .unwrap();
    museum.add_with(&newer, true);
    assert_eq!(
        (museum.figure_ids(), museum.collection.figure(FigureId(2)).unwrap()),
        (vec![2, 4, 5, 6], truth)
    );
}

#[test]
fn no_cell_of_the_csv_is_a_formula_whatever_it_is_split_at() {
    let museum = Museum::catalogued();
    let fields = [("@sum", "-450"), ("note", "a;=cmd()\n +1"), ("figure", "\t-2+3")]
        .map(|(a, b)| (a.into(), b.into()));
    museum
        .collection
        .set_metadata(gestus_collection::ImageId(1), &gestus_catalogue::Record::of_fields(fields))
        .unwrap();
    let bytes = written(&museum.collection, |export, out| export.csv(out));
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect();
    assert_eq!(
        [
            &rows[0]["'@sum"],
            &rows[0]["note"],
            &rows[0]["metadata.figure"],
            &rows[2]["title"],
            &rows[3]["figure"]
        ],
        ["-450", "a;'=cmd()\n' +1", "\t'-2+3", "'=1+1 <b>x</b>", "4"]
    );
    assert!(bytes.starts_with("\u{feff}figure,".as_bytes()));
}

#[test]
fn parquet_has_the_metadata_and_the_embeddings() {
    let museum = Museum::catalogued();
    fs::write(
        museum.path("all.parquet"),
        written(&museum.collection, |export, out| export.parquet(out)),
    )
    .unwrap();
    let reader =
        SerializedFileReader::new(fs::File::open(museum.path("all.parquet")).unwrap()).unwrap();
    let rows: Vec<_> = reader.get_row_iter(None).unwrap().map(Result::unwrap).collect();
    let at = |name: &str| rows[0].get_column_iter().position(|(column, _)| column == name).unwrap();
    assert_eq!(
        (
            rows.len(),
            rows[2].get_long(at("earliest")).unwrap(),
            &**rows[2].get_string(at("Titel")).unwrap()
        ),
        (5, 1601, "=1+1 <b>x</b>")
    );
    assert!(rows[4].get_string(at("Titel")).is_err());

    let text = written(&museum.collection, |export, out| {
        export.embeddings(
            gestus_collection::EmbeddingForm::Gaussian,
            &[gestus_pose::Part::Whole],
            out,
        )
    });
    let expected: Vec<f32> = str::from_utf8(&text)
        .unwrap()
        .lines()
        .nth(3)
        .unwrap()
        .split(',')
        .skip(2)
        .take(16)
        .map(|n| n.parse().unwrap())
        .collect();
    let list = rows[2].get_list(at("embedding_whole")).unwrap();
    assert_eq!((0..list.len()).map(|at| list.get_float(at).unwrap()).collect::<Vec<_>>(), expected);
}

#[test]
fn a_sheet_shows_text_as_text_and_no_export_tells_the_folder() {
    let museum = Museum::catalogued();
    let fields = [("link", "javascript:alert(1)"), ("credit", "© \"Museum\"")]
        .map(|(a, b)| (a.into(), b.into()));
    museum
        .collection
        .set_metadata(gestus_collection::ImageId(3), &gestus_catalogue::Record::of_fields(fields))
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let sheet = text(written(&museum.collection, |export, out| export.sheet("<i>", None, out)));
    assert_eq!(sheet.matches("data:image/jpeg").count(), 5);
    assert!(
        sheet.contains("=1+1 &lt;b&gt;x")
            && sheet.contains("© &quot;Museum")
            && sheet.contains("Tizian, um 1530")
    );
    assert!(!sheet.contains("<i>") && !sheet.contains("javascript:"));

    let annotations = text(written(&museum.collection, |export, out| {
        export.annotations("https://m.example/", Language::En, out)
    }));
    let page: Value = serde_json::from_str(&annotations).unwrap();
    assert_eq!(page["items"][0]["target"], "https://m.example/NM1_recto.bmp#xywh=0,0,4,15");
    let folder = museum.folder.path().file_name().unwrap().to_str().unwrap();
    let csv = text(written(&museum.collection, |export, out| export.csv(out)));
    assert!(
        [sheet, annotations, csv, coco(&museum.collection).to_string()]
            .iter()
            .all(|export| !export.contains(folder))
    );
}
