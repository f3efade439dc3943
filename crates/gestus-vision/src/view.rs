//! What a network sees: a part of a picture, resampled onto a grid of patches.

use gestus_pose::{Affine, Point, Rect};
use image::{Rgb, RgbImage};
use serde::Serialize;

use crate::Picture;

/// The side of a patch, in pixels of the view.
pub const PATCH: usize = 14;

/// The colour beyond the picture's edge: the mean of the backbone's training pictures.
pub const BEYOND: Rgb<u8> = Rgb([124, 116, 104]);

/// How many patches a view has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    /// The grid of about `patches` patches whose width over height is nearest to `aspect`.
    pub fn fitting(aspect: f32, patches: usize) -> Self {
        let rows = (patches as f32 / aspect).sqrt().round().max(1.0);
        let columns = (patches as f32 / rows).round().max(1.0);
        Self { rows: rows as usize, columns: columns as usize }
    }

    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    /// The grid with each cell divided `factor` times along each side.
    pub fn finer(self, factor: usize) -> Self {
        Self { rows: self.rows * factor, columns: self.columns * factor }
    }

    /// The grid after so many layers with a stride of 2.
    pub fn halved(self, times: usize) -> Self {
        Self { rows: self.rows.div_ceil(1 << times), columns: self.columns.div_ceil(1 << times) }
    }

    /// The centre of each cell, row by row, for cells of `side` pixels.
    pub fn centres(self, side: f32) -> impl Iterator<Item = Point> {
        let centre = move |index: usize| (index as f32 + 0.5) * side;
        (0..self.cells())
            .map(move |cell| Point::new(centre(cell % self.columns), centre(cell / self.columns)))
    }

    /// The up to four cells around a point, for cells of `side` pixels, with bilinear weights.
    pub fn cells_around(self, point: Point, side: f32) -> impl Iterator<Item = (usize, f32)> {
        let near = move |place: f32, count: usize| {
            let place = place / side - 0.5;
            let lines = [place.floor(), place.floor() + 1.0].into_iter();
            lines
                .filter(move |line| (0.0..count as f32).contains(line))
                .map(move |line| (line as usize, 1.0 - (line - place).abs()))
        };
        near(point.y, self.rows).flat_map(move |(row, down)| {
            near(point.x, self.columns)
                .map(move |(column, across)| (row * self.columns + column, down * across))
        })
    }

    /// The whole view, in its own pixels, if the cells are patches.
    pub fn frame(self) -> Rect {
        Rect::of_size((self.columns * PATCH) as u32, (self.rows * PATCH) as u32)
    }
}

/// How large a network's views are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    /// About so many patches, in the shape of what is shown.
    Patches(usize),
    /// A whole picture's shorter side and its longest one, or a figure's width and height, in
    /// pixels. Each is rounded to cells of that side.
    Pixels { size: [usize; 2], cell: usize },
}

impl From<usize> for Framing {
    fn from(patches: usize) -> Self {
        Self::Patches(patches)
    }
}

/// A grid laid over a picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct View {
    pub grid: Grid,
    /// The side of the grid's cells: [`PATCH`], or 1 for a convolutional network.
    pub cell: usize,
    /// From pixels of the picture to pixels of the view.
    pub from_picture: Affine,
    /// The part of the picture that may be seen; all else is [`BEYOND`].
    pub bounds: Rect,
}

impl View {
    /// The view with `region` in its middle, as large as fits without stretching.
    pub fn framing(region: &Rect, grid: Grid, bounds: Rect) -> Self {
        Self { grid, cell: PATCH, from_picture: Affine::scale(1.0, 1.0), bounds }.on(region)
    }

    /// Like [`Self::framing`], about so many pixels wide and high.
    pub fn sized(region: &Rect, size: [f32; 2], cell: usize, bounds: Rect) -> Self {
        let [columns, rows] = size.map(|side| (side / cell as f32).round().max(1.0) as usize);
        Self { cell, ..Self::framing(region, Grid { rows, columns }, bounds) }.on(region)
    }

    /// The whole view, in its own pixels.
    pub fn frame(&self) -> Rect {
        Rect::of_size((self.grid.columns * self.cell) as u32, (self.grid.rows * self.cell) as u32)
    }

