//! From an image file to upright sRGB pixels, of which only as many are kept as are looked at.

mod colour;
mod decode;
mod error;
mod level;
pub mod original;

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

pub use error::PictureError;
use gestus_pose::{Affine, Rect};
use image::RgbImage;
use level::{Level, Window};
use original::Original;

/// The whole picture is kept at a power of two of its size that has at most so many pixels.
const OVERVIEW_PIXELS: u64 = 16_000_000;

/// So many pixels around a detail are decoded with it, since the next one is often near.
const DETAIL_PIXELS: u64 = 32_000_000;

/// The pixels of an image, upright and in sRGB.
///
/// Its coordinates are those of the full-size image. A large image is kept at a reduced size, and
/// its details are read from the original when they are asked for.
#[derive(Clone, Debug)]
pub struct Picture {
    overview: Level,
    large: Option<Arc<Large>>,
    width: u32,
    height: u32,
}

#[derive(Debug)]
struct Large {
    original: Original,
    latest: Mutex<Option<Arc<Level>>>,
}

impl Large {
    /// A level that has the region at this reduction or a finer one.
    fn detail(&self, region: &Rect, reduction: u32) -> Option<Arc<Level>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|level| level.reduction > reduction || !level.shows(region));
        if latest.is_none() {
            let header = self.original.header();
            let pixels = DETAIL_PIXELS * u64::from(reduction).pow(2);
            let window = Window::around(&header.stored(region), pixels, reduction, header.size);
            *latest = self.original.level(window, reduction).ok().map(Arc::new);
        }
        latest.clone()
    }
}

impl From<RgbImage> for Picture {
    fn from(pixels: RgbImage) -> Self {
        let (width, height) = pixels.dimensions();
        let overview = Level { pixels, covers: Rect::of_size(width, height), reduction: 1 };
        Self { overview, large: None, width, height }
    }
}

impl Picture {
    /// Decodes a file, whose format is told by its content and not by its name. The path may lead
    /// into a zip archive or to a page; see [`original`].
    pub fn open(path: &Path) -> Result<Self, PictureError> {
        Self::decode(Original::open(path)?)
    }

    pub fn decode(original: Original) -> Result<Self, PictureError> {
        let (whole, (width, height)) = (Window::whole(original.header().size), original.size());
        let mut reduction = 1;
        while whole.reduced(reduction).pixels() > OVERVIEW_PIXELS {
            reduction *= 2;
        }
        let overview = original.level(whole, reduction)?;
        let large = (reduction > 1).then(|| Arc::new(Large { original, latest: Mutex::default() }));
        Ok(Self { overview, large, width, height })
    }

    /// Whether a file starts like a picture that can be decoded.
    pub fn is_recognised(path: &Path) -> bool {
        original::is_recognised(path)
    }

    /// The upright width and height of a file, from its header.
    pub fn size_of(path: &Path) -> Result<(u32, u32), PictureError> {
        Ok(Original::open(path)?.size())
    }

    /// The picture in the coordinates of a larger image that it is a copy of.
    pub fn standing_for(self, (width, height): (u32, u32)) -> Self {
        Self { width, height, ..self }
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
        let side = |length: f32| (length * scale).round().max(1.0) as u32;
        let size = (side(region.width), side(region.height));
        let file = self.overview.covers;
        let (across, down) = (file.width / self.width as f32, file.height / self.height as f32);
        let region = Affine::scale(across, down).apply_to_rect(region);
        let reduction = 1 << ((across / scale) as u32).max(1).ilog2();
        let large = self.large.as_ref().filter(|_| reduction < self.overview.reduction);
        // The overview has been decoded, so it stands in if the original has since become unreadable.
        let detail = large.and_then(|large| large.detail(&region.intersection(&file)?, reduction));
        detail.as_deref().unwrap_or(&self.overview).resample(&region, size)
    }

    /// A region of the picture, reduced if need be so that no side is longer than `side`.
    pub fn thumbnail(&self, region: &Rect, side: u32) -> RgbImage {
        self.excerpt(region, (side as f32 / region.width.max(region.height)).min(1.0))
    }

    /// The whole picture squeezed to a square of this side.
    pub fn squeezed(&self, side: u32) -> RgbImage {
        self.overview.resample(&self.overview.covers, (side, side))
    }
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
