//! Keypoints, poses and figures.

use std::ops::{Index, IndexMut};

use crate::{Affine, Joint, JointSet, Point, Rect};

/// Whether a joint can be seen. The numbers are COCO's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// Outside the picture, or so covered that it cannot be placed.
    #[default]
    Absent = 0,
    /// In the picture, behind something.
    Hidden = 1,
    Visible = 2,
}

impl Visibility {
    /// 0 is absent and 1 is hidden; any other positive number, such as another program's
    /// confidence, is visible.
    pub fn from_coco(flag: f32) -> Self {
        match flag {
            ..=0.0 => Self::Absent,
            1.0 => Self::Hidden,
            _ => Self::Visible,
        }
    }
}

/// Where a joint is. An absent joint's point is a guess at best.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keypoint {
    pub point: Point,
    pub visibility: Visibility,
    /// From 0 to 1: that the joint is in the picture, and near this point.
    pub confidence: f32,
}

impl Keypoint {
    /// The point, unless the joint is absent.
    pub fn present(&self) -> Option<Point> {
        (self.visibility != Visibility::Absent).then_some(self.point)
    }
}

/// One keypoint per joint; index it by [`Joint`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose(pub [Keypoint; Joint::COUNT]);

/// Why a list of numbers is no pose.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum InvalidPose {
    #[error("a pose has 51 numbers (x, y and visibility for each of the 17 COCO joints), not {0}")]
    Length(usize),
    #[error("the {} has a number that is not finite", .0.name())]
    NotFinite(Joint),
}

impl Pose {
    /// Reads COCO's triples of x, y and visibility.
    pub fn from_coco(numbers: &[f32]) -> Result<Self, InvalidPose> {
        if numbers.len() != 3 * Joint::COUNT {
            return Err(InvalidPose::Length(numbers.len()));
        }
        let mut pose = Self::default();
        for (joint, &[x, y, flag]) in Joint::ALL.into_iter().zip(numbers.as_chunks().0) {
            if ![x, y, flag].iter().all(|number| number.is_finite()) {
                return Err(InvalidPose::NotFinite(joint));
            }
            let visibility = Visibility::from_coco(flag);
            pose[joint] =
                Keypoint { point: Point::new(x, y), visibility, confidence: flag.clamp(0.0, 1.0) };
        }
        Ok(pose)
    }

    /// COCO's triples of x, y and visibility.
    pub fn to_coco(&self) -> Vec<f32> {
        self.0.iter().flat_map(|k| [k.point.x, k.point.y, f32::from(k.visibility as u8)]).collect()
    }

    /// The pose with every absent joint at the origin, as COCO annotations have them.
    pub fn without_guesses(&self) -> Self {
        Self(self.0.map(|k| Keypoint { point: k.present().unwrap_or_default(), ..k }))
    }

    /// The points of the joints that are in the picture.
    pub fn points(&self) -> impl Iterator<Item = Point> + '_ {
        self.0.iter().filter_map(Keypoint::present)
    }

    /// The bones whose two ends are in the picture.
    pub fn bones(&self) -> impl Iterator<Item = (Joint, Joint)> + '_ {
        Joint::BONES
            .into_iter()
            .filter(|&(a, b)| self[a].present().and(self[b].present()).is_some())
    }

    /// The pose in another frame. A map that mirrors swaps left and right.
    pub fn transformed(&self, map: &Affine) -> Self {
        let mirrors = map.determinant() < 0.0;
        Self(Joint::ALL.map(|joint| {
            let keypoint = self[if mirrors { joint.opposite() } else { joint }];
            Keypoint { point: map.apply(keypoint.point), ..keypoint }
        }))
    }

    /// The pose with the joints outside `bounds` absent.
    pub fn within(&self, bounds: &Rect) -> Self {
        Self(self.0.map(|keypoint| match bounds.contains(keypoint.point) {
            true => keypoint,
            false => Keypoint { visibility: Visibility::Absent, confidence: 0.0, ..keypoint },
        }))
    }

    /// The pose with all other joints absent.
    pub fn only(&self, joints: JointSet) -> Self {
        Self(
            Joint::ALL
                .map(|joint| if joints.has(joint) { self[joint] } else { Keypoint::default() }),
        )
    }

    /// The pose with left and right exchanged for these joints and their opposites.
    pub fn swapped(&self, joints: &[Joint]) -> Self {
        let mut pose = *self;
        joints.iter().for_each(|&joint| pose.0.swap(joint as usize, joint.opposite() as usize));
        pose
    }

    /// Fails on the first joint in the picture whose place is not finite.
    pub fn check_finite(&self) -> Result<(), InvalidPose> {
        let is_broken = |joint: &Joint| {
            self[*joint]
                .present()
                .is_some_and(|point| !(point.x.is_finite() && point.y.is_finite()))
        };
        Joint::ALL
            .into_iter()
            .find(is_broken)
            .map_or(Ok(()), |joint| Err(InvalidPose::NotFinite(joint)))
    }

    /// The mean confidence of the joints in the picture, or 0 if there are none.
    pub fn confidence(&self) -> f32 {
        let sum: f32 = self.0.iter().filter(|k| k.present().is_some()).map(|k| k.confidence).sum();
        sum / self.points().count().max(1) as f32
    }
}

impl Index<Joint> for Pose {
    type Output = Keypoint;

    fn index(&self, joint: Joint) -> &Keypoint {
        &self.0[joint as usize]
    }
}

impl IndexMut<Joint> for Pose {
    fn index_mut(&mut self, joint: Joint) -> &mut Keypoint {
        &mut self.0[joint as usize]
    }
}

/// A human figure in an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    pub bbox: Rect,
    /// From 0 to 1: that this is a figure. For a given box, the confidence of the pose.
    pub score: f32,
    pub pose: Pose,
}
