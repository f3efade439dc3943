use gestus_collection::{Collection, EmbeddingForm, Error, FigureId, Filter};
use gestus_embedding::{
    Custom,
    postures::{Language, Support},
};
use gestus_pose::Part;
use serde_json::Value;

use crate::{Museum, ids};

fn having(collection: &Collection, posture: &str) -> Vec<i64> {
    let hits =
        collection.search_posture(posture, &Filter::default(), usize::MAX).expect("it is known");
    assert!(hits.is_sorted_by_key(|hit| hit.likeness.distance));
    ids(&hits)
}

fn exported(collection: &Collection, key: &str, start: &str) -> Vec<i64> {
    let mut bytes = Vec::new();
    collection.export_coco(&mut bytes).expect("exporting works");
    let export: Value = serde_json::from_slice(&bytes).expect("it is JSON");
    let has = |figure: &&Value| {
        figure[key]
            .as_array()
            .into_iter()
            .flatten()
            .any(|name| name.as_str().is_some_and(|name| name.starts_with(start)))
    };
    export["annotations"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(has)
        .filter_map(|figure| figure["id"].as_i64())
        .collect()
}

#[test]
fn a_notation_finds_its_children_as_the_export_and_the_counts_say() {
    let Museum { collection, .. } = &Museum::with(300);
    let listed = collection.postures(Language::De).unwrap();
    for notation in ["31A235", "31A2352", "31A25", "31AA25", "31A26"] {
        let mut found = having(collection, notation);
        assert_eq!(
            ids(&collection.search_posture(notation, &Filter::default(), 5).unwrap()),
            found[..5]
        );
        found.sort_unstable();
        assert_eq!(found, exported(collection, "iconclass", notation));
        assert_eq!(
            listed.iter().find(|posture| posture.posture == notation).unwrap().figures,
            found.len()
        );
    }
    assert!(having(collection, " 31a235").len() > having(collection, "31A2352").len());
    assert!(listed.iter().any(|posture| posture.name == Some("kniende Figur")));
    for unknown in ["31A99", "31A2%", "", "kneeling"] {
        assert!(matches!(
            collection.search_posture(unknown, &Filter::default(), 5),
            Err(Error::NoPosture(_))
        ));
    }
}

#[test]
fn an_own_posture_reaches_later_figures_and_outlives_its_examples() {
    let (museum, name) = (Museum::with(100), "Venus 'pudica'; 100%");
    let collection = &museum.collection;
    let count =
        collection.add_posture(name, Part::Upper, &[museum.pose(3), museum.pose(8)], 0.98).unwrap();
    let found = having(collection, name);
    assert!(
        found[..2].contains(&3) && found[..2].contains(&8) && found.len() == count && count < 20
    );
    assert_eq!(
        (
            exported(collection, "postures", name).len(),
            exported(collection, "iconclass", name).len()
        ),
        (count, 0)
    );

    let pose = [museum.pose(1)];
    for refused in [name, "", "31A231", "two\nlines"] {
        assert!(matches!(
            collection.add_posture(refused, Part::Whole, &pose, 0.9),
            Err(Error::OwnPosture { .. })
        ));
    }
    assert!(matches!(
        collection.add_posture("legs", Part::Lower, &[museum.pose(5)], 0.9),
        Err(Error::Query(_))
    ));

    collection.remove(&[museum.path("first")], false).unwrap();
    museum.add("second/2.png", 4, 1);
    assert_eq!(having(collection, name)[0], 103);
    collection.remove_posture(name).unwrap();
    assert!(
        exported(collection, "postures", "").is_empty() && collection.remove_posture(name).is_err()
    );
}

#[test]
fn other_support_poses_stay_with_the_collection_and_broken_ones_stay_out() {
    let museum = Museum::with(100);
    museum.collection.add_posture("mine", Part::Whole, &[museum.pose(1)], 0.99).unwrap();
    let seated = having(&museum.collection, "31A2352");
    let custom =
        Custom { weights: None, support: Some(Support::SHIPPED.replace("31A2352", "31A23529")) };
    museum.again().set_custom(&custom, |_| {}).unwrap();
    assert_eq!(having(&museum.collection, "31A23529"), seated);
    assert_eq!(having(&museum.collection, "mine")[0], 1);
    assert!(
        museum
            .collection
            .set_custom(&Custom { weights: Some(vec![1]), support: None }, |_| {})
            .is_err()
    );
    assert_eq!(museum.again().custom().unwrap(), custom);
}

#[test]
fn embeddings_are_exported_per_part_in_both_forms() {
    let museum = Museum::with(5);
    let [gaussians, samples] = [EmbeddingForm::Gaussian, EmbeddingForm::Samples].map(|form| {
        let mut bytes = Vec::new();
        museum.collection.export_embeddings(form, &[Part::Whole, Part::Lower], &mut bytes).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        text.lines()
            .map(|line| line.split(',').map(String::from).collect())
            .collect::<Vec<Vec<_>>>()
    });
    assert!(
        gaussians.iter().all(|row| row.len() == 34) && samples.iter().all(|row| row.len() == 322)
    );
    assert_eq!(
        (gaussians.len(), &*gaussians[0][18], &*samples[9][..2].join(" ")),
        (10, "deviation_1", "5 whole")
    );
    let number = |cell: &String| cell.parse::<f32>().unwrap();
    let mean = samples[1][2..].iter().step_by(16).map(number).sum::<f32>() / 20.0;
    assert!((mean - number(&gaussians[1][2])).abs() < 1e-4);
    assert!(museum.collection.correct(FigureId(99), &museum.pose(1)).is_err());
}