    fn on(self, region: &Rect) -> Self {
        let frame = self.frame();
        let scale = (frame.width / region.width).min(frame.height / region.height);
        let (from, to) = (region.centre(), frame.centre());
        let from_picture = Affine::shift(-from.x, -from.y)
            .then(Affine::scale(scale, scale))
            .then(Affine::shift(to.x, to.y));
        Self { from_picture, ..self }
    }

    /// The view with `map` applied about its centre.
    pub fn warped(self, map: Affine) -> Self {
        let Point { x, y } = self.frame().centre();
        let about_centre = Affine::shift(-x, -y).then(map).then(Affine::shift(x, y));
        Self { from_picture: self.from_picture.then(about_centre), ..self }
    }

    pub fn mirrored(self) -> Self {
        self.warped(Affine::scale(-1.0, 1.0))
    }

    /// The view's pixels.
    pub fn render(&self, picture: &Picture) -> RgbImage {
        self.render_with(picture, |_| {})
    }

    /// The view's pixels, with `recolour` applied to those that come from the picture.
    pub fn render_with(&self, picture: &Picture, recolour: impl FnOnce(&mut RgbImage)) -> RgbImage {
        let frame = self.frame();
        let mut pixels = RgbImage::from_pixel(frame.width as u32, frame.height as u32, BEYOND);
        let to_picture = self.from_picture.inverse();
        let seen = to_picture.apply_to_rect(&frame).intersection(&self.bounds);
        let Some(seen) = seen.and_then(|seen| seen.intersection(&picture.bounds())) else {
            return pixels;
        };
        // Shrinking needs a filter, so the part is brought to the view's scale before it is turned.
        let mut part = picture.excerpt(&seen, self.from_picture.determinant().abs().sqrt());
        recolour(&mut part);
        let extent = Rect::of_size(part.width(), part.height());
        let to_part = to_picture
            .then(Affine::shift(-seen.x, -seen.y))
            .then(Affine::scale(extent.width / seen.width, extent.height / seen.height));
        for (y, row) in pixels.chunks_exact_mut(3 * frame.width as usize).enumerate() {
            for (x, pixel) in (0_i32..).zip(row.as_chunks_mut().0) {
                let point = to_part.apply(Point::new(x as f32 + 0.5, y as f32 + 0.5));
                if extent.contains(point) {
                    *pixel = bilinear(&part, point);
                }
            }
        }
        pixels
    }
}

/// With weights in 256ths, and the three channels side by side in one integer.
fn bilinear(image: &RgbImage, point: Point) -> [u8; 3] {
    const LANE: usize = 21;
    let neighbours = |position: f32, size: u32| {
        let (position, last) = ((position * 256.0 - 127.5) as u32 as usize, size as usize - 1);
        ((position >> 8).min(last), ((position >> 8) + 1).min(last), position as u64 & 255)
    };
    let (left, right, across) = neighbours(point.x, image.width());
    let (top, bottom, down) = neighbours(point.y, image.height());
    let (pixels, width) = (image.as_chunks().0, image.width() as usize);
    let at = |x: usize, y: usize| {
        let [red, green, blue]: [u8; 3] = pixels[y * width + x];
        u64::from(red) | u64::from(green) << LANE | u64::from(blue) << (2 * LANE)
    };
    // Each blend is rounded to 13 bits, so that the next has room in its lane.
    let ones = 1 | 1 << LANE | 1 << (2 * LANE);
    let line = |y| {
        ((at(left, y) * (256 - across) + at(right, y) * across + 4 * ones) >> 3) & (0x1fff * ones)
    };
    let sum = line(top) * (256 - down) + line(bottom) * down + (ones << 12);
    [0, 1, 2].map(|channel| (sum >> (channel * LANE + 13)) as u8)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn blending_in_integers_is_near_to_floating_point(bytes: [u8; 12], x in 0.0..2.0_f32, y in 0.0..2.0_f32) {
            let found = bilinear(&RgbImage::from_raw(2, 2, bytes.into()).unwrap(), Point::new(x, y));
            let [across, down] = [x, y].map(|place| (place - 0.5).clamp(0.0, 1.0));
            for (channel, found) in found.into_iter().enumerate() {
                let [a, b, c, d] = [0, 3, 6, 9].map(|pixel| f32::from(bytes[pixel + channel]));
                let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
                prop_assert!((f32::from(found) - (upper + (lower - upper) * down)).abs() < 1.51);
            }
        }
    }
}
