//! Adding on many machines.
//!
//! A [`Shard`] adds its share of the sources to a collection of its own, a [`ShardPart`], so that no
//! two machines write one file. [`Parts`] then adds the same sources to the real collection, in the
//! usual order and by the usual code, but takes listings, downloads and figures from the parts.

mod gathered;
mod listings;
mod merge;
mod part;

use std::{fmt, path::Path, str::FromStr};

use gestus_vision::{files, original};
pub use merge::Parts;
pub use part::{Order, Report, ShardPart, Stage};
use serde::{Deserialize, Serialize};

use crate::records::path_bytes;

/// Of a collection's folder, the one with its parts.
pub const FOLDER: &str = "parts";

/// One of so many shares of the pictures. The 0th is the last, so both ways of counting serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: u16,
    number: u16,
}

impl Shard {
    pub const MOST: u16 = 10_000;

    pub fn all(count: u16) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { count, number })
    }

    pub fn count(self) -> u16 {
        self.count
    }

    /// A picture stays with its shard however many others come or go, and so do all its pages.
    fn of(picture: &Path, count: u16) -> Self {
        let checksum = files::checksum(path_bytes(original::split_page(picture).0));
        let drawn = u32::from_str_radix(&checksum[..8], 16).expect("it is hexadecimal");
        Self { count, number: 1 + (drawn % u32::from(count)) as u16 }
    }

    pub fn has(self, picture: &Path) -> bool {
        Self::of(picture, self.count) == self
    }

    /// Where its part of this collection lies.
    pub fn folder(self, collection: &Path) -> std::path::PathBuf {
        collection.join(FOLDER).join(format!("{}-of-{}", self.number, self.count))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        match numbers {
            Some((number, count @ 1..=Self::MOST)) if number <= count => {
                Ok(Self { count, number: if number == 0 { count } else { number } })
            }
            _ => Err("give I/N, such as 3/8, with I at most N and N from 1 to 10000"),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_picture_has_one_shard_and_the_shares_are_about_equal() {
        let paths: Vec<String> = (0..3000).map(|number| format!("/scans/{number}.tif")).collect();
        let shares =
            Shard::all(3).map(|shard| paths.iter().filter(|path| shard.has(path.as_ref())).count());
        let shares: Vec<usize> = shares.collect();
        assert!(shares.iter().sum::<usize>() == 3000 && shares.iter().all(|&share| share > 900));
        for path in paths.iter().map(Path::new) {
            assert_eq!(Shard::of(&original::page_path(path, 2), 3), Shard::of(path, 3));
        }
        assert_eq!("0/3".parse::<Shard>(), "3/3".parse());
        assert!(
            ["4/3", "0/0", "1", "-1/3", "1/10001"]
                .iter()
                .all(|text| text.parse::<Shard>().is_err())
        );
    }
}
