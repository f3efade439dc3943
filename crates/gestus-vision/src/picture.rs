//! Decoding an image file into upright sRGB pixels.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    panic,
    path::Path,
    sync::{Mutex, PoisonError},
};

use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};
use gestus_pose::{Affine, Rect};
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage,
    metadata::Orientation,
};
use moxcms::{ColorProfile, DataColorSpace, Layout};
use zune_jpeg::zune_core::{bytestream::ZCursor, options::DecoderOptions};

/// A larger image is refused.
const MAX_PIXELS: u64 = 300_000_000;

/// A larger image is decoded while no other large one is, and kept at this size.
const KEPT_PIXELS: u64 = 16_000_000;

static LARGE_DECODE: Mutex<()> = Mutex::new(());

/// Why a file gives no picture.
#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("{0}")]
    Read(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("not a JPEG, PNG, WebP, GIF, BMP or TIFF image")]
    UnknownFormat,
    #[error("{0} x {1} pixels is over the limit of {limit} million; save a smaller copy", limit = MAX_PIXELS / 1_000_000)]
    TooLarge(u32, u32),
    #[error("the file is cut off; copy or download it again")]
    CutOff,
    #[error("the image cannot be decoded: {0}")]
    Decode(String),
}

impl From<ImageError> for PictureError {
    fn from(error: ImageError) -> Self {
        Self::Decode(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// The pixels of an image, upright and in sRGB.
///
/// Its coordinates are those of the full-size image, also where fewer pixels are kept.
#[derive(Clone, Debug)]
pub struct Picture {
    pixels: RgbImage,
    width: u32,
    height: u32,
}

impl From<RgbImage> for Picture {
    fn from(pixels: RgbImage) -> Self {
        Self { width: pixels.width(), height: pixels.height(), pixels }
    }
}

impl Picture {
    /// Decodes a file, whose format is told by its content and not by its name.
    pub fn open(path: &Path) -> Result<Self, PictureError> {
        fail_alone(|| Self::decode(path))
    }

    /// Whether a file starts like a picture that can be decoded.
    pub fn is_recognised(path: &Path) -> bool {
        reader(path).is_ok()
    }

    /// The upright width and height of a file, from its header.
    pub fn size_of(path: &Path) -> Result<(u32, u32), PictureError> {
        fail_alone(|| {
            let mut decoder = decoder(reader(path)?)?;
            Ok(upright(decoder.dimensions(), decoder.orientation()?))
        })
    }

    fn decode(path: &Path) -> Result<Self, PictureError> {
        let reader = reader(path)?;
        let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
        let mut decoder = decoder(reader)?;
        let (width, height) = decoder.dimensions();
        let count = u64::from(width) * u64::from(height);
        let large = count > KEPT_PIXELS;
        let _turn = large.then(|| LARGE_DECODE.lock().unwrap_or_else(PoisonError::into_inner));
        if is_jpeg && is_cut_off(&fs::read(path)?) {
            return Err(PictureError::CutOff);
        }
        let orientation = decoder.orientation()?;
        let profile = decoder.icc_profile().ok().flatten();
        let mut pixels = on_white(DynamicImage::from_decoder(decoder)?);
        if large {
            let scale = (KEPT_PIXELS as f32 / count as f32).sqrt();
            pixels = resample(&pixels, &Rect::of_size(width, height), scale);
        }
        let mut image = DynamicImage::from(
            profile.and_then(|profile| to_srgb(&pixels, &profile)).unwrap_or(pixels),
        );
        image.apply_orientation(orientation);
        let (width, height) = upright((width, height), orientation);
        Ok(Self { pixels: image.into_rgb8(), width, height })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size(self.width, self.height)
    }

    /// A region of the picture with its sides multiplied by `scale`.
    pub fn excerpt(&self, region: &Rect, scale: f32) -> RgbImage {
        let kept = self.pixels.width() as f32 / self.width as f32;
        let to_kept = Affine::scale(kept, self.pixels.height() as f32 / self.height as f32);
        resample(&self.pixels, &to_kept.apply_to_rect(region), scale / kept)
    }

    /// A region of the picture, reduced if need be so that no side is longer than `side`.
    pub fn thumbnail(&self, region: &Rect, side: u32) -> RgbImage {
        self.excerpt(region, (side as f32 / region.width.max(region.height)).min(1.0))
    }
}

/// Turns a decoder's panic into this file's error.
fn fail_alone<T>(
    decode: impl FnOnce() -> Result<T, PictureError> + panic::UnwindSafe,
) -> Result<T, PictureError> {
    panic::catch_unwind(decode)
        .unwrap_or_else(|_| Err(PictureError::Decode("the decoder crashed".into())))
}

fn reader(path: &Path) -> Result<ImageReader<BufReader<File>>, PictureError> {
    let metadata = path.metadata()?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(PictureError::UnknownFormat);
    }
    if metadata.len() == 0 {
        return Err(PictureError::Empty);
    }
    let mut file = BufReader::new(File::open(path)?);
    // `image` decodes BigTIFF, but does not know its signature.
    let is_big_tiff = matches!(file.fill_buf()?, [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..]);
    let reader = match is_big_tiff {
        true => ImageReader::with_format(file, ImageFormat::Tiff),
        false => ImageReader::new(file).with_guessed_format()?,
    };
    reader.format().filter(ImageFormat::reading_enabled).ok_or(PictureError::UnknownFormat)?;
    Ok(reader)
}

fn decoder(mut reader: ImageReader<BufReader<File>>) -> Result<impl ImageDecoder, PictureError> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(16 * MAX_PIXELS);
    reader.limits(limits);
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    match u64::from(width) * u64::from(height) {
        0 => Err(PictureError::Decode("it has no pixels".into())),
        1..=MAX_PIXELS => Ok(decoder),
        _ => Err(PictureError::TooLarge(width, height)),
    }
}

/// The lenient decoder paints the missing part of a JPEG grey, so one without its closing marker
/// is put to the strict decoder first.
fn is_cut_off(jpeg: &[u8]) -> bool {
    let strict = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let decode = || zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(jpeg), strict).decode();
    !jpeg.ends_with(&[0xff, 0xd9]) && decode().is_err_and(|error| error.is_recoverable_eof())
}

