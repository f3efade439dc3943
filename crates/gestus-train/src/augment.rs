//! The variations that both stages share.

use gestus_pose::{Affine, Point, Rect};
use gestus_vision::{Picture, view::View};
use image::RgbImage;
use rand::RngExt;
use serde::Serialize;

use crate::{random::Random, recipe::Augment};

/// All that decides the pixels of a varied example.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shot {
    pub view: View,
    pub colour: Colour,
}

/// Factors that leave a picture as it is at 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Colour {
    brightness: f32,
    contrast: f32,
    saturation: f32,
}

impl Shot {
    /// The view, perhaps mirrored, in random colours.
    pub fn new(mut view: View, augment: &Augment, random: &mut Random) -> Self {
        if random.random_bool(augment.flip) {
            let mirror = Affine::scale(-1.0, 1.0).then(Affine::shift(view.grid.frame().width, 0.0));
            view.from_picture = view.from_picture.then(mirror);
        }
        let [brightness, contrast, saturation] =
            [(); 3].map(|()| 1.0 + spread(augment.colour, random));
        let saturation = if random.random_bool(augment.grey) { 0.0 } else { saturation };
        Self { view, colour: Colour { brightness, contrast, saturation } }
    }

    /// The colours change before the view is taken, so what lies beyond the picture stays as
    /// inference has it.
    pub fn render(&self, picture: &Picture) -> RgbImage {
        let Colour { brightness, contrast, saturation } = self.colour;
        self.view.render_with(picture, |part| {
            for pixel in part.pixels_mut() {
                let [red, green, blue] = pixel.0.map(f32::from);
                let grey = 0.299 * red + 0.587 * green + 0.114 * blue;
                pixel.0 = [red, green, blue].map(|value| {
                    let value = (grey + (value - grey) * saturation) * brightness;
                    (112.0 + (value - 112.0) * contrast + 0.5) as u8
                });
            }
        })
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
