//! From the samples that a file stores to sRGB.

use image::RgbImage;
use moxcms::{ColorProfile, DataColorSpace, Layout};

use super::PictureError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Grey,
    Rgb,
    /// 0 is no ink.
    Cmyk,
    YCbCr,
    /// CIE L*a*b* under D50, with 128 added to a* and b*.
    Lab,
}

impl Model {
    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb | Self::YCbCr | Self::Lab => 3,
            Self::Cmyk => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    None,
    Straight,
    Premultiplied,
}

/// What a pixel's bytes mean: the model's channels, and then alpha if there is one.
#[derive(Clone, Debug)]
pub struct Colour {
    pub model: Model,
    pub alpha: Alpha,
    pub profile: Option<Vec<u8>>,
}

impl Colour {
    pub fn channels(&self) -> usize {
        self.model.channels() + usize::from(self.alpha != Alpha::None)
    }

    /// With white paper behind whatever is transparent.
    pub fn to_srgb(&self, samples: Vec<u8>, size: (u32, u32)) -> Result<RgbImage, PictureError> {
        let inks = self.model.channels();
        let rgb = if self.alpha == Alpha::None {
            self.opaque(samples)
        } else {
            let pixels = || samples.chunks_exact(inks + 1);
            let mut rgb = self.opaque(pixels().flat_map(|pixel| &pixel[..inks]).copied().collect());
            for (colour, pixel) in rgb.chunks_exact_mut(3).zip(pixels()) {
                let alpha = u32::from(pixel[inks]);
                let weight = if self.alpha == Alpha::Straight { alpha } else { 255 };
                for value in colour {
                    *value =
                        ((u32::from(*value) * weight + 127) / 255 + 255 - alpha).min(255) as u8;
                }
            }
            rgb
        };
        let image = RgbImage::from_raw(size.0, size.1, rgb).filter(|image| !image.is_empty());
        image.ok_or(PictureError::decode("it has too few pixels"))
    }

    fn opaque(&self, samples: Vec<u8>) -> Vec<u8> {
        let each = |convert: fn([u8; 3]) -> [u8; 3]| {
            samples.as_chunks().0.iter().flat_map(|&pixel| convert(pixel)).collect()
        };
        let (space, layout, samples) = match self.model {
            Model::Lab => return each(lab_to_srgb),
            Model::YCbCr => (DataColorSpace::Rgb, Layout::Rgb, each(ycbcr_to_rgb)),
            Model::Rgb => (DataColorSpace::Rgb, Layout::Rgb, samples),
            Model::Grey => (DataColorSpace::Gray, Layout::Gray, samples),
            Model::Cmyk => (DataColorSpace::Cmyk, Layout::Rgba, samples),
        };
        self.by_profile(&samples, space, layout).unwrap_or_else(|| match self.model {
            Model::Grey => samples.iter().flat_map(|&grey| [grey; 3]).collect(),
            Model::Cmyk => samples.as_chunks().0.iter().flat_map(cmyk_to_rgb).collect(),
            _ => samples,
        })
    }

    /// `None` if there is no profile, or it is damaged or for other samples.
    fn by_profile(&self, samples: &[u8], space: DataColorSpace, layout: Layout) -> Option<Vec<u8>> {
        let profile = ColorProfile::new_from_slice(self.profile.as_ref()?).ok();
        let transform = profile
            .filter(|profile| profile.color_space == space)?
            .create_transform_8bit(
                layout,
                &ColorProfile::new_srgb(),
                Layout::Rgb,
                Default::default(),
            )
            .ok()?;
        let mut rgb = vec![0; samples.len() / layout.channels() * 3];
        transform.transform(samples, &mut rgb).ok().map(|()| rgb)
    }
}

fn cmyk_to_rgb(&[cyan, magenta, yellow, black]: &[u8; 4]) -> [u8; 3] {
    let light = |ink: u8| u32::from(255 - ink);
    [cyan, magenta, yellow].map(|ink| ((light(ink) * light(black) + 127) / 255) as u8)
}

fn ycbcr_to_rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|chroma| (luma + chroma + 0.5) as u8)
}

fn lab_to_srgb(pixel: [u8; 3]) -> [u8; 3] {
    const WHITE: [f32; 3] = [0.96422, 1.0, 0.82521];
    const FROM_XYZ: [[f32; 3]; 3] =
        [[3.13386, -1.61687, -0.49061], [-0.97877, 1.91614, 0.03345], [0.07195, -0.22899, 1.40524]];
    let [lightness, a, b] = pixel.map(f32::from);
    let y = (lightness / 2.55 + 16.0) / 116.0;
    let roots = [y + (a - 128.0) / 500.0, y, y - (b - 128.0) / 200.0];
    let xyz = roots.map(|t| if t > 6.0 / 29.0 { t.powi(3) } else { (116.0 * t - 16.0) / 903.3 });
    FROM_XYZ.map(|row| {
        let light: f32 = (0..3).map(|at| row[at] * xyz[at] * WHITE[at]).sum();
        let value =
            if light > 0.003_130_8 { 1.055 * light.powf(1.0 / 2.4) - 0.055 } else { 12.92 * light };
        (255.0 * value + 0.5) as u8
    })
}
