//! A TIFF that reads as if some of its tags had other values.
//!
//! The `tiff` crate decompresses everything, but refuses palettes, L*a*b* and subsampled colour. So
//! it is told that their samples are plain grey or RGB, and their meaning is given to them after.

use std::io::{self, Read, Seek, SeekFrom};

use tiff::tags::{Tag, Type};

use crate::picture::original::{Content, Reader};

pub struct Amended<'a> {
    file: Box<dyn Reader + 'a>,
    position: u64,
    /// Bytes in place of those at an offset.
    patches: Vec<(u64, Vec<u8>)>,
}

impl<'a> Amended<'a> {
    /// The file with `directory` as its first, in which each of these tags is one number.
    pub fn new(content: &'a Content, directory: u64, tags: &[(Tag, u32)]) -> io::Result<Self> {
        let (mut file, mut start) = (content.reader()?, [0; 4]);
        file.read_exact(&mut start)?;
        let (is_big_endian, is_big_tiff) = (start[0] == b'M', start.contains(&43));
        let bytes = |number: u64, length: usize| match is_big_endian {
            true => number.to_be_bytes()[8 - length..].to_vec(),
            false => number.to_le_bytes()[..length].to_vec(),
        };
        // The lengths of an offset, and of the count of a directory's entries.
        let (word, counter) = if is_big_tiff { (8, 8) } else { (4, 2) };
        let mut patches = vec![(word as u64, bytes(directory, word))];

        let mut count = vec![0; counter];
        file.seek(SeekFrom::Start(directory))?;
        file.read_exact(&mut count)?;
        if !is_big_endian {
            count.reverse();
        }
        let count = count.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let mut entry = vec![0; 4 + 2 * word];
        for index in 0..if tags.is_empty() { 0 } else { count } {
            file.read_exact(&mut entry)?;
            let is_this = |tag: Tag| entry[..2] == bytes(tag.to_u16().into(), 2);
            if let Some(&(_, value)) = tags.iter().find(|&&(tag, _)| is_this(tag)) {
                let kind = bytes(Type::LONG.to_u16().into(), 2);
                let offset = directory + counter as u64 + index * entry.len() as u64 + 2;
                patches.push((offset, [kind, bytes(1, word), bytes(value.into(), 4)].concat()));
            }
        }
        file.rewind().map(|()| Self { file, position: 0, patches })
    }
}

impl Read for Amended<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, length) = (self.position, self.file.read(buffer)?);
        self.position += length as u64;
        for (offset, bytes) in &self.patches {
            for at in start.max(*offset)..self.position.min(offset + bytes.len() as u64) {
                buffer[(at - start) as usize] = bytes[(at - offset) as usize];
            }
        }
        Ok(length)
    }
}

impl Seek for Amended<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}
