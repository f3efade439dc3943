//! Indexes, filters, postures and maps, on made-up figures.

mod indexes;
mod maps;
mod postures;

use std::{fs, path::PathBuf};

use gestus_collection::{Collection, FigureId, Finder, Hit, Search, sources};
use gestus_embedding::body::{Camera, Synthesis};
use gestus_pose::{Figure, Part, Pose};
use gestus_vision::Picture;
use image::{Rgb, RgbImage};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use tempfile::TempDir;

/// Finds as many figures as the picture is wide, in poses that its height decides. Every fifth
/// has no legs, and every second a low score.
struct BySize;

impl Finder for BySize {
    fn identity(&self) -> String {
        "by size".into()
    }

    fn find(&self, picture: &Picture) -> Result<Vec<Figure>, gestus_vision::Error> {
        let (synthesis, mut random) = (
            Synthesis::new(Vec::new()),
            Xoshiro256PlusPlus::seed_from_u64(picture.height().into()),
        );
        let figure = |number: u32| {
            let body = synthesis.draw(1.0, &mut random);
            let part = if number % 5 == 4 { Part::Upper } else { Part::Whole };
            let pose = Camera::painters(&body, &mut random).project(&body).only(part.joints());
            Figure { bbox: picture.bounds(), score: [0.9, 0.6][number as usize % 2], pose }
        };
        Ok((0..picture.width()).map(figure).collect())
    }
}

struct Museum {
    folder: TempDir,
    collection: Collection,
}

impl Museum {
    fn with(figures: u32) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let collection =
            Collection::create(folder.path().join("collection")).expect("a new collection");
        let museum = Self { folder, collection };
        museum.add("first/1.png", figures, 1);
        museum
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// As another process would open it.
    fn again(&self) -> Collection {
        Collection::open(self.path("collection")).expect("it opens")
    }

    /// Through another connection, so that `self.collection` has to notice.
    fn add(&self, name: &str, figures: u32, seed: u32) {
        let (path, collection) = (self.path(name), self.again());
        fs::create_dir_all(path.with_file_name("")).expect("the folder is writable");
        RgbImage::from_pixel(figures, seed, Rgb([0; 3])).save(&path).expect("it is writable");
        let plan =
            collection.plan(sources::find(&[path]).expect("it exists"), false).expect("a plan");
        collection.add(plan, &BySize, |_| {}).expect("adding works");
    }

    fn pose(&self, figure: i64) -> Pose {
        self.collection.figure(FigureId(figure)).expect("it exists").figure.pose
    }

    fn find(&self, search: &Search, count: usize) -> Vec<i64> {
        ids(&self.collection.find(search, count).expect("searching works"))
    }
}

fn ids(hits: &[Hit]) -> Vec<i64> {
    hits.iter().map(|hit| hit.found.id.0).collect()
}
