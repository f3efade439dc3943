use std::{fs, path::PathBuf, thread};

use gestus_catalogue::{Caption, Record, Span};
use gestus_collection::{Error, FigureId, Filter, ImageId, Search};
use gestus_embedding::{Comparison, Viewpoint};
use gestus_pose::Part;

use crate::Museum;

fn index_files(museum: &Museum) -> Vec<PathBuf> {
    let entries = fs::read_dir(museum.path("collection/.indexes")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn assert_exact(museum: &Museum, filter: &Filter, figures: [i64; 3]) {
    for (figure, part) in figures.into_iter().zip(Part::ALL) {
        let search = Search { filter: filter.clone(), ..Search::like(FigureId(figure), part) };
        let found = museum.find(&search, 20);
        assert_eq!(found, museum.find(&Search { exact: true, ..search }, 20), "{part}");
        assert_eq!(found.len(), 20);
    }
}

#[test]
fn the_index_follows_additions_corrections_and_removals() {
    let museum = Museum::with(300);
    let check = || assert_exact(&museum, &Filter::default(), [1, 2, 3]);
    assert!(index_files(&museum).is_empty());
    check();
    museum.add("second/2.png", 4000, 2);
    let files = index_files(&museum);
    assert_eq!(files.len(), 3);
    check();

    // Copies of the first 60, which wait in the tail.
    museum.add("third/3.png", 60, 1);
    let nearest = |figure| museum.find(&Search::like(FigureId(figure), Part::Whole), 1)[0];
    assert_eq!((nearest(7), index_files(&museum) == files), (4307, true));

    museum.again().correct(FigureId(1000), &museum.pose(200)).unwrap();
    assert_eq!((nearest(200), nearest(1000)), (1000, 200));
    assert_eq!(
        museum.collection.postures_of(FigureId(1000)).unwrap(),
        museum.collection.postures_of(FigureId(200)).unwrap()
    );

    museum.again().remove(&[museum.path("first")], false).unwrap();
    assert_eq!(index_files(&museum), files);
    assert_exact(&museum, &Filter::default(), [4301, 1000, 4303]);
    museum.again().remove(&[museum.path("second")], false).unwrap();
    assert!(index_files(&museum).iter().all(|file| !files.contains(file)));
    assert_exact(&museum, &Filter::default(), [4301, 4302, 4303]);
}

#[test]
fn lost_cut_and_outdated_index_files_change_no_result() {
    let museum = Museum::with(200);
    museum.collection.rebuild_indexes(|_| {}).unwrap();
    let search = |collection: &gestus_collection::Collection| {
        Part::ALL.map(|part| collection.similar(FigureId(1), part, 500).unwrap())
    };
    let before = search(&museum.again());
    let backup = museum.path("backup");
    fs::create_dir(&backup).unwrap();
    let catalogue = rusqlite::Connection::open(museum.path("collection/catalogue.sqlite")).unwrap();
    catalogue.execute("VACUUM INTO ?", [backup.join("catalogue.sqlite").to_str()]).unwrap();

    let files = index_files(&museum);
    fs::remove_file(&files[0]).unwrap();
    gestus_vision::files::write(&files[1], b"half an index").unwrap();
    assert_eq!(search(&museum.again()), before);

    // A catalogue from a backup, beside the indexes of a later day.
    museum.add("second/2.png", 50, 2);
    museum.again().rebuild_indexes(|_| {}).unwrap();
    assert_eq!(index_files(&museum).len(), 3);
    fs::rename(museum.path("collection/.indexes"), backup.join(".indexes")).unwrap();
    assert_eq!(search(&gestus_collection::Collection::open(backup).unwrap()), before);
}

#[test]
fn filters_keep_to_their_figures_and_lose_none() {
    let museum = Museum::with(4200);
    museum.add("first-annex/2.png", 100, 2);
    let within = |name| Filter { within: vec![museum.path(name)], ..Filter::default() };
    let all = |filter: &Filter| {
        assert_exact(&museum, filter, [1, 2, 3]);
        museum.find(
            &Search { filter: filter.clone(), ..Search::like(museum.pose(1), Part::Upper) },
            usize::MAX,
        )
    };
    assert_eq!(
        [within("first"), within("first-annex/"), within("first-annex/2.png")]
            .map(|filter| all(&filter).len()),
        [4200, 100, 100]
    );
    let sure = Filter { min_score: Some(0.8), ..within("first-annex") };
    assert!(all(&sure).iter().all(|id| id % 2 == 1) && all(&sure).len() == 50);
    assert_eq!(
        all(&Filter {
            figures: Some((100..160).chain([9999]).map(FigureId).collect()),
            ..Filter::default()
        })
        .len(),
        60
    );
    for id in all(&Filter { postures: vec!["31A236".into()], ..Filter::default() }) {
        assert!(
            museum
                .collection
                .postures_of(FigureId(id))
                .unwrap()
                .iter()
                .any(|label| label.posture.starts_with("31A236"))
        );
    }
    museum.add("first-annex/3.png", 10, 3);
    assert_eq!(all(&sure).len(), 55);

    let nowhere = Search { filter: within("firs"), ..Search::like(FigureId(1), Part::Whole) };
    assert!(matches!(museum.collection.find(&nowhere, 5), Err(Error::NothingWithin(_))));
}

#[test]
fn richer_searches_agree_with_a_scan_and_leave_their_examples_out() {
    let museum = Museum::with(500);
    museum.add("second/2.png", 30, 2);
    museum.collection.rebuild_indexes(|_| {}).unwrap();
    let plain = Search::like(FigureId(1), Part::Whole);
    let first = museum.find(&plain, 1)[0];
    let with = |comparison| Search { comparison, ..plain.clone() };
    for search in [
        with(Comparison { viewpoint: Viewpoint::Same, ..Default::default() }),
        with(Comparison { joints: "hips,knees".parse().ok(), ..Default::default() }),
        Search {
            like: [1, 2].map(|id| FigureId(id).into()).into(),
            unlike: vec![FigureId(first).into()],
            ..plain.clone()
        },
    ] {
        let found = museum.find(&search, 529);
        assert_eq!(found, museum.find(&Search { exact: true, ..search.clone() }, 529));
        assert!(
            found != museum.find(&plain, 529)
                && !found.contains(&1)
                && found.contains(&first) == search.unlike.is_empty()
        );
    }
    assert!(
        museum.find(&Search { other_images: true, ..plain.clone() }, 40).iter().all(|&id| id > 500)
    );
    let crowd = Search { like: vec![FigureId(1).into(); 201], ..plain };
    assert!(matches!(museum.collection.find(&crowd, 5), Err(Error::TooManyExamples)));
}

#[test]
fn searches_go_on_while_others_add_and_rebuild() {
    let museum = Museum::with(100);
    thread::scope(|scope| {
        let adding = [2, 20].map(|first| {
            let museum = &museum;
            scope.spawn(move || {
                for seed in first..first + 3 {
                    museum.add(&format!("more/{seed}.png"), 50, seed);
                    museum.again().rebuild_indexes(|_| {}).unwrap();
                }
            })
        });
        while !adding.iter().all(|thread| thread.is_finished()) {
            assert_eq!(museum.find(&Search::like(museum.pose(9), Part::Whole), 3)[0], 9);
        }
    });
    assert_eq!(museum.find(&Search::like(FigureId(1), Part::Upper), 1000).len(), 399);
    assert_eq!(index_files(&museum).len(), 3);
}

#[test]
fn the_stored_ledger_gives_the_counts_of_the_catalogue_after_later_changes() {
    let museum = Museum::with(4200);
    museum.add("second/2.png", 100, 2);
    museum.add("third/3.png", 50, 3);
    let dated = |year| Record {
        caption: Caption {
            years: Some(Span { earliest: year, latest: year }),
            ..Default::default()
        },
        ..Default::default()
    };
    let date = |image, year| museum.collection.set_metadata(ImageId(image), &dated(year)).unwrap();
    date(1, 1400);
    date(2, 1600);
    museum.collection.rebuild_indexes(|_| {}).unwrap();
    date(1, 1700);
    museum.collection.reject(FigureId(1)).unwrap();
    museum.collection.correct(FigureId(2), &museum.pose(3)).unwrap();
    museum.collection.remove(&[museum.path("second")], false).unwrap();
    museum.add("fourth/4.png", 10, 4);

    let counts = || {
        let filters = [
            Filter::default(),
            Filter { from: Some(1500), ..Filter::default() },
            Filter { min_score: Some(0.8), ..Filter::default() },
            Filter { postures: vec!["31A23".into()], ..Filter::default() },
        ];
        filters.map(|filter| museum.again().count(&filter).unwrap())
    };
    let with_it = counts();
    assert_eq!(with_it[..2], [4259, 4199]);
    let file =
        fs::read_dir(museum.path("collection/.ledger")).unwrap().next().unwrap().unwrap().path();
    fs::write(&file, &fs::read(&file).unwrap()[..1000]).unwrap();
    assert_eq!(counts(), with_it);
}

#[test]
fn chosen_joints_and_exports_lose_nothing_beyond_their_first_batch() {
    let museum = Museum::with(9000);
    let comparison = Comparison { joints: "shoulders,elbows".parse().ok(), ..Default::default() };
    let search = Search { comparison, ..Search::like(FigureId(1), Part::Whole) };
    assert_eq!(museum.find(&search, 50), museum.find(&Search { exact: true, ..search }, 50));

    let mut text = Vec::new();
    museum.collection.export_coco(&mut text).unwrap();
    let export: serde_json::Value = serde_json::from_slice(&text).unwrap();
    assert!(
        export["annotations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|figure| figure["id"].as_i64().unwrap())
            .eq(1..=9000)
    );
}
