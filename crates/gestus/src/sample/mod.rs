//! A few pictures that Gestus draws itself, so that it can be tried without any.
//!
//! Each pose returns in several scenes, sometimes mirrored, so that a search has something to find.

mod figure;
mod poses;

use std::path::Path;

use gestus_pose::{Affine, Point};
use gestus_vision::{Error, files, jpeg, overlay::Canvas};
use image::{Rgb, RgbImage};

use poses::{KNEELING, POINTING, Posture, RECLINING, REJOICING, SITTING, STANDING, WALKING};

const WIDTH: u32 = 800;
const HEIGHT: u32 = 640;

/// Which way a figure faces. The postures are written facing right.
const RIGHT: f32 = 1.0;
const LEFT: f32 = -1.0;

/// A figure's posture, its place across the picture from 0 to 1, and the way it faces.
type Actor = (&'static Posture, f32, f32);

const SCENES: [(&str, &[Actor]); 12] = [
    ("announcement", &[(&KNEELING, 0.28, RIGHT), (&STANDING, 0.72, LEFT)]),
    ("the-way-shown", &[(&POINTING, 0.25, RIGHT), (&WALKING, 0.76, RIGHT)]),
    ("rest", &[(&RECLINING, 0.5, RIGHT)]),
    ("prayer", &[(&KNEELING, 0.5, LEFT)]),
    ("good-news", &[(&REJOICING, 0.3, RIGHT), (&SITTING, 0.74, LEFT)]),
    ("the-accuser", &[(&STANDING, 0.22, RIGHT), (&POINTING, 0.76, LEFT)]),
    ("noon", &[(&RECLINING, 0.5, LEFT)]),
    ("petition", &[(&SITTING, 0.24, RIGHT), (&KNEELING, 0.72, LEFT)]),
    ("homecoming", &[(&WALKING, 0.27, RIGHT), (&REJOICING, 0.73, LEFT)]),
    ("the-lesson", &[(&SITTING, 0.2, RIGHT), (&POINTING, 0.8, LEFT)]),
    ("parting", &[(&WALKING, 0.25, LEFT), (&STANDING, 0.7, LEFT)]),
    ("empty-landscape", &[]),
];

/// The colours of the sky's top, the horizon, the hills and the ground.
const LANDSCAPES: [[[u8; 3]; 4]; 3] = [
    [[118, 152, 184], [226, 218, 196], [126, 142, 128], [150, 132, 92]],
    [[150, 150, 176], [240, 208, 164], [140, 124, 120], [122, 124, 82]],
    [[140, 176, 190], [222, 228, 214], [110, 138, 116], [172, 150, 112]],
];

/// Writes the sample into a folder. Pictures that are there already stay.
pub fn write(folder: &Path) -> Result<(), Error> {
    for (number, (name, actors)) in SCENES.into_iter().enumerate() {
        let path = folder.join(format!("{name}.jpg"));
        if !path.exists() {
            files::write(&path, &jpeg(&scene(number, actors)))?;
        }
    }
    Ok(())
}

fn mix(from: [u8; 3], to: [u8; 3], share: f32) -> Rgb<u8> {
    Rgb(std::array::from_fn(|i| {
        (f32::from(from[i]) * (1.0 - share) + f32::from(to[i]) * share) as u8
    }))
}

fn landscape(number: usize) -> RgbImage {
    let [sky, horizon, hills, ground] = LANDSCAPES[number % LANDSCAPES.len()];
    RgbImage::from_fn(WIDTH, HEIGHT, |x, y| {
        let (across, down) = (x as f32 / WIDTH as f32 + number as f32, y as f32 / HEIGHT as f32);
        let ridge = 0.47 + 0.04 * (5.0 * across).sin() + 0.015 * (13.0 * across).sin();
        let edge = |level: f32| ((down - level) * HEIGHT as f32 / 2.0).clamp(0.0, 1.0);
        let far = mix(
            mix(sky, horizon, (2.0 * down).min(1.0)).0,
            mix(hills, horizon, (down - 0.35).max(0.0)).0,
            edge(ridge),
        );
        mix(
            far.0,
            mix(ground, [60, 48, 32], (down - 0.6).max(0.0)).0,
            edge(0.62 + 0.012 * (3.0 * across).cos()),
        )
    })
}

fn scene(number: usize, actors: &[Actor]) -> RgbImage {
    let mut canvas = Canvas::new(&landscape(number));
    for (index, &(posture, across, facing)) in actors.iter().enumerate() {
        let variant = 2 * number + index;
        let unit = 5.0 + 0.15 * (variant % 4) as f32 + if actors.len() == 1 { 1.0 } else { 0.0 };
        let ground = Point::new(across * WIDTH as f32, 0.92 * HEIGHT as f32);
        let to_picture =
            Affine::scale(facing * unit, -unit).then(Affine::shift(ground.x, ground.y));
        figure::paint(&mut canvas, &posture.varied(variant), &to_picture, variant);
    }
    canvas.into_image()
}
