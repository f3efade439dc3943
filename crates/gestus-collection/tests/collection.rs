//! The collection, with a finder that makes a pose from a picture's colour.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use gestus_collection::{Added, Collection, Error, FigureId, Finder, ImageId, Search, sources};
use gestus_embedding::Method;
use gestus_pose::{Descriptor, Figure, Part, Pose, Query, coco::Dataset};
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
    calls: AtomicUsize,
}

impl Finder for ByColour {
    fn identity(&self) -> String {
        self.name.into()
    }

    fn find(&self, picture: &Picture) -> Result<Vec<Figure>, gestus_vision::Error> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let [red, green, _] = picture.excerpt(&picture.bounds(), 1.0)[(0, 0)].0.map(u32::from);
        Ok((0..green)
            .map(|index| Figure {
                bbox: picture.bounds().scaled(0.5),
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

    fn names(&self) -> Vec<String> {
        self.export().images.into_iter().map(|image| image.file_name).collect()
    }

    fn figure_ids(&self) -> Vec<u64> {
        self.export().annotations.iter().filter_map(|figure| figure.id).collect()
    }
}

#[test]
fn adding_again_does_only_new_work() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 2);
    museum.paint("b.bmp", 2, 1);
    assert_eq!(museum.add(), Added { images: 2, figures: 3, ..Added::default() });
    assert_eq!(museum.add(), Added { unchanged: 2, ..Added::default() });

    fs::File::options()
        .write(true)
        .open(museum.path("a.bmp"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    fs::rename(museum.path("b.bmp"), museum.path("moved.bmp")).unwrap();
    fs::copy(museum.path("a.bmp"), museum.path("copy.bmp")).unwrap();
    assert_eq!(museum.add(), Added { images: 1, figures: 2, unchanged: 2, failed: vec![] });
    assert_eq!(museum.finder.calls.load(Ordering::Relaxed), 2);
    assert_eq!(
        (museum.names(), museum.figure_ids()),
        (vec!["a.bmp".into(), "moved.bmp".into(), "copy.bmp".into()], vec![1, 2, 3, 4, 5])
    );
}

#[test]
fn a_changed_picture_gets_new_figures_and_a_damaged_one_keeps_its_old_ones() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 2);
    museum.add();
    museum.paint("a.bmp", 9, 1);
    museum.add();
    assert_eq!(museum.figure_ids(), [3]);
    assert_eq!(museum.collection.figure(FigureId(3)).unwrap().figure.pose, pose(9));

    fs::write(museum.path("a.bmp"), "").unwrap();
    assert_eq!((museum.add().failed.len(), museum.figure_ids()), (1, vec![3]));
}

#[test]
fn other_models_estimate_again_only_when_asked() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 1);
    museum.add();
    let newer = ByColour { name: "newer", ..Default::default() };
    let images = [false, true, true].map(|redo| museum.add_with(&newer, redo).images);
    assert_eq!((images, newer.calls.into_inner(), museum.figure_ids()), ([0, 1, 0], 1, vec![2]));
}

#[test]
fn an_unreadable_file_is_recorded_until_it_is_mended_or_gone() {
    let museum = Museum::new();
    museum.paint("good.bmp", 1, 1);
    ["mended.jpg", "deleted.JPG"]
        .iter()
        .for_each(|name| fs::write(museum.path(name), "no picture").unwrap());
    assert_eq!(museum.add().images, 1);
    let failed = museum.collection.status().unwrap().failed;
    assert_eq!((failed.len(), &failed[0].source), (2, &museum.path("deleted.JPG")));
    assert!(failed[0].reason.starts_with("not a JPEG"));

    museum.paint("mended.jpg", 2, 1);
    fs::remove_file(museum.path("deleted.JPG")).unwrap();
    museum.add();
    let status = museum.collection.status().unwrap();
    assert_eq!((status.images, status.failed), (2, vec![]));
}

#[test]
fn pictures_are_found_by_content_and_clutter_is_passed_over() {
    let museum = Museum::new();
    for (name, red) in
        ["Öl 'auf' 木/a.BMP", "no-ending", "._a.jpg", ".hidden/b.bmp", "__MACOSX/c.bmp"]
            .into_iter()
            .zip(1..)
    {
        museum.paint(name, red, 1);
    }
    fs::write(museum.path("catalogue.csv"), "title\n").unwrap();
    museum.add();
    museum.collection.crop(FigureId(1)).unwrap();
    assert_eq!(museum.add(), Added { unchanged: 2, ..Added::default() });
    assert_eq!(museum.names(), ["no-ending", "Öl 'auf' 木/a.BMP"]);
}

#[cfg(target_os = "linux")]
#[test]
fn links_add_no_picture_twice_and_names_need_not_be_unicode() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let museum = Museum::new();
    museum.paint(std::ffi::OsStr::from_bytes(b"room/\xe9t\xe9.bmp"), 1, 1);
    symlink(museum.path("room"), museum.path("also-room")).unwrap();
    symlink(museum.path(""), museum.path("room/loop")).unwrap();
    symlink(museum.path("nowhere"), museum.path("broken.jpg")).unwrap();
    let added = museum.add();
    assert_eq!((added.images, added.failed.len(), museum.add().unchanged), (1, 1, 1));
    assert!(museum.collection.preview(ImageId(1)).is_ok());
}

#[test]
fn a_missing_picture_stays_until_it_is_removed() {
    let museum = Museum::new();
    museum.paint("room/a.bmp", 1, 1);
    museum.paint("room/b.bmp", 2, 1);
    museum.paint("room-2/c.bmp", 3, 1);
    museum.add();
    fs::remove_file(museum.path("room/a.bmp")).unwrap();
    museum.add();
    let room = [museum.path("room")];
    assert_eq!(
        (museum.figure_ids().len(), museum.collection.missing(&room).unwrap().len()),
        (3, 1)
    );
    assert!(matches!(museum.collection.crop(FigureId(1)), Err(Error::Original { .. })));
    assert_eq!(
        (museum.collection.remove(&room, true).unwrap(), museum.figure_ids()),
        (1, vec![2, 3])
    );
    assert_eq!(
        (museum.collection.remove(&room, false).unwrap(), museum.figure_ids()),
        (1, vec![3])
    );
    assert!(museum.path("room/b.bmp").exists());
}

#[test]
fn a_catalogue_that_is_not_ours_to_read_is_left_untouched() {
    let newer = "PRAGMA application_id = 0x47657374; PRAGMA user_version = 99";
    for (sql, message) in
        [(newer, "has format 99"), ("CREATE TABLE notes (text)", "not a Gestus catalogue")]
    {
        let folder = tempfile::tempdir().unwrap();
        assert!(matches!(Collection::open(&folder), Err(Error::Missing(_))));
        let path = folder.path().join("catalogue.sqlite");
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        let before = fs::read(&path).unwrap();
        assert!(Collection::create(&folder).err().unwrap().to_string().contains(message));
        assert_eq!(fs::read(&path).unwrap(), before);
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
