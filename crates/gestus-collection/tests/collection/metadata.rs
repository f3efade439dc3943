//! Catalogues in a collection, and filters by them.

use std::{fs, sync::atomic::Ordering};

use gestus_catalogue::Columns;
use gestus_collection::{Error, FigureId, Filter, ImageId, Joined, Search};
use gestus_pose::Part;

use crate::Museum;

const CATALOGUE: &str = "\
inventory;Titel;Maler;Jahr;Thema
NM 1;Büßende Magdalena;Tizian;um 1530;\"Heilige; Landschaft\"
NM 2;=1+1 <b>x</b>;Tizian (Kopie);17. Jh.;Heilige
NM 3;神奈川沖浪裏;Hokusai;;Landschaft
";

impl Museum {
    /// Figures 1 and 2 are in two images of NM 1, and figure 5 has no row.
    pub fn catalogued() -> Self {
        let museum = Self::new();
        for (name, red) in ["NM1_recto", "NM1_verso", "NM2", "NM3", "other"].into_iter().zip(1..) {
            museum.paint(format!("{name}.bmp"), red, 1);
        }
        museum.add();
        assert_eq!(museum.apply(CATALOGUE), 4);
        museum
    }

    pub fn apply(&self, text: &str) -> usize {
        fs::write(self.path("works.csv"), text).expect("it is writable");
        let images = self.collection.images().expect("the images");
        let joined = Joined::new(
            &self.path("works.csv"),
            &Columns::default(),
            images.iter().map(|image| &image.path),
        );
        self.collection.apply(&joined.expect("it joins")).expect("it is applied")
    }

    fn meeting(&self, conditions: &[&str]) -> Vec<u64> {
        let fields = conditions.iter().map(|text| text.parse().expect("a condition")).collect();
        self.passing(&Filter { fields, ..Filter::default() })
    }

    fn saying(&self, text: &str) -> Vec<u64> {
        self.passing(&Filter { text: Some(text.into()), ..Filter::default() })
    }
}

#[test]
fn columns_dates_and_words_filter() {
    let museum = Museum::catalogued();
    for (conditions, expected) in [
        (&["maler=TIZIAN"][..], &[1, 2][..]),
        (&["artist~tizian"], &[1, 2, 3]),
        (&["Thema=Landschaft"], &[1, 2, 4]),
        (&["Thema=Landschaft", "Maler=Hokusai", "Maler=Tizian (Kopie)"], &[4]),
        (&["Jahr="], &[4]),
        (&["Titel=' OR 1=1 --"], &[]),
    ] {
        assert_eq!(museum.meeting(conditions), expected, "{conditions:?}");
    }
    for (text, expected) in [
        ("magdal tizian", &[1, 2][..]),
        ("BUßENDE", &[1, 2]),
        ("\"tizian kopie\"", &[3]),
        ("浪裏", &[4]),
        ("tizian OR hokusai", &[]),
        ("\" * (", &[]),
    ] {
        assert_eq!(museum.saying(text), expected, "{text}");
    }
    let between = |from, to| museum.passing(&Filter { from, to, ..Filter::default() });
    assert_eq!(
        [between(Some(1533), Some(1540)), between(Some(1650), None), between(None, Some(1500))],
        [vec![1, 2], vec![3], vec![]]
    );
    let unknown = Filter { fields: vec!["Farbe=rot".parse().unwrap()], ..Filter::default() };
    assert!(matches!(museum.collection.export(&unknown), Err(Error::NoColumn(_))));
    let values = museum.collection.values_of("thema", &Filter::default()).unwrap();
    assert_eq!(
        values.iter().map(|value| (&*value.name, value.images)).collect::<Vec<_>>(),
        [("Heilige", 3), ("Landschaft", 3)]
    );
}

#[test]
fn a_search_can_leave_out_the_other_images_of_its_artwork() {
    let museum = Museum::catalogued();
    let found = |other_artworks| {
        let search = Search { other_artworks, ..Search::like(FigureId(1), Part::Whole) };
        museum.collection.find(&search, 9).unwrap().iter().any(|hit| hit.found.id == FigureId(2))
    };
    assert_eq!([false, true].map(found), [true, false]);
}

#[test]
fn an_update_changes_only_what_it_names_and_estimates_nothing() {
    let museum = Museum::catalogued();
    assert_eq!((museum.apply(CATALOGUE), museum.saying("tizian").len()), (0, 3));
    assert_eq!(museum.apply("inventory,Maler,Jahr,Saal\nNM 2,Veronese,,7\n"), 1);
    let metadata = museum.collection.metadata(ImageId(3)).unwrap();
    assert_eq!(
        metadata.fields.iter().map(|(_, value)| value).collect::<Vec<_>>(),
        ["NM 2", "=1+1 <b>x</b>", "Veronese", "", "Heilige", "7"]
    );
    let caption = metadata.artwork.caption;
    assert_eq!(
        (caption.artist.as_deref(), caption.title.is_some(), caption.years),
        (Some("Veronese"), true, None)
    );
    assert_eq!((museum.saying("tizian"), museum.saying("veronese")), (vec![1, 2], vec![3]));
    assert_eq!(museum.finder.calls.load(Ordering::Relaxed), 5);
}
