//! Writing the pictures that Gestus draws, without ever replacing one of a user's.

use std::{fs::File, path::Path};

use anyhow::{Result, ensure};
use gestus::vision::files;
use image::{
    ExtendedColorType, ImageDecoder, ImageEncoder, RgbImage,
    codecs::png::{PngDecoder, PngEncoder},
};

/// Exif with one entry, "Software: Gestus", by which such a picture is known again.
const MARK: &[u8] = b"II*\0\x08\0\0\0\x01\0\x31\x01\x02\0\x07\0\0\0\x1a\0\0\0\0\0\0\0Gestus\0";

fn is_own(path: &Path) -> Result<bool> {
    let mut decoder = PngDecoder::new(std::io::BufReader::new(File::open(path)?))?;
    Ok(decoder.exif_metadata()?.is_some_and(|exif| exif == MARK))
}

/// Refuses, before any work, a name that is no PNG's or is that of any other file.
pub fn check(path: &Path) -> Result<()> {
    let is_png = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{} does not end in .png, which is what Gestus draws", path.display());
    let free = !path.exists() || is_own(path).unwrap_or(false);
    ensure!(
        free,
        "that would replace {}, which Gestus did not draw; choose another name",
        path.display()
    );
    Ok(())
}

pub fn write(path: &Path, picture: &RgbImage) -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    encoder.set_exif_metadata(MARK.into())?;
    encoder.write_image(picture, picture.width(), picture.height(), ExtendedColorType::Rgb8)?;
    Ok(files::write(path, &bytes)?)
}
