//! The collection, with a finder that makes a pose from a picture's colour.

mod adding;
mod corrections;
mod counts;
mod exchange;
mod ids;
mod metadata;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use gestus_collection::{Added, Collection, FigureId, Filter, Finder, Search, sources};
use gestus_embedding::Method;
use gestus_pose::{Descriptor, Figure, Part, Pose, Query, Rect, coco::Dataset};
use gestus_vision::Picture;
use image::{ImageFormat, Rgb, RgbImage};
use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

fn pose(seed: u32) -> Pose {
    let joint = |joint: u32| {
        let (sin, cos) = ((seed * 31 + joint * joint * (seed + 1)) as f32).sin_cos();
        [20.0 + 19.0 * sin, 15.0 + 14.0 * cos, ((seed + joint) % 7).min(2) as f32]
    };
    Pose::from_coco(&(0..17).flat_map(joint).collect::<Vec<_>>()).expect("51 numbers")
}

/// Finds as many figures as the picture's green value, in poses that its red value decides.
#[derive(Default)]
struct ByColour {
    name: &'static str,
    /// It overlooks so many figures, and places the others so much lower.
    missed: u32,
    shift: f32,
    calls: AtomicUsize,
}

impl Finder for ByColour {
    fn identity(&self) -> String {
        self.name.into()
    }

    fn find(&self, picture: &Picture) -> Result<Vec<Figure>, gestus_vision::Error> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let [red, green, _] = picture.excerpt(&picture.bounds(), 1.0)[(0, 0)].0.map(u32::from);
        let Rect { width, height, .. } = picture.bounds();
        Ok((self.missed..green)
            .map(|index| Figure {
                bbox: Rect::new(0.1 * index as f32 * width, self.shift, 0.1 * width, 0.5 * height),
                score: 0.9,
                pose: pose(red + index),
            })
            .collect())
    }
}

/// A folder of pictures with its collection inside it.
struct Museum {
    folder: TempDir,
    collection: Collection,
    finder: ByColour,
}

impl Museum {
    fn new() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let collection =
            Collection::create(folder.path().join("collection")).expect("a new collection");
        Self { folder, collection, finder: ByColour::default() }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        sources::resolve(self.folder.path()).join(name)
    }

    fn paint(&self, name: impl AsRef<Path>, red: u8, figures: u8) {
        let path = self.path(name);
        fs::create_dir_all(path.with_file_name("")).expect("the folder is writable");
        RgbImage::from_pixel(40 + u32::from(red), 30, Rgb([red, figures, 0]))
            .save_with_format(path, ImageFormat::Bmp)
            .expect("it is writable");
    }

    fn add_with(&self, finder: &ByColour, redo: bool) -> Added {
        let plan = self
            .collection
            .plan(sources::find(&[self.path("")]).expect("it exists"), redo)
            .expect("a plan");
        self.collection.add(plan, finder, |_| {}).expect("adding works")
    }

    fn add(&self) -> Added {
        self.add_with(&self.finder, false)
    }

    fn export(&self) -> Dataset {
        let mut bytes = Vec::new();
        self.collection.export_coco(&mut bytes).expect("exporting works");
        serde_json::from_slice(&bytes).expect("it is COCO")
    }

    /// In the order of their export.
    fn passing(&self, filter: &Filter) -> Vec<u64> {
        let mut bytes = Vec::new();
        self.collection
            .export(filter)
            .expect("the filter is valid")
            .coco(&mut bytes)
            .expect("exporting works");
        let dataset: Dataset = serde_json::from_slice(&bytes).expect("it is COCO");
        dataset.annotations.iter().filter_map(|figure| figure.id).collect()
    }

    fn names(&self) -> Vec<String> {
        self.export().images.into_iter().map(|image| image.file_name).collect()
    }

    fn figure_ids(&self) -> Vec<u64> {
        self.passing(&Filter::default())
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn search_by_descriptor_agrees_with_sorting_all_figures(red in 0..200_u8, query in 1..=80_i64, count in 0..100_usize, part in prop::sample::select(vec![Part::Whole, Part::Upper, Part::Lower])) {
        let museum = Museum::new();
        museum.paint("a.bmp", red, 50);
        museum.paint("b.bmp", red + 20, 30);
        museum.add();
        let figures = museum.collection.figures_after(FigureId::default(), 1000).unwrap();
        let prepared = Query::new(&figures[query as usize - 1].figure.pose, part).unwrap();
        let others = figures.iter().filter(|stored| stored.id != FigureId(query));
        let mut expected: Vec<_> = others.filter_map(|stored| Some((stored.id, prepared.compare(&Descriptor::new(&stored.figure.pose))?))).collect();
        expected.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        expected.truncate(count);
        let mut search = Search::like(FigureId(query), part);
        search.comparison.method = Method::Descriptor;
        let hits = museum.collection.find(&search, count).unwrap();
        prop_assert_eq!(hits.iter().map(|hit| (hit.found.id, hit.likeness)).collect::<Vec<_>>(), expected);
    }
}
