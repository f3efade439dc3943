//! What Iconclass calls the notations that have support poses, and those above them.

use std::{collections::HashMap, sync::OnceLock};

use serde::{Deserialize, Serialize};

/// From Iconclass (CC0): the notation, and its name in each [`Language`].
const TABLE: &str = include_str!("../../data/names.tsv");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    De,
    Fr,
    It,
}

/// Each notation with its name, a parent before its children.
pub fn notations(language: Language) -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().skip(1).filter_map(move |line| {
        let mut cells = line.split('\t');
        cells.next().zip(cells.nth(language as usize))
    })
}

pub fn name(notation: &str, language: Language) -> Option<&'static str> {
    static NAMES: [OnceLock<HashMap<&str, &str>>; 4] = [const { OnceLock::new() }; 4];
    NAMES[language as usize].get_or_init(|| notations(language).collect()).get(notation).copied()
}
