//! PNG, WebP, GIF and BMP, which can only be decoded whole.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

use super::{Header, MAX_WHOLE, Samples};
use crate::picture::{
    PictureError,
    colour::{Alpha, Colour, Model},
    level::Window,
};

fn decoder(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, PictureError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * MAX_WHOLE);
    reader.limits(limits);
    Ok(reader.into_decoder()?)
}

pub fn header(bytes: &[u8], format: ImageFormat) -> Result<Header, PictureError> {
    let mut decoder = decoder(bytes, format)?;
    Header::new(decoder.dimensions(), decoder.orientation().ok(), MAX_WHOLE)
}

pub fn read(
    bytes: &[u8],
    format: ImageFormat,
    window: Window,
    reduction: u32,
) -> Result<Samples, PictureError> {
    let mut decoder = decoder(bytes, format)?;
    let (size, profile) = (decoder.dimensions(), decoder.icc_profile().ok().flatten());
    let image = DynamicImage::from_decoder(decoder)?;
    let (data, model, alpha) = match (image.color().has_color(), image.color().has_alpha()) {
        (true, false) => (image.into_rgb8().into_raw(), Model::Rgb, Alpha::None),
        (true, true) => (image.into_rgba8().into_raw(), Model::Rgb, Alpha::Straight),
        (false, false) => (image.into_luma8().into_raw(), Model::Grey, Alpha::None),
        (false, true) => (image.into_luma_alpha8().into_raw(), Model::Grey, Alpha::Straight),
    };
    Ok(Samples { data, size, colour: Colour { model, alpha, profile } }.cut(window, reduction))
}
