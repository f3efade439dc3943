//! JPEG 2000, which decodes at each of its resolutions, but only whole.

use hayro_jpeg2000::{ColorSpace, DecodeSettings, DecoderContext, Image};

use super::{Header, Samples};
use crate::picture::{
    PictureError,
    colour::{Alpha, Colour, Model},
    level::Window,
};

const MAX_PIXELS: u64 = 1_000_000_000;

/// The most pixels of a resolution that is decoded, since each takes about 40 bytes. A finer one is
/// only read if the file has no other.
const USUAL_DECODED: u64 = 32_000_000;
const MAX_DECODED: u64 = 100_000_000;

fn parse(bytes: &[u8], size: Option<Window>) -> Result<Image<'_>, PictureError> {
    let settings = DecodeSettings {
        // Otherwise a file that is cut off gives a blurred or partly grey picture.
        strict: !bytes.ends_with(&[0xff, 0xd9]),
        target_resolution: size.map(|size| (size.width.max(1), size.height.max(1))),
        ..DecodeSettings::default()
    };
    Image::new(bytes, &settings).map_err(|cause| match settings.strict {
        true => PictureError::CutOff,
        false => PictureError::decode(cause),
    })
}

fn extent(image: &Image) -> Window {
    Window::whole((image.width(), image.height()))
}

pub fn header(bytes: &[u8]) -> Result<Header, PictureError> {
    let Window { width, height, .. } = extent(&parse(bytes, None)?);
    let coarsest = extent(&parse(bytes, Some(Window::whole((1, 1))))?);
    let limit = if coarsest.pixels() > MAX_DECODED { MAX_DECODED } else { MAX_PIXELS };
    Header::new((width, height), None, limit)
}

pub fn read(bytes: &[u8], mut reduction: u32) -> Result<(Samples, Window), PictureError> {
    let whole = extent(&parse(bytes, None)?);
    while whole.reduced(reduction).pixels() > USUAL_DECODED {
        reduction *= 2;
    }
    let wanted = Window::whole((whole.width / reduction, whole.height / reduction));
    let image = parse(bytes, Some(wanted))?;
    let model = match image.color_space().num_channels() {
        1 => Model::Grey,
        3 => Model::Rgb,
        4 => Model::Cmyk,
        other => return Err(PictureError::decode(format!("it has {other} colour channels"))),
    };
    let (model, profile) = match image.color_space() {
        // Bytes 16 to 20 of a profile name its colour space.
        ColorSpace::Icc { profile, .. } if profile.get(16..20) == Some(b"Lab ") => {
            (Model::Lab, None)
        }
        ColorSpace::Icc { profile, .. } => (model, Some(profile.clone())),
        _ => (model, None),
    };
    let alpha = if image.has_alpha() { Alpha::Straight } else { Alpha::None };
    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(PictureError::decode)?;
    let data = decoded.data_u8().map_err(PictureError::decode)?;
    let (size, colour) = ((image.width(), image.height()), Colour { model, alpha, profile });
    let rest = (image.width() / wanted.width.max(1)).max(1);
    Ok((Samples { data, size, colour }.cut(extent(&image), rest), whole))
}
