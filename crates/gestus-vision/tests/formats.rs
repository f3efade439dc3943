//! Awkward files against Pillow and libvips, large ones against small, and damaged ones.

use std::{
    fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use gestus_pose::Rect;
use gestus_vision::{Picture, original};
use image::{GrayImage, ImageFormat, RgbImage};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use tiff::encoder::{TiffEncoder, colortype::Gray8};

/// `reference/pictures.py` writes them.
fn forms() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/forms");
    let entries = fs::read_dir(folder).expect("the fixtures are there").flatten();
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

fn whole(path: &Path) -> RgbImage {
    let picture = Picture::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    picture.excerpt(&picture.bounds(), 1.0)
}

fn mean_difference(a: &RgbImage, b: &RgbImage) -> f32 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.len() as f32
}

#[test]
fn every_form_decodes_like_pillow_or_libvips() {
    assert!(forms().len() > 40);
    for path in forms() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let expected =
            image::open(path.with_file_name("expected").join(format!("{name}.png"))).unwrap();
        let difference = mean_difference(&whole(&path), &expected.into_rgb8());
        assert!(difference < 0.5, "{name} is {difference} off");
    }
}

fn tiff_of(directories: &[&GrayImage]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).expect("it is in memory");
    for image in directories {
        encoder
            .write_image::<Gray8>(image.width(), image.height(), image)
            .expect("TIFF takes greys");
    }
    bytes.into_inner()
}

#[test]
fn pages_are_told_from_levels_also_in_an_archive() {
    let flat = |width, height, grey| GrayImage::from_pixel(width, height, [grey].into());
    let folder = tempfile::tempdir().unwrap();
    let mut zip = zip::ZipWriter::new(fs::File::create(folder.path().join("a.zip")).unwrap());
    zip.start_file("..\\Öl/album.tif", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&tiff_of(&[
        &flat(41, 30, 1),
        &flat(20, 15, 1),
        &flat(11, 8, 1),
        &flat(41, 30, 2),
        &flat(30, 30, 3),
    ]))
    .unwrap();
    zip.finish().unwrap();

    let album = folder.path().join("a.zip/Öl/album.tif");
    assert_eq!(original::Original::open(&album).unwrap().pages(), 3);
    assert_eq!(
        [1, 2, 3].map(|page| whole(&original::page_path(&album, page))[(0, 0)][0]),
        [1, 2, 3]
    );
    assert!(Picture::open(&original::page_path(&album, 4)).is_err());
    assert_eq!(
        [&album, &album.with_file_name("other.tif")].map(|path| original::is_gone(path)),
        [false, true]
    );
}

#[test]
fn a_detail_of_a_large_scan_comes_from_the_original_in_every_orientation() {
    // Stripes that an overview at half the size averages away.
    let scan =
        GrayImage::from_fn(7001, 5003, |x, y| [(x % 2 * 90 + x / 100 + y / 60) as u8].into());
    let encoded = |format| {
        let mut bytes = Cursor::new(Vec::new());
        scan.write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    };
    let jpeg = libjpeg_turbo_rs::compress(
        &scan,
        7001,
        5003,
        libjpeg_turbo_rs::PixelFormat::Grayscale,
        98,
        libjpeg_turbo_rs::Subsampling::S444,
    )
    .unwrap();
    let turned = |orientation: u8| {
        let exif = [
            b"\xff\xe1\0\x22Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
            &[orientation][..],
            &[0; 7],
        ]
        .concat();
        (orientation, [&jpeg[..2], &exif, &jpeg[2..]].concat())
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    for (orientation, bytes) in [(1, tiff_of(&[&scan])), (1, encoded(ImageFormat::Png))]
        .into_iter()
        .chain((1..=8).map(turned))
    {
        fs::write(&file, bytes).unwrap();
        let (picture, mut upright) =
            (Picture::open(file.path()).unwrap(), image::DynamicImage::from(scan.clone()));
        upright.apply_orientation(image::metadata::Orientation::from_exif(orientation).unwrap());
        for (x, y) in [(3, 40), (upright.width() - 60, upright.height() - 51)] {
            let detail = picture.excerpt(&Rect::new(x as f32, y as f32, 60.0, 50.0), 1.0);
            let difference = mean_difference(&detail, &upright.crop_imm(x, y, 60, 50).into_rgb8());
            assert!(difference < 1.0, "orientation {orientation}: {difference} off at {x}, {y}");
        }
    }
}

#[test]
fn a_pyramid_is_read_from_its_level() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (full, half) = (
        GrayImage::from_pixel(5001, 4001, [10].into()),
        GrayImage::from_pixel(2500, 2000, [200].into()),
    );
    fs::write(&file, tiff_of(&[&full, &half])).unwrap();
    let (picture, corner) =
        (Picture::open(file.path()).unwrap(), Rect::new(4901.0, 3901.0, 100.0, 100.0));
    assert_eq!([0.5, 1.0].map(|scale| picture.excerpt(&corner, scale)[(49, 49)][0]), [200, 10]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fuzzed_files_give_a_picture_or_a_reason(form in prop::sample::select(forms()), edits in prop::collection::vec((any::<Index>(), 0..3_usize, prop_oneof![any::<u8>(), 0..9_u8, Just(255)]), 1..5)) {
        let mut bytes = fs::read(form).unwrap();
        for (at, place, byte) in edits {
            // Headers and directories stand at the ends.
            let (length, near) = (bytes.len(), at.index(bytes.len().min(300)));
            bytes[[near, length - 1 - near, at.index(length)][place]] = byte;
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        if Picture::size_of(file.path()).is_ok_and(|(width, height)| u64::from(width) * u64::from(height) < 4_000_000) {
            match Picture::open(file.path()) {
                Ok(picture) => prop_assert!(!picture.thumbnail(&picture.bounds(), 20).is_empty()),
                Err(error) => prop_assert!(!error.to_string().is_empty()),
            }
        }
    }
}
