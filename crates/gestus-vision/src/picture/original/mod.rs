//! The file behind a picture, which is only ever read.
//!
//! A path may go on beyond a file: `scans.zip/room/a.jpg` is a member of an archive, and
//! `album.tif/#page=2` is a later page.

pub mod archive;

use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, BufRead, BufReader, Cursor, Read, Seek},
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use image::DynamicImage;

use super::{
    OVERVIEW_PIXELS, PictureError,
    decode::{Format, Header},
    level::{Level, Window},
};
use crate::files;

/// The most bytes of a file that is read into memory: any but a TIFF outside an archive.
const MAX_BYTES: u64 = 2_000_000_000;

const PAGE: &str = "#page=";

/// A large image is decoded while no other large one is.
static LARGE_DECODE: Mutex<()> = Mutex::new(());

pub(super) trait Reader: BufRead + Seek {}

impl<T: BufRead + Seek> Reader for T {}

#[derive(Debug)]
pub(super) enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Content {
    pub fn reader(&self) -> io::Result<Box<dyn Reader + '_>> {
        Ok(match self {
            Self::File(path) => Box::new(BufReader::new(File::open(path)?)),
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes)),
        })
    }

    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::File(path) => fs::read(path).map(Cow::from),
            Self::Bytes(bytes) => Ok(bytes.into()),
        }
    }
}

/// An image file whose header has been read and is within the limits.
#[derive(Debug)]
pub struct Original {
    content: Content,
    format: Format,
    page: u32,
    header: Header,
}

/// The path of a file's page, counted from 1.
pub fn page_path(file: &Path, page: u32) -> PathBuf {
    if page == 1 { file.into() } else { file.join(format!("{PAGE}{page}")) }
}

/// The reverse of [`page_path`].
pub fn split_page(path: &Path) -> (&Path, u32) {
    let number = || path.file_name()?.to_str()?.strip_prefix(PAGE)?.parse().ok();
    path.parent().zip(number().filter(|&page| page > 1)).unwrap_or((path, 1))
}

/// Does `work` with the bytes at a path and their number.
fn with_stream<T, E: From<io::Error>>(
    path: &Path,
    work: impl FnOnce(&mut dyn Read, u64) -> Result<T, E>,
) -> Result<T, E> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => work(&mut File::open(path)?, found.len()),
        // Opening a pipe would wait for ever.
        Ok(_) => Err(io::Error::other("it is no ordinary file").into()),
        Err(cause) => archive::holding(path).ok_or(cause)?.with_stream(work)?,
    }
}

fn signature(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(Format::SIGNATURE).read_to_end(&mut start).map(|_| start)
}

/// Whether a file starts like a picture that can be decoded.
pub fn is_recognised(path: &Path) -> bool {
    with_stream(path, |stream, _| signature(stream)).is_ok_and(|start| Format::of(&start).is_some())
}

/// What tells, without reading a picture, whether it has changed.
pub fn stamp(path: &Path) -> io::Result<String> {
    let (file, _) = split_page(path);
    files::stamp(file).or_else(|cause| archive::holding(file).ok_or(cause)?.stamp())
}

/// Whether there is surely nothing at a path. One that cannot be reached is not gone.
pub fn is_gone(path: &Path) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    stamp(path).is_err_and(|cause| matches!(cause.kind(), NotFound | NotADirectory))
}

/// Turns a decoder's panic into this file's error.
fn fail_alone<T>(decode: impl FnOnce() -> Result<T, PictureError>) -> Result<T, PictureError> {
    panic::catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(PictureError::decode("the decoder crashed")))
}

impl Original {
    pub fn open(path: &Path) -> Result<Self, PictureError> {
        let (file, page) = split_page(path);
        let (content, format) = with_stream(file, |stream, length| {
            let mut bytes = signature(stream)?;
            let unknown =
                if length == 0 { PictureError::Empty } else { PictureError::UnknownFormat };
            let format = Format::of(&bytes).ok_or(unknown)?;
            if format == Format::Tiff && file.is_file() {
                return Ok((Content::File(file.into()), format));
            } else if length > MAX_BYTES {
                let problem =
                    "it is over the limit of 2 GB; save it as a tiled TIFF, in no archive";
                return Err(PictureError::decode(problem));
            }
            bytes.reserve_exact(length as usize);
            stream.take(length).read_to_end(&mut bytes)?;
            Ok((Content::Bytes(bytes), format))
        })?;
        Self::new(content, format, page)
    }

    /// The first page of a file that is in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, PictureError> {
        let format = Format::of(&bytes).ok_or(PictureError::UnknownFormat)?;
        Self::new(Content::Bytes(bytes), format, 1)
    }

    fn new(content: Content, format: Format, page: u32) -> Result<Self, PictureError> {
        let header = fail_alone(|| format.header(&content, page))?;
        match page <= header.pages {
            true => Ok(Self { content, format, page, header }),
            false => Err(PictureError::decode(format!("it has no page {page}"))),
        }
    }

    /// The upright width and height.
    pub fn size(&self) -> (u32, u32) {
        let upright = self.header.upright(Window::whole(self.header.size));
        (upright.width.round() as u32, upright.height.round() as u32)
    }

    /// How many pages the file has.
    pub fn pages(&self) -> u32 {
        self.header.pages
    }

    /// The SHA-256 of the file.
    pub fn checksum(&self) -> io::Result<String> {
        match &self.content {
            Content::File(path) => files::checksum_of(path),
            Content::Bytes(bytes) => Ok(files::checksum(bytes)),
        }
    }

    pub(super) fn header(&self) -> &Header {
        &self.header
    }

    pub(super) fn level(&self, window: Window, reduction: u32) -> Result<Level, PictureError> {
        let is_large = Window::whole(self.header.size).pixels() > 2 * OVERVIEW_PIXELS;
        let _turn = is_large.then(|| LARGE_DECODE.lock().unwrap_or_else(PoisonError::into_inner));
        fail_alone(|| {
            let (samples, covers) =
                self.format.read(&self.content, self.page, window, reduction)?;
            let mut image = DynamicImage::from(samples.colour.to_srgb(samples.data, samples.size)?);
            image.apply_orientation(self.header.orientation);
            Ok(Level { pixels: image.into_rgb8(), covers: self.header.upright(covers), reduction })
        })
    }
}
