//! What estimating again, saving anew and renaming do to ids, corrections and sets.

use std::fs;

use gestus_collection::{FigureId, Filter, Origin};
use gestus_pose::Part;
use image::{Rgb, RgbImage};

use crate::{ByColour, Museum, pose};

#[test]
fn estimating_again_keeps_ids_corrections_and_sets() {
    let museum = Museum::new();
    let collection = &museum.collection;
    museum.paint("a.bmp", 1, 5);
    museum.add_with(&ByColour { name: "old", ..Default::default() }, false);
    [1, 4].into_iter().for_each(|id| collection.correct(FigureId(id), &pose(77)).unwrap());
    collection.add_to_set("kept", &[FigureId(5), FigureId(2)]).unwrap();

    museum.add_with(&ByColour { name: "new", missed: 3, shift: 2.0, ..Default::default() }, true);
    assert_eq!(museum.figure_ids(), [1, 2, 4, 5]);
    let state = |id| {
        let stored = collection.figure(FigureId(id)).unwrap();
        (
            stored.origin,
            stored.figure.pose == pose(77),
            stored.figure.bbox.y,
            collection.models_of(stored.id).unwrap(),
        )
    };
    let (corrected, old) = (
        (Origin::Corrected, true, 0.0, "old".to_owned()),
        (Origin::Estimated, false, 0.0, "old".to_owned()),
    );
    assert_eq!(
        [1, 2, 3, 4, 5].map(state),
        [
            corrected.clone(),
            old.clone(),
            old,
            corrected,
            (Origin::Estimated, false, 2.0, "new".into())
        ]
    );
    assert_eq!(collection.sets().unwrap()[0].figures, [FigureId(5), FigureId(2)]);
    // The figure that was not found again can still be cited, but is no result.
    assert_eq!(collection.similar(FigureId(3), Part::Whole, 9).unwrap().len(), 4);
    assert_eq!(collection.similar(FigureId(1), Part::Whole, 9).unwrap().len(), 3);
    assert!(collection.crop(FigureId(3)).is_ok());

    museum.add_with(&ByColour { name: "newest", ..Default::default() }, true);
    assert_eq!(museum.figure_ids(), [1, 2, 3, 4, 5]);
    assert_eq!(collection.similar(FigureId(1), Part::Whole, 9).unwrap().len(), 4);
    collection.remove(&[museum.path("a.bmp")], false).unwrap();
    assert_eq!(collection.sets().unwrap()[0].figures, []);
}

#[test]
fn a_picture_saved_anew_keeps_its_ids_and_another_in_its_place_does_not() {
    let museum = Museum::new();
    let save = |scale: u32, is_other: bool| {
        let blue = |x: u32, y: u32| if is_other { y * 8 / scale } else { x * 6 / scale } as u8;
        RgbImage::from_fn(40 * scale, 30 * scale, |x, y| Rgb([1, 2, blue(x, y)]))
            .save(museum.path("a.png"))
            .unwrap();
        museum.add();
        museum.figure_ids()
    };
    save(1, false);
    museum.collection.correct(FigureId(2), &pose(77)).unwrap();
    assert_eq!(save(2, false), [1, 2]);
    let nose =
        || museum.collection.figure(FigureId(2)).map(|stored| stored.figure.pose.0[0].point.x).ok();
    assert_eq!(nose(), Some(2.0 * pose(77).0[0].point.x));
    assert_eq!((save(2, true), nose()), (vec![3, 4], None));
    assert_eq!((save(1, false), nose()), (vec![1, 2], Some(pose(77).0[0].point.x)));
}

#[test]
fn figures_follow_their_pictures_however_the_names_are_exchanged() {
    let moves = [
        &[("1", "x"), ("2", "1"), ("x", "2")][..],
        &[("3", "4"), ("2", "3"), ("1", "2")],
        &[("1", "4"), ("new", "1")],
        &[("1", "2")],
    ];
    for (moves, names) in moves.into_iter().zip(["213", "234", "423", "2-3"]) {
        let museum = Museum::new();
        [("1", 1), ("2", 2), ("3", 3), (".new", 4)]
            .into_iter()
            .for_each(|(name, red)| museum.paint(name, red, 1));
        museum.add();
        museum.collection.correct(FigureId(1), &pose(77)).unwrap();
        for (from, to) in moves {
            fs::rename(museum.path(from.replace("new", ".new")), museum.path(to)).unwrap();
        }
        museum.add();
        let name = |id| {
            let image = museum
                .collection
                .figure(FigureId(id))
                .and_then(|stored| museum.collection.image(stored.image));
            image.map_or("-".into(), |image| image.path.file_name().unwrap().display().to_string())
        };
        assert_eq!([1, 2, 3].map(name).concat(), names);
        assert_eq!(museum.collection.figure(FigureId(1)).unwrap().figure.pose, pose(77));
        let images = museum.collection.images().unwrap();
        assert!(images.iter().all(|image| image.path.is_file()), "{images:?}");
    }
}

#[test]
fn a_set_filters_and_orders_an_export() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 4);
    museum.paint("b.bmp", 2, 1);
    museum.add();
    let collection = &museum.collection;
    assert_eq!(collection.add_to_set(" Kneeling ", &[3, 1, 3, 4].map(FigureId)).unwrap(), 3);
    assert!(
        collection.add_to_set("other", &[FigureId(9)]).is_err()
            && collection.sets().unwrap().len() == 1
    );
    assert_eq!(collection.remove_from_set("Kneeling", &[FigureId(4)]).unwrap(), 2);
    let filter = Filter { set: Some("Kneeling".into()), ..Filter::default() };
    assert_eq!(museum.passing(&filter), [3, 1]);
    collection.remove_set("Kneeling").unwrap();
    assert!(collection.export(&filter).is_err());
}
