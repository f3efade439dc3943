//! Changes of colour. They give what Pillow's operations of the same names give.

use image::RgbImage;
use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};

use crate::random::Random;

/// A factor leaves the picture as it is at 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Colour {
    Autocontrast,
    Equalise,
    /// Inverts the values from this one up.
    Solarise(u8),
    Saturation(f32),
    Contrast(f32),
    Brightness(f32),
    Sharpness(f32),
    /// Keeps this many bits.
    Posterise(u8),
}

fn grey([red, green, blue]: [u8; 3]) -> f32 {
    0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
}

/// Moves a value away from `plain` by the factor.
fn enhance(value: u8, plain: f32, factor: f32) -> u8 {
    (plain + (f32::from(value) - plain) * factor + 0.5) as u8
}

fn map_values(pixels: &mut RgbImage, map: impl Fn(u8) -> u8) {
    pixels.iter_mut().for_each(|value| *value = map(*value));
}

/// Sends each channel through the table that `table` makes of its histogram.
fn map_channels(pixels: &mut RgbImage, table: impl Fn(&[usize; 256]) -> Option<[u8; 256]>) {
    for channel in 0..3 {
        let mut counts = [0; 256];
        pixels.pixels().for_each(|pixel| counts[usize::from(pixel[channel])] += 1);
        if let Some(table) = table(&counts) {
            pixels
                .pixels_mut()
                .for_each(|pixel| pixel[channel] = table[usize::from(pixel[channel])]);
        }
    }
}

fn stretching(counts: &[usize; 256]) -> Option<[u8; 256]> {
    let low = counts.iter().position(|&count| count > 0)?;
    let range = counts.iter().rposition(|&count| count > 0)? - low;
    let stretch = |value: usize| (value.saturating_sub(low) * 255 / range).min(255) as u8;
    (range > 0).then(|| std::array::from_fn(stretch))
}

fn levelling(counts: &[usize; 256]) -> Option<[u8; 256]> {
    let step = (counts.iter().sum::<usize>() - counts.iter().rfind(|&&count| count > 0)?) / 255;
    let mut below = step / 2;
    let level = |count: usize| {
        below += count;
        ((below - count) / step).min(255) as u8
    };
    (step > 0).then(|| counts.map(level))
}

/// Moves each inner pixel away from a mean of its 3 x 3 neighbours in which it counts five times.
fn sharpen(pixels: &mut RgbImage, factor: f32) {
    let (source, (width, height)) = (pixels.clone(), pixels.dimensions());
    for (x, y) in (1..height.saturating_sub(1)).flat_map(|y| (1..width - 1).map(move |x| (x, y))) {
        for (channel, value) in pixels[(x, y)].0.iter_mut().enumerate() {
            let around =
                (0..9).map(|at| f32::from(source[(x + at % 3 - 1, y + at / 3 - 1)][channel]));
            *value =
                enhance(*value, (around.sum::<f32>() + 4.0 * f32::from(*value)) / 13.0, factor);
        }
    }
}

impl Colour {
    /// Each of the eight operations, at a random strength.
    pub fn all(random: &mut Random) -> [Self; 8] {
        let factor = random.random_range(1.2..1.8_f32).powi(*[-1, 1].choose(random).unwrap_or(&1));
        [
            Self::Autocontrast,
            Self::Equalise,
            Self::Solarise(random.random_range(96..224)),
            Self::Saturation(factor * factor),
            Self::Contrast(factor),
            Self::Brightness(factor),
            Self::Sharpness(factor * factor),
            Self::Posterise(random.random_range(3..6)),
        ]
    }

    pub fn apply(self, pixels: &mut RgbImage) {
        match self {
            Self::Autocontrast => map_channels(pixels, stretching),
            Self::Equalise => map_channels(pixels, levelling),
            Self::Solarise(from) => {
                map_values(pixels, |value| if value < from { value } else { !value });
            }
            Self::Saturation(factor) => pixels.pixels_mut().for_each(|pixel| {
                pixel.0 = pixel.0.map(|value| enhance(value, grey(pixel.0), factor));
            }),
            Self::Contrast(factor) => {
                let greys = pixels.pixels().map(|pixel| f64::from(grey(pixel.0)));
                let mean = (greys.sum::<f64>() / (pixels.len() / 3) as f64) as f32;
                map_values(pixels, |value| enhance(value, mean, factor));
            }
            Self::Brightness(factor) => map_values(pixels, |value| enhance(value, 0.0, factor)),
            Self::Sharpness(factor) => sharpen(pixels, factor),
            Self::Posterise(bits) => map_values(pixels, |value| value & !(u8::MAX >> bits)),
        }
    }
}
