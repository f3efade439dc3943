use std::{fmt::Display, io};

/// Why a file gives no picture.
#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("{0}")]
    Read(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("not a JPEG, PNG, WebP, GIF, BMP, TIFF or JPEG 2000 image")]
    UnknownFormat,
    #[error(
        "{0} x {1} pixels is over the limit for this kind of file; save a smaller copy, or a tiled TIFF of up to 4,000 million pixels"
    )]
    TooLarge(u32, u32),
    #[error("the file is cut off or damaged; copy or download it again")]
    CutOff,
    #[error("the image cannot be decoded: {0}")]
    Decode(String),
}

impl PictureError {
    /// A decoder's complaint, on one line.
    pub(super) fn decode(cause: impl Display) -> Self {
        Self::Decode(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl From<image::ImageError> for PictureError {
    fn from(cause: image::ImageError) -> Self {
        Self::decode(cause)
    }
}
