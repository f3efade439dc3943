//! The variations that both stages share. Each view carries its matrix, so labels follow it.

mod colour;
#[cfg(test)]
mod tests;

use colour::Colour;
use gestus_pose::{Affine, Point, Rect};
use gestus_vision::{
    Picture,
    view::{Framing, View},
};
use image::{Rgb, RgbImage, imageops};
use rand::RngExt;
use rand_distr::Exp1;
use serde::Serialize;

use crate::{random::Random, recipe::Augment};

/// A strong view moves by up to this share of its size.
const STRONG_SHIFT: f32 = 0.1;

/// A strong view turns or slants by up to this many degrees.
const STRONG_ANGLE: f32 = 30.0;

/// An erased patch has up to this share of the view's width and height.
const ERASED_SIDE: f32 = 0.2;

/// All that decides the pixels of a varied example.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shot {
    pub view: View,
    colours: Vec<Colour>,
    /// In pixels of the view, with the colour that covers each.
    erased: Vec<(Rect, [u8; 3])>,
}

/// A shift, a turn and a slant of a view, each by a random amount.
fn warps(frame: Rect, random: &mut Random) -> [Affine; 3] {
    let angle = spread(STRONG_ANGLE.to_radians(), random);
    let across = f32::from(random.random_bool(0.5));
    let [x, y] = [frame.width, frame.height].map(|side| side * spread(STRONG_SHIFT, random));
    [
        Affine::shift(x, y),
        Affine::rotation(angle),
        Affine::shear(across * angle.tan(), (1.0 - across) * angle.tan()),
    ]
}

impl Shot {
    /// The view as it is: what a teacher sees.
    pub fn weak(view: View) -> Self {
        Self { view, colours: Vec::new(), erased: Vec::new() }
    }

    /// The view, perhaps mirrored, in the recipe's random colours: for labelled examples.
    pub fn varied(view: View, augment: &Augment, random: &mut Random) -> Self {
        let view = if random.random_bool(augment.flip) { view.mirrored() } else { view };
        let [brightness, contrast, saturation] =
            [(); 3].map(|()| 1.0 + spread(augment.colour, random));
        let saturation = if random.random_bool(augment.grey) { 0.0 } else { saturation };
        let colours = vec![
            Colour::Saturation(saturation),
            Colour::Brightness(brightness),
            Colour::Contrast(contrast),
        ];
        Self { colours, ..Self::weak(view) }
    }

    /// The view, perhaps mirrored, with one colour operation and one warp: what a student sees of
    /// an unlabelled example.
    pub fn strong(view: View, random: &mut Random) -> Self {
        let view = if random.random_bool(0.5) { view.mirrored() } else { view };
        let warp = warps(view.frame(), random)[random.random_range(0..3)];
        let colour = Colour::all(random)[random.random_range(0..8)];
        Self { colours: vec![colour], ..Self::weak(view.warped(warp)) }
    }

    /// The shot with one to three patches painted over.
    pub fn with_erasing(mut self, random: &mut Random) -> Self {
        let Rect { width, height, .. } = self.view.frame();
        for _ in 0..random.random_range(1..=3) {
            let [(x, width), (y, height)] = [width, height].map(|side| {
                let length = side * random.random_range(ERASED_SIDE / 4.0..ERASED_SIDE);
                (random.random_range(0.0..side - length), length)
            });
            self.erased.push((Rect::new(x, y, width, height), random.random()));
        }
        self
    }

    /// The colours change before the view is taken, so what lies beyond the picture stays as
    /// inference has it.
    pub fn render(&self, picture: &Picture) -> RgbImage {
        let recolour = |part: &mut _| self.colours.iter().for_each(|colour| colour.apply(part));
        let mut pixels = self.view.render_with(picture, recolour);
        for &(Rect { x, y, width, height }, colour) in &self.erased {
            let paint = RgbImage::from_pixel(width as u32, height as u32, Rgb(colour));
            imageops::replace(&mut pixels, &paint, x as i64, y as i64);
        }
        pixels
    }
}

/// A number between `-limit` and `limit`.
pub fn spread(limit: f32, random: &mut Random) -> f32 {
    limit * random.random_range(-1.0..=1.0_f32)
}

/// The region moved, scaled and, by a third as much, stretched.
pub fn jitter(region: &Rect, augment: &Augment, random: &mut Random) -> Rect {
    let zoom = spread(augment.zoom.ln_1p(), random).exp();
    let stretch = spread(augment.zoom.ln_1p() / 3.0, random).exp();
    let Point { x, y } = region.centre();
    let centre = Point::new(
        x + region.width * spread(augment.shift, random),
        y + region.height * spread(augment.shift, random),
    );
    Rect::around(centre, region.width * zoom * stretch, region.height * zoom / stretch)
}

/// The box as a detector might draw it: each edge is off by `error` of a side on average, mostly
/// by less and now and then by much more.
pub fn loosen(bbox: &Rect, error: f32, random: &mut Random) -> Rect {
    let [left, top, right, bottom] =
        [bbox.width, bbox.height, bbox.width, bbox.height].map(|side| {
            let share = (error * random.sample::<f32, _>(Exp1)).min(0.35);
            side * share.copysign(spread(1.0, random))
        });
    Rect::from_edges(bbox.x + left, bbox.y + top, bbox.right() + right, bbox.bottom() + bottom)
}

/// The network's views, perhaps with fewer patches or pixels.
pub fn framing(most: Framing, augment: &Augment, random: &mut Random) -> Framing {
    let share = 1.0 - if augment.coarse > 0.0 { spread(augment.coarse, random).abs() } else { 0.0 };
    match most {
        Framing::Patches(most) => Framing::Patches(((most as f32 * share) as usize).max(4)),
        Framing::Pixels { size, cell } => Framing::Pixels {
            size: size.map(|side| ((side as f32 * share.sqrt()) as usize).max(32)),
            cell,
        },
    }
}
