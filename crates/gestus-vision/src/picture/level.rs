//! Parts of an image at a fraction of their size.

use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};
use gestus_pose::{Affine, Rect};
use image::RgbImage;

/// Whole pixels of an image as its file stores it, before it is turned upright.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Window {
    pub fn whole((width, height): (u32, u32)) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    /// About so many pixels of an image, with the region in their middle. It starts on a multiple
    /// of JPEG's largest block, so that its pixels are those of any other window.
    pub fn around(region: &Rect, pixels: u64, reduction: u32, (width, height): (u32, u32)) -> Self {
        let (pixels, block, centre) = (pixels as f32, 32 * reduction, region.centre());
        let span = |centre: f32, least: f32, size: u32, other: u32| {
            let length = pixels.sqrt().max(pixels / other as f32).max(least);
            let start = (centre - length / 2.0).min(size as f32 - length).max(0.0);
            let first = (start as u32).saturating_sub(block) / block * block;
            let end = ((start + length) as u32).div_ceil(block).saturating_add(1);
            (first, end.saturating_mul(block).min(size) - first)
        };
        let (x, across) = span(centre.x, region.width, width, height);
        let (y, down) = span(centre.y, region.height, height, width);
        Self { x, y, width: across, height: down }
    }

    /// The same part of an image whose sides are divided by `factor`, rounded up.
    pub fn reduced(self, factor: u32) -> Self {
        let (x, y) = (self.x / factor, self.y / factor);
        let (right, bottom) = (self.right().div_ceil(factor), self.bottom().div_ceil(factor));
        Self { x, y, width: right - x, height: bottom - y }
    }

    pub fn right(self) -> u32 {
        self.x + self.width
    }

    pub fn bottom(self) -> u32 {
        self.y + self.height
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn rect(self) -> Rect {
        Rect::new(self.x as f32, self.y as f32, self.width as f32, self.height as f32)
    }
}

/// Upright pixels of a part of an image.
#[derive(Clone, Debug)]
pub struct Level {
    pub pixels: RgbImage,
    /// In upright pixels of the file.
    pub covers: Rect,
    /// What was asked for. A format that cannot be read in parts may have given fewer pixels.
    pub reduction: u32,
}

impl Level {
    pub fn shows(&self, region: &Rect) -> bool {
        let (covers, slack) = (&self.covers, 0.5);
        covers.x - slack <= region.x
            && covers.y - slack <= region.y
            && region.right() <= covers.right() + slack
            && region.bottom() <= covers.bottom() + slack
    }

    pub fn resample(&self, region: &Rect, (width, height): (u32, u32)) -> RgbImage {
        let Self { pixels, covers, .. } = self;
        let to_pixels = Affine::shift(-covers.x, -covers.y).then(Affine::scale(
            pixels.width() as f32 / covers.width,
            pixels.height() as f32 / covers.height,
        ));
        let region = to_pixels.apply_to_rect(region);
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
}
