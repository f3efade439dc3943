//! TIFF, which is read a row of tiles or a strip at a time, from the best level of its pyramid.

mod amended;
mod chunks;
mod pages;

use chunks::Chunks;
use image::metadata::Orientation;
use tiff::{TiffError, tags::Tag};

use super::{Header, MAX_WHOLE, Samples, samples::Reducer};
use crate::picture::{PictureError, level::Window, original::Content};

const MAX_PIXELS: u64 = 4_000_000_000;

impl From<TiffError> for PictureError {
    fn from(cause: TiffError) -> Self {
        match cause {
            TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                Self::CutOff
            }
            other => Self::decode(other),
        }
    }
}

pub fn header(content: &Content, page: u32) -> Result<Header, PictureError> {
    let (page, pages) = pages::find(content, page)?;
    let mut chunks = Chunks::open(content, page.full)?;
    let orientation = chunks.number(Tag::Orientation).and_then(|tag| tag.try_into().ok());
    let size @ (width, _) = page.full.size;
    let band = Window::whole((width.max(chunks.size.0), chunks.size.1));
    let limit = if band.pixels() > MAX_WHOLE { 0 } else { MAX_PIXELS };
    Ok(Header { pages, ..Header::new(size, orientation.and_then(Orientation::from_exif), limit)? })
}

pub fn read(
    content: &Content,
    page: u32,
    window: Window,
    reduction: u32,
) -> Result<Samples, PictureError> {
    let (page, _) = pages::find(content, page)?;
    let mut chunks = Chunks::open(content, page.full)?;
    let (mut factor, mut size) = (1, page.full.size);
    if let Some((level_factor, level)) = page.level_for(reduction)
        && let Ok(mut smaller) = Chunks::open(content, level)
    {
        smaller.colour.profile = smaller.colour.profile.or(chunks.colour.profile);
        (chunks, factor, size) = (smaller, level_factor, level.size);
    }
    // Some programs round a level's size down.
    let Window { x, y, width, height } = window.reduced(factor);
    let (width, height) =
        (width.min(size.0.saturating_sub(x)), height.min(size.1.saturating_sub(y)));
    let window = Window { x, y, width, height };

    let (channels, (across, down)) = (chunks.colour.channels(), chunks.size);
    let mut reducer = Reducer::new(window, reduction / factor, chunks.colour.clone());
    let mut line = Vec::new();
    for row in window.y / down..window.bottom().div_ceil(down) {
        let mut band = Vec::new();
        for column in window.x / across..window.right().div_ceil(across) {
            let left = column * across;
            let width = across.min(size.0 - left);
            let wanted = window.x.saturating_sub(left)..width.min(window.right() - left);
            let wanted = wanted.start as usize * channels..wanted.end as usize * channels;
            band.push((chunks.read(column, row)?, width as usize * channels, wanted));
        }
        let top = row * down;
        for y in window.y.saturating_sub(top)..down.min(window.bottom() - top) {
            line.clear();
            for (samples, stride, wanted) in &band {
                let part =
                    samples.get(y as usize * stride..).and_then(|row| row.get(wanted.clone()));
                line.extend_from_slice(part.ok_or(PictureError::CutOff)?);
            }
            reducer.push(&line);
        }
    }
    Ok(reducer.finish())
}
