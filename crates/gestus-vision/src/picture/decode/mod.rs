//! The formats. Each gives a header, and the samples of a window at a reduced size.

mod jpeg;
mod jpeg2000;
mod plain;
mod samples;
mod tiff;

use gestus_pose::{Affine, Rect};
use image::{ImageFormat, metadata::Orientation};
use samples::Samples;

use super::{PictureError, level::Window, original::Content};

/// The most pixels of an image, or of a TIFF's strip, that has to be decoded in one piece.
const MAX_WHOLE: u64 = 300_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jpeg,
    Jpeg2000,
    Tiff,
    Plain(ImageFormat),
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// As stored, before it is turned upright.
    pub size: (u32, u32),
    pub orientation: Orientation,
    pub pages: u32,
}

impl Format {
    /// So many bytes tell a format.
    pub const SIGNATURE: u64 = 32;

    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [0, 0, 0, 12, b'j', b'P', ..] | [0xff, 0x4f, 0xff, 0x51, ..] => Some(Self::Jpeg2000),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            _ => image::guess_format(start).ok().filter(|f| f.reading_enabled()).map(Self::Plain),
        }
    }

    /// Refuses an image that is over the format's limit.
    pub fn header(self, content: &Content, page: u32) -> Result<Header, PictureError> {
        match self {
            Self::Jpeg => jpeg::header(&content.bytes()?),
            Self::Jpeg2000 => jpeg2000::header(&content.bytes()?),
            Self::Tiff => tiff::header(content, page),
            Self::Plain(format) => plain::header(&content.bytes()?, format),
        }
    }

    /// The window with its sides divided by `reduction`, a power of two, and what it covers, which
    /// is more if the format cannot be read in parts.
    pub fn read(
        self,
        content: &Content,
        page: u32,
        window: Window,
        reduction: u32,
    ) -> Result<(Samples, Window), PictureError> {
        let samples = match self {
            Self::Jpeg => jpeg::read(&content.bytes()?, window, reduction),
            Self::Jpeg2000 => return jpeg2000::read(&content.bytes()?, reduction),
            Self::Tiff => tiff::read(content, page, window, reduction),
            Self::Plain(format) => plain::read(&content.bytes()?, format, window, reduction),
        };
        Ok((samples?, window))
    }
}

impl Header {
    fn new(
        size @ (width, height): (u32, u32),
        orientation: Option<Orientation>,
        limit: u64,
    ) -> Result<Self, PictureError> {
        // A row is always held whole, and coordinates must stay exact as f32.
        const MAX_SIDE: u32 = 1 << 20;
        let orientation = orientation.unwrap_or(Orientation::NoTransforms);
        match Window::whole(size).pixels() {
            0 => Err(PictureError::decode("it has no pixels")),
            pixels if pixels > limit || width.max(height) > MAX_SIDE => {
                Err(PictureError::TooLarge(width, height))
            }
            _ => Ok(Self { size, orientation, pages: 1 }),
        }
    }

    /// From stored coordinates to upright ones.
    fn turn(&self) -> Affine {
        let (width, height) = (self.size.0 as f32, self.size.1 as f32);
        let (x, y) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
        let (back_x, back_y) = ([-1.0, 0.0, width], [0.0, -1.0, height]);
        Affine(match self.orientation {
            Orientation::NoTransforms => [x, y],
            Orientation::FlipHorizontal => [back_x, y],
            Orientation::FlipVertical => [x, back_y],
            Orientation::Rotate180 => [back_x, back_y],
            Orientation::Rotate90 => [back_y, x],
            Orientation::Rotate270 => [y, back_x],
            Orientation::Rotate90FlipH => [y, x],
            Orientation::Rotate270FlipH => [back_y, back_x],
        })
    }

    pub fn upright(&self, window: Window) -> Rect {
        self.turn().apply_to_rect(&window.rect())
    }

    pub fn stored(&self, upright: &Rect) -> Rect {
        self.turn().inverse().apply_to_rect(upright)
    }
}
