//! Counts and timelines, which come from memory, against going through every figure.

use std::{collections::BTreeMap, fs};

use gestus_collection::{Collection, FigureId, Filter, Period, Search};
use gestus_embedding::postures::Language;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{Museum, pose};

#[test]
fn a_timeline_counts_each_figure_for_the_middle_of_its_years() {
    let museum = Museum::catalogued();
    museum.apply("inventory,Jahr\nNM 1,1540-1570\nNM 2,450 BC\nNM 3,1300-1600\n");
    let subject = Filter { figures: Some(vec![FigureId(2), FigureId(4)]), ..Filter::default() };
    let timeline = museum.collection.timeline(&Filter::default(), &subject, Some(50)).unwrap();
    let period = |from, figures, matching| Period { from, figures, images: figures, matching };
    assert_eq!(timeline.periods, [period(-450, 1, 0), period(1550, 2, 1)]);
    assert_eq!(timeline.undated, period(0, 2, 1));
}

/// A figure's id, artist, year and notations.
type Facts = (FigureId, Option<String>, Option<i32>, Vec<String>);

fn plain(collection: &Collection) -> Vec<Facts> {
    let figures = collection.figures_after(FigureId::default(), 9999).expect("the figures");
    let describe = |stored: gestus_collection::StoredFigure| {
        let caption = collection.metadata(stored.image).expect("its metadata").artwork.caption;
        let labels = collection.postures_of(stored.id).expect("its postures");
        let notations = labels.into_iter().map(|label| label.posture).collect();
        (stored.id, caption.artist, caption.years.map(|years| years.earliest), notations)
    };
    figures.into_iter().map(describe).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn counts_follow_what_another_process_changes(steps in prop::collection::vec((0..6_u8, 0..6_u8, 0..40_u8), 4..16)) {
        let museum = Museum::new();
        (0..3).for_each(|name| museum.paint(format!("p{name}.bmp"), 50 + name, 4));
        museum.add();
        museum.apply("file,artist,date\np0.bmp,A,1500\np1.bmp,B,1600\n");
        let (writer, reader) = (&museum.collection, Collection::open(museum.path("collection")).unwrap());
        for (kind, name, seed) in steps {
            let (file, figures) = (format!("p{name}.bmp"), plain(writer));
            let (is_there, figure) = (museum.path(&file).exists(), figures.get(seed as usize % figures.len().max(1)));
            match (kind, figure) {
                (0, Some((id, ..))) => writer.correct(*id, &pose(seed.into())).unwrap(),
                (1, Some((id, ..))) => writer.reject(*id).unwrap(),
                (2, _) if is_there => {
                    writer.remove(&[museum.path(&file)], false).unwrap();
                    fs::remove_file(museum.path(&file)).unwrap();
                }
                (3 | 4, _) if is_there => drop(museum.apply(&format!("file,artist,date\n{file},{},{}\n", ["A", "B"][seed as usize % 2], 1480 + 5 * u32::from(seed)))),
                _ => {
                    museum.paint(&file, seed, 1 + seed % 4);
                    museum.add();
                }
            }

            let (all, figures) = (Filter::default(), plain(writer));
            let filter = Filter { fields: vec!["artist=A".parse().unwrap()], to: Some(1600), ..all.clone() };
            let passing = figures.iter().filter(|(_, artist, year, _)| artist.as_deref() == Some("A") && year.is_some_and(|year| year <= 1600));
            let listed = reader.list(&Search { filter: filter.clone(), ..Search::default() }, 0, 999).unwrap();
            prop_assert_eq!(listed.iter().map(|hit| hit.found.id).collect::<Vec<_>>(), passing.clone().map(|figure| figure.0).collect::<Vec<_>>());
            prop_assert_eq!([&all, &filter].map(|filter| reader.count(filter).unwrap()), [figures.len(), passing.clone().count()]);
            for value in reader.values_of("artist", &all).unwrap() {
                prop_assert_eq!(value.figures, figures.iter().filter(|figure| figure.1.as_ref() == Some(&value.name)).count());
            }
            for posture in reader.postures_among(&filter, Language::En).unwrap() {
                let having = passing.clone().filter(|figure| figure.3.iter().any(|own| own.starts_with(&posture.posture)));
                prop_assert_eq!(posture.figures, having.count());
            }
            let mut centuries = BTreeMap::new();
            for year in figures.iter().filter_map(|figure| figure.2) {
                *centuries.entry(year / 100 * 100).or_insert(0) += 1;
            }
            let periods = reader.timeline(&all, &filter, Some(100)).unwrap().periods;
            prop_assert_eq!(periods.iter().map(|period| (period.from, period.figures)).collect::<BTreeMap<_, _>>(), centuries);
            prop_assert_eq!(periods.iter().map(|period| period.matching).sum::<usize>(), passing.count());
        }
    }
}
