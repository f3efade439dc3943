//! Correcting, rejecting and adding figures, and undoing that.

use gestus_collection::{Collection, FigureId, Filter, ImageId, Origin};
use gestus_pose::{Figure, Part, Rect, coco::Dataset};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{ByColour, Museum, pose};

const IMAGE: ImageId = ImageId(1);

fn missed(seed: u32) -> Figure {
    Figure { bbox: Rect::new(30.0, 16.0, 10.0, 13.0), score: 1.0, pose: pose(seed) }
}

fn museum() -> Museum {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 3);
    museum.paint("b.bmp", 9, 2);
    museum.add();
    museum
}

fn nearest(collection: &Collection, seed: u32) -> (FigureId, bool) {
    let hit = collection.search(&pose(seed), Part::Whole, 1).expect("it can be searched by")[0];
    (hit.found.id, hit.likeness.distance < 0.01)
}

#[test]
fn searches_see_corrections_at_once_and_estimating_again_keeps_them() {
    let museum = museum();
    let collection = &museum.collection;
    collection.add_to_set("kept", &[FigureId(1), FigureId(2)]).unwrap();
    collection.correct(FigureId(1), &pose(77)).unwrap();
    collection.reject(FigureId(2)).unwrap();
    let added = collection.add_figure(IMAGE, missed(88), "by hand").unwrap();
    let check = || {
        assert_eq!(
            [77, 88].map(|seed| nearest(collection, seed)),
            [(FigureId(1), true), (added, true)]
        );
        assert_ne!(nearest(collection, 2).0, FigureId(2));
        assert_eq!(museum.figure_ids(), [1, 3, 4, 5, 6]);
        assert_eq!(collection.sets().unwrap()[0].figures, [FigureId(1)]);
        assert_eq!(collection.figure(FigureId(2)).unwrap().origin, Origin::Rejected);
    };
    check();
    museum.add_with(&ByColour { name: "better", shift: 1.0, ..Default::default() }, true);
    check();

    let mut bytes = Vec::new();
    collection.export_corrected().unwrap().coco(&mut bytes).unwrap();
    let Dataset { images, annotations, .. } = serde_json::from_slice(&bytes).unwrap();
    assert_eq!((images.len(), annotations.len()), (1, 3));

    let undone = [(); 4].map(|()| collection.undo(IMAGE).unwrap());
    assert_eq!(undone, [Some(added), Some(FigureId(2)), Some(FigureId(1)), None]);
    assert_eq!(museum.figure_ids(), [1, 2, 3, 4, 5]);
    assert_eq!(collection.sets().unwrap()[0].figures, [FigureId(1), FigureId(2)]);
    assert_eq!(collection.corrected_images().unwrap(), []);
}

#[test]
fn an_image_whose_only_figure_is_rejected_is_exported_as_background() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 1);
    museum.add();
    museum.collection.reject(FigureId(1)).unwrap();
    let mut bytes = Vec::new();
    museum.collection.export_corrected().unwrap().coco(&mut bytes).unwrap();
    let Dataset { images, annotations, .. } = serde_json::from_slice(&bytes).unwrap();
    assert_eq!((images.len(), annotations.len()), (1, 0));
}

#[test]
fn a_set_keeps_its_notes_when_renamed_and_becomes_a_posture() {
    let museum = museum();
    let collection = &museum.collection;
    collection.add_to_set("first", &[FigureId(4)]).unwrap();
    collection.add_to_set("other", &[]).unwrap();
    collection.set_note("first", None, "of all").unwrap();
    collection.set_note("first", Some(FigureId(4)), "of one").unwrap();
    assert!(collection.set_note("first", Some(FigureId(1)), "not in it").is_err());
    assert!(collection.rename_set("first", "other").is_err());
    collection.rename_set("first", "bowing").unwrap();
    let set = &collection.sets().unwrap()[0];
    assert_eq!((&*set.name, &*set.note, &*set.notes[&FigureId(4)]), ("bowing", "of all", "of one"));

    assert!(collection.posture_of_set("other", Part::Whole).is_err());
    collection.posture_of_set("bowing", Part::Whole).unwrap();
    let found = collection.search_posture("bowing", &Filter::default(), 1).unwrap();
    assert_eq!(found[0].found.id, FigureId(4));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn undoing_goes_back_through_every_state(steps in prop::collection::vec((0..3_u8, any::<prop::sample::Index>(), 0..99_u32), 1..12)) {
        let museum = museum();
        let collection = &museum.collection;
        let state = || (format!("{:?}", museum.export()), collection.search(&pose(5), Part::Whole, 99).unwrap());
        let mut states = Vec::new();
        for (kind, which, seed) in steps {
            states.push(state());
            let figures = collection.figures_of(IMAGE).unwrap();
            match (kind, figures.is_empty()) {
                (0, false) => collection.correct(which.get(&figures).id, &pose(seed)).unwrap(),
                (1, false) => collection.reject(which.get(&figures).id).unwrap(),
                _ => drop(collection.add_figure(IMAGE, missed(seed), "by hand").unwrap()),
            }
        }
        prop_assert_eq!(collection.undoable(IMAGE).unwrap(), states.len());
        for before in states.into_iter().rev() {
            collection.undo(IMAGE).unwrap();
            prop_assert_eq!(state(), before);
        }
    }
}
