//! The orientation descriptor of Springstein et al. 2022: the directions of 26 pairs of joints.

use crate::{Affine, Joint, Part, Pose};

/// From the first joint to the second, by COCO index.
#[rustfmt::skip]
const PAIRS: [(usize, usize); 26] = [
    (0, 1), (0, 2), (2, 4), (1, 3), (6, 8), (8, 10), (5, 7), (7, 9), (12, 14), (14, 16), (11, 13), (13, 15),
    (6, 5), (6, 12), (5, 11), (12, 11),
    (0, 4), (0, 3), (6, 10), (5, 9), (12, 16), (11, 15),
    (9, 15), (10, 16), (0, 6), (0, 5),
];

/// Fewer directions than this say too little to rank by.
const MIN_PAIRS: usize = 3;

/// The squared distance charged for a direction that the query has and a candidate lacks: that of
/// two directions 60 degrees apart. Without it, a bust would be the best match for any figure
/// that holds its head the same way.
const MISSING_COST: f32 = 1.0;

/// 52 numbers: a unit vector per pair of joints, or zero where the pose lacks one of the two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptor(pub [[f32; 2]; PAIRS.len()]);

impl Descriptor {
    pub fn new(pose: &Pose) -> Self {
        Self(PAIRS.map(|(from, to)| {
            let direction = || {
                let (from, to) = (pose.0[from].present()?, pose.0[to].present()?);
                let (x, y) = (to.x - from.x, to.y - from.y);
                let length = (x * x + y * y).sqrt();
                length.is_normal().then(|| [x / length, y / length])
            };
            direction().unwrap_or_default()
        }))
    }
}

/// A pose has too little of the chosen part to search by.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the pose shows too little of the {part} body to search by ({}); choose another part or figure", self.cause())]
pub struct TooFewJoints {
    pub part: Part,
    pub absent: Vec<Joint>,
}

impl TooFewJoints {
    fn cause(&self) -> String {
        let names: Vec<_> =
            self.absent.iter().map(|joint| joint.name().replace('_', " ")).collect();
        match names.is_empty() {
            true => "its joints lie on one point or line".into(),
            false => format!("it has no {}", names.join(", ")),
        }
    }
}

/// How near a candidate is to a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    /// Smaller is nearer. Between descriptors, the root mean square distance of the directions:
    /// 0 if equal, 2 if opposite.
    pub distance: f32,
    /// Whether the query's mirror image is the nearer one.
    pub mirrored: bool,
}

/// A pose prepared for comparing with many others.
#[derive(Clone, Debug)]
pub struct Query {
    plain: Directions,
    mirrored: Directions,
}

/// The directions that a query has, each with its place in [`PAIRS`].
#[derive(Clone, Debug)]
struct Directions(Vec<(usize, [f32; 2])>);

impl Directions {
    fn new(pose: &Pose, part: Part) -> Self {
        let in_part =
            |(from, to): (usize, usize)| part.has(Joint::ALL[from]) && part.has(Joint::ALL[to]);
        let directions = Descriptor::new(pose).0.into_iter().enumerate();
        Self(directions.filter(|&(pair, unit)| in_part(PAIRS[pair]) && unit != [0.0; 2]).collect())
    }

    fn distance(&self, candidate: &Descriptor) -> Option<f32> {
        let (mut sum, mut shared) = (0.0, 0);
        for &(pair, [x, y]) in &self.0 {
            let other = candidate.0[pair];
            if other == [0.0; 2] {
                sum += MISSING_COST;
            } else {
                sum += (x - other[0]).powi(2) + (y - other[1]).powi(2);
                shared += 1;
            }
        }
        (shared >= MIN_PAIRS).then(|| (sum / self.0.len() as f32).sqrt())
    }
}

impl Query {
    pub fn new(pose: &Pose, part: Part) -> Result<Self, TooFewJoints> {
        let plain = Directions::new(pose, part);
        if plain.0.len() < MIN_PAIRS {
            let absent =
                Joint::ALL.into_iter().filter(|&j| part.has(j) && pose[j].present().is_none());
            return Err(TooFewJoints { part, absent: absent.collect() });
        }
        let mirrored = Directions::new(&pose.transformed(&Affine::scale(-1.0, 1.0)), part);
        Ok(Self { plain, mirrored })
    }

    /// From the pose as it is, or `None` if it shares too little with the candidate.
    pub fn distance(&self, candidate: &Descriptor) -> Option<f32> {
        self.plain.distance(candidate)
    }

    /// The nearer of the pose and its mirror image, or `None` if they share too little with the
    /// candidate.
    pub fn compare(&self, candidate: &Descriptor) -> Option<Likeness> {
        [(&self.plain, false), (&self.mirrored, true)]
            .into_iter()
            .filter_map(|(side, mirrored)| {
                Some(Likeness { distance: side.distance(candidate)?, mirrored })
            })
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
