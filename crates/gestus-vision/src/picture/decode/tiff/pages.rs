//! Which of a TIFF's directories are pages, and which are smaller copies of a page.

use std::collections::HashSet;

use tiff::{
    decoder::Decoder,
    tags::{IfdPointer, Tag},
};

use crate::picture::{PictureError, original::Content};

const MAX_DIRECTORIES: usize = 20_000;

/// The bits of NewSubfileType for a reduced copy and for a mask.
const REDUCED: u32 = 1;
const MASK: u32 = 4;

#[derive(Clone, Copy)]
pub struct Directory {
    pub offset: u64,
    pub size: (u32, u32),
}

pub struct Page {
    pub full: Directory,
    smaller: Vec<Directory>,
}

impl Page {
    /// The power of two by which a directory is smaller, if it is.
    fn factor_of(&self, other: Directory) -> Option<u32> {
        let ((width, height), (across, down)) = (self.full.size, other.size);
        let fits = |full: u32, small: u32, factor: u32| {
            (full / factor..=full.div_ceil(factor)).contains(&small)
        };
        let mut factors = (1..20).map(|power| 1 << power);
        factors.find(|&factor| fits(width, across, factor) && fits(height, down, factor))
    }

    /// The smallest copy that is at least as fine as this reduction.
    pub fn level_for(&self, reduction: u32) -> Option<(u32, Directory)> {
        let levels = self.smaller.iter().filter_map(|&level| Some((self.factor_of(level)?, level)));
        levels.filter(|&(factor, _)| factor <= reduction).max_by_key(|&(factor, _)| factor)
    }
}

/// The page of that number, from 1, and how many there are.
pub fn find(content: &Content, number: u32) -> Result<(Page, u32), PictureError> {
    let mut decoder = Decoder::new(content.reader()?)?;
    let mut due: Vec<(IfdPointer, bool)> =
        decoder.ifd_pointer().map(|at| (at, false)).into_iter().collect();
    let (mut pages, mut seen, mut first) = (Vec::<Page>::new(), HashSet::new(), None);
    while let Some((pointer, is_child)) = due.pop() {
        if !seen.insert(pointer.0) {
            continue;
        } else if seen.len() > MAX_DIRECTORIES {
            let problem = format!("it has over {MAX_DIRECTORIES} pages and levels");
            return Err(PictureError::decode(problem));
        }
        // Like other programs, it shows the pages before a damaged one.
        let Ok(entries) = decoder.read_directory(pointer) else { continue };
        due.extend(entries.next().map(|next| (next, is_child)));
        let mut tags = decoder.read_directory_tags(&entries);
        if entries.get(Tag::SubIfd).is_some_and(|entry| entry.count() <= 32) {
            let children = tags.get_tag(Tag::SubIfd).and_then(|value| value.into_ifd_vec());
            due.extend(children.into_iter().flatten().rev().map(|child| (child, true)));
        }
        let mut number = |tag| {
            let is_single = entries.get(tag).is_some_and(|entry| entry.count() == 1);
            is_single.then(|| tags.get_tag_u32(tag).ok()).flatten()
        };
        let Some(size) = number(Tag::ImageWidth).zip(number(Tag::ImageLength)) else { continue };
        let (kind, directory) =
            (number(Tag::NewSubfileType), Directory { offset: pointer.0, size });
        first.get_or_insert(directory);
        let has = |bit: u32| kind.is_some_and(|kind| kind & bit != 0);
        match pages.last_mut() {
            _ if has(MASK) => {}
            // Older pyramids do not mark their levels.
            Some(page) if has(REDUCED) || is_child || page.factor_of(directory).is_some() => {
                page.smaller.push(directory)
            }
            None if has(REDUCED) => {}
            _ => pages.push(Page { full: directory, smaller: Vec::new() }),
        }
    }
    if pages.is_empty() {
        pages.extend(first.map(|full| Page { full, smaller: Vec::new() }));
    }
    let count = pages.len() as u32;
    let page = pages.into_iter().nth(number as usize - 1);
    Ok((page.ok_or_else(|| PictureError::decode(format!("it has no page {number}")))?, count))
}
