//! JPEG, which decodes at down to an eighth of its size, and in parts.

use std::borrow::Cow;

use image::metadata::Orientation;
use libjpeg_turbo_rs::{
    DecodeLimits, DecodeWarning, Decoder, JpegError, PixelFormat, ScalingFactor,
};

use super::{Header, MAX_WHOLE, Samples};
use crate::picture::{
    PictureError,
    colour::{Alpha, Colour, Model},
    level::Window,
};

/// The most pixels of a file with one scan. With several, all its coefficients are held at once.
const MAX_PIXELS: u64 = 2_000_000_000;

const MAX_REDUCTION: u32 = 8;

impl From<JpegError> for PictureError {
    fn from(cause: JpegError) -> Self {
        match cause {
            JpegError::UnexpectedEof => Self::CutOff,
            other => Self::decode(other),
        }
    }
}

fn decoder(bytes: &[u8]) -> Result<Decoder<'_>, PictureError> {
    let limits = DecodeLimits {
        max_width: usize::MAX,
        max_height: usize::MAX,
        max_pixels: u64::MAX,
        max_scans: 100,
        max_memory: None,
    };
    Ok(Decoder::new_with_limits(bytes, limits)?)
}

/// With the closing marker, which some programs leave out.
fn closed(bytes: &[u8]) -> Cow<'_, [u8]> {
    const END: &[u8] = &[0xff, 0xd9];
    if bytes.ends_with(END) { bytes.into() } else { [bytes, END].concat().into() }
}

/// The decoder paints grey what is missing, which may be a picture's last hundredth.
fn is_harmless(warning: &DecodeWarning) -> bool {
    match *warning {
        DecodeWarning::TruncatedData { decoded_mcus, total_mcus } => {
            100 * decoded_mcus >= 99 * total_mcus
        }
        _ => matches!(warning, DecodeWarning::ExtraneousData { .. }),
    }
}

pub fn header(bytes: &[u8]) -> Result<Header, PictureError> {
    let bytes = closed(bytes);
    let decoder = decoder(&bytes)?;
    let frame = decoder.header();
    let is_plain = !decoder.has_multiple_scans() && frame.precision == 8 && !frame.is_lossless;
    let orientation = decoder.exif_orientation().and_then(Orientation::from_exif);
    let size = (frame.width.into(), frame.height.into());
    Header::new(size, orientation, if is_plain { MAX_PIXELS } else { MAX_WHOLE })
}

pub fn read(bytes: &[u8], window: Window, reduction: u32) -> Result<Samples, PictureError> {
    let bytes = closed(bytes);
    let mut decoder = decoder(&bytes)?;
    let frame = decoder.header();
    let scales = frame.precision == 8 && !frame.is_lossless;
    let (model, format) = match frame.components.len() {
        1 => (Model::Grey, PixelFormat::Grayscale),
        4 => (Model::Cmyk, PixelFormat::Cmyk),
        _ => (Model::Rgb, PixelFormat::Rgb),
    };
    let by_decoder = if scales { reduction.min(MAX_REDUCTION) } else { 1 };
    decoder.set_output_format(format);
    decoder.set_scale(ScalingFactor::try_new(1, by_decoder)?);
    let mut wanted = window.reduced(by_decoder);
    let Window { x, y, width, height } = wanted;
    if scales
        && (width as usize, height as usize) != (decoder.output_width(), decoder.output_height())
    {
        decoder.set_crop_region(x as usize, y as usize, width as usize, height as usize);
        wanted = Window::whole((width, height));
    }
    let mut image = decoder.decode_image().or_else(|strict| {
        decoder.set_lenient(true);
        decoder
            .decode_image()
            .ok()
            .filter(|image| image.warnings.iter().all(is_harmless))
            .ok_or(strict)
    })?;
    if model == Model::Cmyk {
        // Every program follows Photoshop, which writes 255 for no ink.
        image.data.iter_mut().for_each(|ink| *ink = !*ink);
    }
    let colour = Colour { model, alpha: Alpha::None, profile: image.icc_profile };
    let size = (image.width as u32, image.height as u32);
    Ok(Samples { data: image.data, size, colour }.cut(wanted, reduction / by_decoder))
}
