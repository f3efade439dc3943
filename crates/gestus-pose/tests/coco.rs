use std::fs;

use gestus_pose::coco::{Dataset, Error};

fn read(text: &str) -> Result<Dataset, Error> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, text).expect("it is writable");
    Dataset::read(file.path())
}

#[test]
fn a_file_from_an_annotation_tool_gives_its_persons() {
    let dataset = read(concat!(
        "\u{feff}",
        r#"{"licenses": [], "images": [{"id": 4, "file_name": "a.jpg", "width": 9, "height": 9}],
            "categories": [{"id": 1, "name": "horse"}, {"id": 2, "name": "Person"}],
            "annotations": [
              {"id": 1, "image_id": 4, "category_id": 1, "bbox": [0, 0, 1, 1], "iscrowd": 0},
              {"id": 2, "image_id": 4, "category_id": 2, "bbox": [0, 0, 2, 2], "iscrowd": true, "attributes": {}}]}"#
    ))
    .unwrap();
    let [(image, figures)] = &dataset.figures_by_image()[..] else { panic!("one image") };
    assert_eq!((image.id, figures.len(), figures[0].id, figures[0].iscrowd), (4, 1, Some(2), 1));
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let image = r#"{"id": 1, "file_name": "a.jpg"}"#;
    for (text, cause) in [
        (r#"{"images": ["#.to_owned(), "is not a COCO data set"),
        (format!(r#"{{"images": [{image}, {image}]}}"#), "two images have the id 1"),
        (
            format!(r#"{{"images": [{image}], "annotations": [{{"image_id": 2}}]}}"#),
            "image 2, which is not listed",
        ),
    ] {
        let error = read(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
