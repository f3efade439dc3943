//! The ways in which a catalogue's cell can name a picture.

use std::{cmp::Reverse, collections::HashMap};

use percent_encoding::percent_decode_str;

use crate::text::{caseless, is_among, tokens};

/// A longer cell names no picture.
const MAX_CELL: usize = 10_000;

const ENDINGS: &str = "jpg jpeg jpe jfif png webp gif bmp tif tiff ptif jp2 j2k jpx psd dng";

/// How a cell fits a picture, the surest way first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fit {
    /// It has the picture's name with so many of its folders.
    Path(Reverse<usize>),
    Name,
    /// The same but for the ending.
    Stem,
    /// The same but for signs and leading zeros: `NM 12` and `nm_0012.jpg`.
    Loose,
    /// The picture's name goes on for so many words: `NM 12` and `NM12_verso.jpg`.
    View(usize),
    /// It is the name of the picture's folder.
    Folder,
}

/// A path, or an address, in lower case and with forward slashes.
fn tidy(path: &str) -> String {
    let path = match path.starts_with("http") && path.contains("://") {
        true => percent_decode_str(path.split('?').next().unwrap_or(path)).decode_utf8_lossy(),
        false => path.into(),
    };
    caseless(&path).replace('\\', "/")
}

fn without_ending(name: &str) -> &str {
    name.rsplit_once('.')
        .filter(|(_, ending)| is_among(ending, ENDINGS))
        .map_or(name, |(stem, _)| stem)
}

fn loose(text: &str) -> Vec<&str> {
    tokens(text).map(|token| token.trim_start_matches('0')).collect()
}

/// The path's tails from its last part on, each with how many folders it has.
fn tails(path: &str) -> impl Iterator<Item = (usize, &str)> {
    let starts = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    starts.map(|start| &path[start..]).enumerate().take(8)
}

/// The keys that a picture and a cell have in common if they fit by name.
fn exact_keys(path: &str) -> Vec<(Fit, String)> {
    let mut keys = Vec::new();
    for (folders, tail) in tails(path) {
        match folders {
            0 => keys.extend([(Fit::Name, tail.into()), (Fit::Stem, without_ending(tail).into())]),
            _ => keys.push((Fit::Path(Reverse(folders)), without_ending(tail).into())),
        }
    }
    keys
}

/// Pictures by all that a cell may call them.
pub struct Pictures(HashMap<String, Vec<(Fit, u32)>>);

impl Pictures {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut known = HashMap::<String, Vec<(Fit, u32)>>::new();
        for (path, picture) in paths.into_iter().zip(0..) {
            let path = tidy(path);
            let mut parts = path.rsplit('/');
            let words = loose(without_ending(parts.next().unwrap_or_default()));
            let mut keys = exact_keys(&path);
            keys.push((Fit::Loose, words.join(" ")));
            for more in (1..=2).filter(|&more| more < words.len()) {
                let start = words[..words.len() - more].join(" ");
                keys.extend(start.contains(char::is_numeric).then_some((Fit::View(more), start)));
            }
            let folder = parts.next().filter(|folder| folder.contains(char::is_numeric));
            keys.extend(folder.map(|folder| (Fit::Folder, loose(folder).join(" "))));
            for (fit, key) in keys.into_iter().filter(|(_, key)| !key.is_empty()) {
                known.entry(key).or_default().push((fit, picture));
            }
        }
        Self(known)
    }

    /// The readings of one name.
    pub fn keys(name: &str) -> Vec<Key> {
        let path = tidy(name);
        // A spreadsheet program may have made a decimal of a number.
        let path =
            path.strip_suffix(".0").filter(|rest| rest.parse::<u64>().is_ok()).unwrap_or(&path);
        let exact = exact_keys(path).into_iter();
        let mut keys: Vec<Key> = exact.map(|(fit, text)| Key { fit: Some(fit), text }).collect();
        // In an inventory number, a slash is a sign like any other.
        let is_file = without_ending(path) != path;
        if !is_file && !path.contains("://") {
            keys.retain(|key| !path.contains('/') || matches!(key.fit, Some(Fit::Path(_))));
        }
        let stem =
            if is_file { without_ending(path.rsplit('/').next().unwrap_or(path)) } else { path };
        keys.push(Key { fit: is_file.then_some(Fit::Loose), text: loose(stem).join(" ") });
        keys
    }

    pub fn has(&self, key: &Key) -> bool {
        self.0.contains_key(&key.text)
    }

    pub fn meant_by<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = (Fit, usize)> + 'a {
        let fits = |fit: Fit| key.fit.map_or(fit >= Fit::Loose, |only| fit == only);
        let named = self.0.get(&key.text).into_iter().flatten();
        named.filter(move |(fit, _)| fits(*fit)).map(|&(fit, picture)| (fit, picture as usize))
    }
}

/// One reading of a name.
#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    /// `None` for all the loose ways.
    fit: Option<Fit>,
    text: String,
}

/// A cell, and the names in it if it lists several.
pub fn names_in(cell: &str) -> impl Iterator<Item = &str> {
    let is_file = |name: &str| without_ending(&caseless(name)) != caseless(name);
    let lists_files = cell.contains(',') && cell.split(',').all(is_file);
    let listed =
        cell.split(move |sign| matches!(sign, ';' | '|' | '\n') || sign == ',' && lists_files);
    let listed = listed.filter(move |name| name.len() < cell.len());
    [cell].into_iter().chain(listed).filter(move |name| !name.is_empty() && cell.len() <= MAX_CELL)
}
