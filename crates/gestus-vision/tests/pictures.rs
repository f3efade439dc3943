//! A picture is the same in every form that it is saved in, and views show what they should.

use std::{fs, io::Cursor};

use gestus_pose::{Affine, Point, Rect};
use gestus_vision::{
    Picture, PictureError, jpeg,
    view::{BEYOND, Grid, View},
};
use image::{
    DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage,
    codecs::png::PngEncoder,
};
use proptest::{prelude::*, test_runner::RngSeed};

fn painting() -> RgbImage {
    RgbImage::from_fn(96, 64, |x, y| Rgb([60 + x as u8, 50 + 2 * y as u8, 120]))
}

fn open(bytes: &[u8]) -> Result<Picture, PictureError> {
    let file = tempfile::Builder::new().suffix(".jpg").tempfile().expect("a temporary file");
    fs::write(&file, bytes).expect("it is writable");
    Picture::open(file.path())
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).expect("the format takes these pixels");
    bytes.into_inner()
}

fn png_with(pixels: &RgbImage, tag: impl FnOnce(&mut PngEncoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    tag(&mut encoder);
    pixels.write_with_encoder(encoder).expect("PNG takes RGB");
    bytes
}

#[track_caller]
fn assert_shows(bytes: &[u8], expected: &RgbImage, tolerance: u8) {
    let picture = open(bytes).expect("it decodes");
    let pixels = picture.excerpt(&picture.bounds(), 1.0);
    assert_eq!(pixels.dimensions(), expected.dimensions());
    let worst = pixels.iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(worst <= Some(tolerance), "a value is {worst:?} off");
}

#[test]
fn every_format_and_depth_gives_the_same_pixels_whatever_the_ending() {
    let image = DynamicImage::from(painting());
    for format in [ImageFormat::Png, ImageFormat::Tiff, ImageFormat::Bmp, ImageFormat::WebP] {
        assert_shows(&encoded(painting(), format), &painting(), 0);
    }
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        assert_shows(&encoded(image.to_rgba16(), format), &painting(), 0);
    }
    assert_shows(&jpeg(&painting()), &painting(), 5);
    assert_shows(&[jpeg(&painting()), b"a camera's trailer".into()].concat(), &painting(), 5);
}

#[test]
fn what_is_transparent_is_white() {
    let clear = RgbaImage::from_pixel(8, 8, Rgba([0, 0, 0, 0]));
    assert_shows(&encoded(clear, ImageFormat::Png), &RgbImage::from_pixel(8, 8, Rgb([255; 3])), 0);
}

#[test]
fn the_orientation_tag_is_applied() {
    let turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let on_its_side = image::imageops::rotate270(&painting());
    assert_shows(
        &png_with(&on_its_side, |png| png.set_exif_metadata(turn_clockwise.into()).unwrap()),
        &painting(),
        0,
    );
}

#[test]
fn a_colour_profile_is_applied() {
    use moxcms::{ColorProfile, Layout};
    let wide = ColorProfile::new_pro_photo_rgb();
    let to_wide = ColorProfile::new_srgb()
        .create_transform_8bit(Layout::Rgb, &wide, Layout::Rgb, Default::default())
        .unwrap();
    let mut stored = painting();
    to_wide.transform(&painting(), &mut stored).unwrap();
    assert_shows(
        &png_with(&stored, |png| png.set_icc_profile(wide.encode().unwrap()).unwrap()),
        &painting(),
        5,
    );
}

#[test]
fn a_large_scan_keeps_its_own_coordinates() {
    let scan = image::GrayImage::from_fn(5000, 4000, |x, y| {
        [if x >= 4000 && y >= 3000 { 255 } else { 0 }].into()
    });
    let picture = open(&encoded(scan, ImageFormat::Tiff)).unwrap();
    assert_eq!((picture.width(), picture.height()), (5000, 4000));
    let corner = picture.excerpt(&Rect::new(3900.0, 2900.0, 200.0, 200.0), 0.5);
    assert_eq!(
        (corner.dimensions(), corner[(47, 52)], corner[(52, 52)]),
        ((100, 100), Rgb([0; 3]), Rgb([255; 3]))
    );
}

#[test]
fn an_unreadable_file_is_refused_with_its_reason() {
    let noise =
        RgbImage::from_fn(200, 200, |x, y| Rgb([(x * y) as u8, (x * x) as u8, (y * 7) as u8]));
    let (whole_jpeg, whole_png) = (jpeg(&noise), encoded(noise, ImageFormat::Png));
    let mut huge = encoded(painting(), ImageFormat::Bmp);
    huge[18..26].copy_from_slice(&[30_000_u32.to_le_bytes(); 2].concat());
    for (bytes, reason) in [
        (&b""[..], "empty"),
        (b"<html>404</html>", "not a JPEG"),
        (&whole_jpeg[..whole_jpeg.len() / 2], "cut off"),
        (&whole_png[..whole_png.len() / 2], "cannot be decoded"),
        (&huge, "30000 x 30000 pixels is over the limit"),
    ] {
        let error = open(bytes).err().map(|error| error.to_string());
        assert!(
            error.as_ref().is_some_and(|error| error.contains(reason)),
            "{error:?} for {reason}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The painting's colours spell out its coordinates.
    #[test]
    fn each_pixel_of_a_view_shows_the_point_that_its_map_says(x in -20.0..70.0_f32, y in -20.0..40.0_f32, side in 8.0..150.0_f32, angle in -3.0..3.0_f32) {
        let picture = Picture::from(painting());
        let upright = View::framing(&Rect::new(x, y, side, side), Grid { rows: 3, columns: 4 }, picture.bounds());
        let view = View { from_picture: Affine::rotation(angle).then(upright.from_picture), ..upright };
        for (column, row, &pixel) in view.render(&picture).enumerate_pixels() {
            let point = view.from_picture.inverse().apply(Point::new(column as f32 + 0.5, row as f32 + 0.5));
            if picture.bounds().scaled(0.85).contains(point) {
                let off = (f32::from(pixel[0]) - 59.5 - point.x).abs().max((f32::from(pixel[1]) / 2.0 - 24.5 - point.y).abs());
                prop_assert!(off < 1.3, "{off} pixels off at {point:?}");
            } else if !picture.bounds().scaled(1.01).contains(point) {
                prop_assert_eq!(pixel, BEYOND);
            }
        }
    }
}