fn upright((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (height, width),
        _ => (width, height),
    }
}

/// Eight-bit RGB, with white paper behind whatever is transparent.
fn on_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(u32::from);
        Rgb([red, green, blue]
            .map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}

/// `None` if the profile is damaged or not for RGB; the pixels then count as sRGB.
fn to_srgb(pixels: &RgbImage, profile: &[u8]) -> Option<RgbImage> {
    let profile = ColorProfile::new_from_slice(profile)
        .ok()
        .filter(|p| p.color_space == DataColorSpace::Rgb)?;
    let transform = profile
        .create_transform_8bit(
            Layout::Rgb,
            &ColorProfile::new_srgb(),
            Layout::Rgb,
            Default::default(),
        )
        .ok()?;
    let mut converted = RgbImage::new(pixels.width(), pixels.height());
    transform.transform(pixels, &mut converted).ok()?;
    Some(converted)
}

fn resample(pixels: &RgbImage, region: &Rect, scale: f32) -> RgbImage {
    let side = |length: f32| (length * scale).round().max(1.0) as u32;
    let (width, height) = (side(region.width), side(region.height));
    // Rounding may have pushed the region a little over the edge, which the resizer refuses.
    let inside = |start: f32, length: f32, size: u32| {
        const SLIVER: f64 = 1.0 / 1024.0;
        let start = f64::from(start).clamp(0.0, f64::from(size) - SLIVER);
        (start, f64::from(length).max(SLIVER).min(f64::from(size) - start))
    };
    let (left, across) = inside(region.x, region.width, pixels.width());
    let (top, down) = inside(region.y, region.height, pixels.height());
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
        .crop(left, top, across, down);
    let source = ImageRef::new(pixels.width(), pixels.height(), pixels, PixelType::U8x3)
        .expect("an RGB image has three bytes a pixel");
    let mut resampled = RgbImage::new(width, height);
    let mut target = Image::from_slice_u8(width, height, &mut resampled, PixelType::U8x3)
        .expect("an RGB image has three bytes a pixel");
    Resizer::new()
        .resize(&source, &mut target, &options)
        .expect("the region lies inside the image");
    resampled
}

/// The pixels as a JPEG file.
///
/// # Panics
/// If a side is longer than JPEG's 65,535 pixels.
pub fn jpeg(pixels: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, 88)
        .encode_image(pixels)
        .expect("the image fits a JPEG file");
    bytes
}
