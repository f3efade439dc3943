//! The support poses, as their TOML file has them.

use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
};

use gestus_pose::Part;
use serde::Deserialize;

use crate::body::{
    Body,
    rig::{Arm, Leg, Rig},
};

/// A file with more poses, all arms tried, is refused.
const MAX_BODIES: usize = 10_000;

/// One pose of the file. Of a pair of names, the left comes first.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub notations: Vec<String>,
    legs: Option<[String; 2]>,
    #[serde(default)]
    arms: Vec<String>,
    #[serde(default)]
    bend: [f32; 2],
    #[serde(default)]
    lay: [f32; 2],
}

/// What each notation looks like, and how near a figure must come to it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Support {
    pub(super) threshold: BTreeMap<Part, f32>,
    pub(super) margin: f32,
    pub(super) handicap: BTreeMap<String, f32>,
    any_arms: Vec<[String; 2]>,
    any_arm: Vec<String>,
    pub(super) pose: Vec<Entry>,
    legs: BTreeMap<String, Leg>,
    arms: BTreeMap<String, Arm>,
}

/// Iconclass has arms under 31A25 and legs under 31A26.
pub fn part_of(notation: &str) -> Part {
    match notation.replacen("AA", "A", 1).get(..5) {
        Some("31A25") => Part::Upper,
        Some("31A26") => Part::Lower,
        _ => Part::Whole,
    }
}

/// The notation, and that for one arm where it is for both.
pub(super) fn implied(notation: &str) -> [String; 2] {
    [notation.into(), notation.replacen("31AA", "31A", 1)]
}

impl Support {
    /// The text of the shipped file.
    pub const SHIPPED: &str = include_str!("../../data/support.toml");

    pub fn shipped() -> Self {
        Self::SHIPPED.parse().expect("the shipped support poses are valid")
    }

    /// The notations that a figure can get.
    pub fn notations(&self) -> BTreeSet<String> {
        self.pose
            .iter()
            .flat_map(|entry| &entry.notations)
            .flat_map(|notation| implied(notation))
            .collect()
    }

    /// An entry with each of the arms that it leaves open.
    fn variants(&self, entry: &Entry) -> Result<Vec<Rig>, String> {
        fn named<T: Copy>(
            limbs: &BTreeMap<String, T>,
            [left, right]: [&String; 2],
        ) -> Result<[T; 2], String> {
            let find = |name| limbs.get(name).copied().ok_or(format!("no limb is called {name:?}"));
            Ok([find(left)?, find(right)?])
        }
        let arms: Vec<[&String; 2]> = match &entry.arms[..] {
            [] => self.any_arms.iter().map(<[String; 2]>::each_ref).collect(),
            [one] => self
                .any_arm
                .iter()
                .filter(|&other| other != one)
                .map(|other| [one, other])
                .collect(),
            [left, right] => vec![[left, right]],
            _ => return Err("a pose has more than two arms".into()),
        };
        let legs =
            entry.legs.as_ref().map(|legs| named(&self.legs, legs.each_ref())).transpose()?;
        let Entry { bend, lay, .. } = *entry;
        let rig = |arms| {
            Ok(Rig { legs: legs.unwrap_or_default(), arms: named(&self.arms, arms)?, bend, lay })
        };
        arms.into_iter().map(rig).collect()
    }

    fn checked_variants(&self, entry: &Entry) -> Vec<Rig> {
        self.variants(entry).expect("the names were checked when the file was read")
    }

    /// An entry's bodies; there is at least one.
    pub(super) fn bodies(&self, entry: &Entry) -> Vec<Body> {
        self.checked_variants(entry).iter().map(Rig::body).collect()
    }

    /// The poses with legs, and the pairs of arms of all poses.
    pub(crate) fn rigs(&self) -> (Vec<Rig>, Vec<[Arm; 2]>) {
        let with_legs = self.pose.iter().filter(|entry| entry.legs.is_some());
        let rigs = self.pose.iter().flat_map(|entry| self.checked_variants(entry));
        (
            with_legs.map(|entry| self.checked_variants(entry)[0]).collect(),
            rigs.map(|rig| rig.arms).collect(),
        )
    }

    fn check(&self) -> Result<(), String> {
        let mut count = 0;
        for (entry, number) in self.pose.iter().zip(1..) {
            let in_pose = |problem| format!("pose {number}: {problem}");
            let rigs = self.variants(entry).map_err(in_pose)?;
            count += rigs.len();
            if rigs.is_empty()
                || !rigs.iter().all(|rig| rig.body().0.iter().all(|point| point.is_finite()))
            {
                return Err(in_pose("it needs arms, and numbers that are finite".into()));
            } else if count > MAX_BODIES {
                return Err(format!("it has more than {MAX_BODIES} poses"));
            }
            let is_foreign = |n: &&String| {
                !n.starts_with("31A") || !n.chars().all(|c| c.is_ascii_digit() || c == 'A')
            };
            if let Some(notation) = entry.notations.iter().find(is_foreign) {
                return Err(in_pose(format!("{notation:?} is no notation below 31A")));
            }
            let is_female = |n: &&String| n.starts_with("31AA") && part_of(n) != Part::Upper;
            if let Some(notation) = entry.notations.iter().find(is_female) {
                return Err(in_pose(format!(
                    "{notation} means a female figure, which no pose tells"
                )));
            }
        }
        let shares = self.threshold.values().chain(self.handicap.values()).chain([&self.margin]);
        match self.threshold.len() == Part::ALL.len()
            && shares.into_iter().all(|n| (0.0..=1.0).contains(n))
        {
            true => Ok(()),
            false => {
                Err("each part's threshold, the margin and the handicaps must be from 0 to 1"
                    .into())
            }
        }
    }
}

impl FromStr for Support {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let support: Self = crate::from_toml(text)?;
        support.check().map(|()| support)
    }
}
