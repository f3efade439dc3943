//! The tiles or strips of one directory, as eight-bit samples.

use tiff::{
    decoder::{Decoder, DecodingResult, Limits},
    tags::{CompressionMethod, PhotometricInterpretation as Meaning, Tag},
};

use super::{amended::Amended, pages::Directory};
use crate::picture::{
    PictureError,
    colour::{Alpha, Colour, Model},
    decode::{MAX_WHOLE, samples::narrowed},
    original::Content,
};

/// How the decoder's samples become those of [`Chunks::colour`].
enum Packing {
    Direct,
    /// All reds, all greens and all blues.
    Palette(Vec<u16>),
    /// The second and third are signed.
    Lab,
    /// Blocks of so many lumas across and down, each followed by its two chromas.
    Blocks(usize, usize),
}

pub struct Chunks<'a> {
    decoder: Decoder<Amended<'a>>,
    image: (u32, u32),
    /// A whole chunk's width and height.
    pub size: (u32, u32),
    pub colour: Colour,
    packing: Packing,
    bits: u32,
    is_planar: bool,
}

fn decoder<'a>(
    content: &'a Content,
    directory: Directory,
    tags: &[(Tag, u32)],
) -> Result<Decoder<Amended<'a>>, PictureError> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 8 * MAX_WHOLE as usize;
    limits.intermediate_buffer_size = 8 * MAX_WHOLE as usize;
    Ok(Decoder::new(Amended::new(content, directory.offset, tags)?)?.with_limits(limits))
}

fn numbers(decoder: &mut Decoder<Amended>, tag: Tag) -> Vec<u32> {
    let is_short = decoder.image_ifd().find_entry(tag).is_some_and(|entry| entry.count() < 1 << 18);
    is_short.then(|| decoder.find_tag_unsigned_vec(tag).ok()?).flatten().unwrap_or_default()
}

fn profile(decoder: &mut Decoder<Amended>) -> Option<Vec<u8>> {
    let mut tags = decoder.image_ifd();
    let length =
        Some(tags.find_entry(Tag::IccProfile)?.count()).filter(|&bytes| bytes < 1 << 24)?;
    let mut bytes = vec![0; length as usize];
    tags.find_tag_bytes(Tag::IccProfile, &mut bytes, 0).ok().map(|_| bytes)
}

impl<'a> Chunks<'a> {
    pub fn open(content: &'a Content, directory: Directory) -> Result<Self, PictureError> {
        let mut plain = decoder(content, directory, &[])?;
        let (image @ (width, height), (across, down)) = (directory.size, plain.chunk_dimensions());
        let (size, profile) = ((across.max(1), down.min(height).max(1)), profile(&mut plain));
        let mut tag = |tag| numbers(&mut plain, tag);
        let bits = tag(Tag::BitsPerSample).first().copied().unwrap_or(1);
        let is_jpeg = tag(Tag::Compression) == [u32::from(CompressionMethod::ModernJPEG.to_u16())];
        let is_planar = tag(Tag::PlanarConfiguration) == [2];
        let meaning = tag(Tag::PhotometricInterpretation).first().map_or(1, |&code| code as u16);
        let told =
            |meaning: Meaning| vec![(Tag::PhotometricInterpretation, meaning.to_u16().into())];

        let (model, packing, amendments) = match Meaning::from_u16(meaning) {
            Some(Meaning::BlackIsZero | Meaning::WhiteIsZero) => {
                (Model::Grey, Packing::Direct, vec![])
            }
            Some(Meaning::RGB) => (Model::Rgb, Packing::Direct, vec![]),
            Some(Meaning::CMYK) => (Model::Cmyk, Packing::Direct, vec![]),
            Some(Meaning::CIELab) => (Model::Lab, Packing::Lab, told(Meaning::RGB)),
            Some(Meaning::IccLab) => (Model::Lab, Packing::Direct, told(Meaning::RGB)),
            Some(Meaning::RGBPalette) if bits <= 8 => {
                let colours = tag(Tag::ColorMap).into_iter().map(|value| value as u16).collect();
                (Model::Rgb, Packing::Palette(colours), told(Meaning::BlackIsZero))
            }
            Some(Meaning::YCbCr) => match *tag(Tag::ChromaSubsampling)
                .first_chunk()
                .unwrap_or(&[2, 2])
            {
                [wide @ 1..=4, high @ 1..=4] if wide * high > 1 && !is_jpeg && !is_planar => {
                    let row = |pixels: u32| pixels.div_ceil(wide).saturating_mul(wide * high + 2);
                    let as_grey = [
                        (Tag::ImageWidth, row(width)),
                        (Tag::TileWidth, row(across)),
                        (Tag::ImageLength, height.div_ceil(high)),
                        (Tag::TileLength, down.div_ceil(high)),
                        (Tag::RowsPerStrip, down.div_ceil(high)),
                        (Tag::SamplesPerPixel, 1),
                        (Tag::BitsPerSample, bits),
                    ];
                    let packing = Packing::Blocks(wide as usize, high as usize);
                    (Model::YCbCr, packing, [told(Meaning::BlackIsZero), as_grey.into()].concat())
                }
                _ => (Model::YCbCr, Packing::Direct, vec![]),
            },
            _ => return Err(PictureError::decode("it is camera raw data, or has unknown colours")),
        };
        let extra = tag(Tag::ExtraSamples);
        let mut decoder =
            if amendments.is_empty() { plain } else { decoder(content, directory, &amendments)? };
        let inks = if matches!(packing, Packing::Palette(_)) { 1 } else { model.channels() };
        let alpha = match extra.first() {
            _ if usize::from(decoder.colortype()?.num_samples()) <= inks => Alpha::None,
            Some(0) => Alpha::None,
            Some(1) => Alpha::Premultiplied,
            _ => Alpha::Straight,
        };
        let colour = Colour { model, alpha, profile };
        Ok(Self { decoder, image, size, colour, packing, bits, is_planar })
    }

    pub fn number(&mut self, tag: Tag) -> Option<u32> {
        numbers(&mut self.decoder, tag).first().copied()
    }

    /// A chunk's rows, without what lies beyond the image.
    pub fn read(&mut self, column: u32, row: u32) -> Result<Vec<u8>, PictureError> {
        let (columns, rows) =
            (self.image.0.div_ceil(self.size.0), self.image.1.div_ceil(self.size.1));
        let width = self.size.0.min(self.image.0 - column * self.size.0) as usize;
        let (index, given) =
            (row * columns + column, self.decoder.colortype()?.num_samples() as usize);
        // A palette's index becomes three samples.
        let is_indexed = matches!(self.packing, Packing::Palette(_));
        let kept = given.min(self.colour.channels() - if is_indexed { 2 } else { 0 });
        let mut samples = if self.is_planar && given > 1 {
            let planes =
                (0..kept as u32).map(|plane| self.plane(plane * columns * rows + index, width));
            let planes: Vec<Vec<u8>> = planes.collect::<Result<_, _>>()?;
            let pixels = planes.iter().map(Vec::len).min().unwrap_or(0);
            (0..pixels).flat_map(|at| planes.iter().map(move |plane| plane[at])).collect()
        } else if kept < given {
            let all = self.plane(index, width * given)?;
            all.chunks_exact(given).flat_map(|pixel| &pixel[..kept]).copied().collect()
        } else {
            self.plane(index, width * given)?
        };
        match self.packing {
            Packing::Direct => {}
            Packing::Lab => samples
                .chunks_exact_mut(kept)
                .flat_map(|pixel| &mut pixel[1..3])
                .for_each(|s| *s ^= 128),
            Packing::Palette(ref colours) => {
                samples = looked_up(&samples, kept, colours, self.bits)
            }
            Packing::Blocks(wide, high) => samples = spread(&samples, width, wide, high),
        }
        Ok(samples)
    }

    /// What the decoder gives for a chunk with so many samples in a row, each from 0 to 255.
    fn plane(&mut self, index: u32, in_row: usize) -> Result<Vec<u8>, PictureError> {
        let unit = |sample: f32| (sample * 255.0 + 0.5) as u8;
        Ok(match self.decoder.read_chunk(index)? {
            DecodingResult::U8(packed) if matches!(self.bits, 1 | 2 | 4) => {
                let (bits, top) = (self.bits as usize, (1 << self.bits) - 1);
                let rows = packed.chunks_exact((in_row * bits).div_ceil(8));
                let sample = |row: &[u8], bit: usize| (row[bit / 8] >> (8 - bits - bit % 8)) & top;
                rows.flat_map(|row| (0..in_row).map(move |at| sample(row, at * bits) * (255 / top)))
                    .collect()
            }
            DecodingResult::U8(samples) if self.bits == 8 => samples,
            DecodingResult::U16(samples) if matches!(self.packing, Packing::Lab) => {
                samples.into_iter().map(|sample| (sample >> 8) as u8).collect()
            }
            DecodingResult::U16(samples) => samples.into_iter().map(narrowed).collect(),
            DecodingResult::U32(samples) => samples.into_iter().map(|s| (s >> 24) as u8).collect(),
            DecodingResult::F32(samples) => samples.into_iter().map(unit).collect(),
            _ => {
                return Err(PictureError::decode(format!(
                    "its samples of {} bits are of an unusual kind",
                    self.bits
                )));
            }
        })
    }
}

/// The colours of pixels that start with an index, which has been stretched to eight bits.
fn looked_up(samples: &[u8], channels: usize, colours: &[u16], bits: u32) -> Vec<u8> {
    let (count, step) = (colours.len() / 3, 255 / ((1 << bits.max(1)) - 1));
    // Some programs write a palette of eight bits, against the standard.
    let is_narrow = colours.iter().all(|&value| value < 256);
    let value = |at: usize| {
        colours.get(at).map_or(0, |&v| if is_narrow { v as u8 } else { (v >> 8) as u8 })
    };
    let pixels = samples.chunks_exact(channels).flat_map(|pixel| {
        let index = usize::from(pixel[0]) / step;
        [0, 1, 2].map(|ink| value(ink * count + index)).into_iter().chain(pixel.get(1).copied())
    });
    pixels.collect()
}

/// Gives each pixel of [`Packing::Blocks`] its block's chromas.
fn spread(blocks: &[u8], width: usize, wide: usize, high: usize) -> Vec<u8> {
    let (lumas, mut pixels) = (wide * high, Vec::new());
    for blocks in blocks.chunks_exact(width.div_ceil(wide) * (lumas + 2)) {
        for (y, x) in (0..high).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let block = &blocks[x / wide * (lumas + 2)..];
            pixels.extend([block[y * wide + x % wide], block[lumas], block[lumas + 1]]);
        }
    }
    pixels
}
