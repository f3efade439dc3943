//! Poses in space: 13 points, with y up, the origin between the hips and a trunk about 1 long.
//! A body that faces along z has its left along x.

mod camera;
mod kinds;
pub mod mocap;
mod procrustes;
pub(crate) mod rig;
mod synthesis;

use std::ops::Index;

pub use camera::{Camera, shaken};
use gestus_pose::Joint::{self, *};
use glam::{Mat3, Vec3};
pub use kinds::{Arms, Stance};
pub use procrustes::SAME_POSE;
pub use synthesis::{Synthesis, normal};

pub const POINTS: usize = 13;

/// The joints of a body, and those that the embedding reads: all but eyes and ears.
pub const JOINTS: [Joint; POINTS] = [
    Nose,
    LeftShoulder,
    RightShoulder,
    LeftElbow,
    RightElbow,
    LeftWrist,
    RightWrist,
    LeftHip,
    RightHip,
    LeftKnee,
    RightKnee,
    LeftAnkle,
    RightAnkle,
];

/// A point for each of [`JOINTS`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body(pub [Vec3; POINTS]);

/// A joint's place in [`JOINTS`]. Eyes and ears count as the nose.
pub(crate) fn place(joint: Joint) -> usize {
    (joint as usize).saturating_sub(4)
}

/// The left joint and the right one.
fn pair(left: Joint) -> [Joint; 2] {
    [left, left.opposite()]
}

/// 1 on the left and -1 on the right: the sign of x that leads outward.
fn outward(joint: Joint) -> Vec3 {
    Vec3::new(if joint.is_left() { 1.0 } else { -1.0 }, 1.0, 1.0)
}

impl Index<Joint> for Body {
    type Output = Vec3;

    fn index(&self, joint: Joint) -> &Vec3 {
        &self.0[place(joint)]
    }
}

impl Body {
    /// The point between the shoulders.
    pub fn neck(&self) -> Vec3 {
        self[LeftShoulder].midpoint(self[RightShoulder])
    }

    /// Where the bone that ends in this joint starts.
    fn root(&self, joint: Joint) -> Vec3 {
        match joint {
            LeftHip | RightHip => Vec3::ZERO,
            _ if joint <= RightShoulder => self.neck(),
            _ => self.0[place(joint) - 2],
        }
    }

    /// The bone that ends in this joint.
    pub fn bone(&self, joint: Joint) -> Vec3 {
        self[joint] - self.root(joint)
    }

    /// The body with another spine, and each bone as `reshape` makes it. A pair of shoulders or
    /// hips stays in line, as its left bone says.
    pub fn reshaped(&self, spine: Vec3, mut reshape: impl FnMut(Joint, Vec3) -> Vec3) -> Self {
        let mut body = Self::default();
        for (at, joint) in JOINTS.into_iter().enumerate() {
            body.0[at] = match joint {
                RightShoulder => 2.0 * spine - body[LeftShoulder],
                RightHip => -body[LeftHip],
                Nose | LeftShoulder => spine + reshape(joint, self.bone(joint)),
                _ => body.root(joint) + reshape(joint, self.bone(joint)),
            };
        }
        body
    }

    /// The trunk's own axes: to its left, up the spine, and forward.
    pub fn trunk(&self) -> Mat3 {
        let up = self.neck().normalize_or(Vec3::Y);
        let forward = self.bone(LeftShoulder).cross(up).normalize_or(Vec3::Z);
        Mat3::from_cols(up.cross(forward), up, forward)
    }

    pub fn turned(&self, rotation: Mat3) -> Self {
        Self(self.0.map(|point| rotation * point))
    }

    /// The body turned so that its trunk is upright and faces along z.
    pub fn squared(&self) -> Self {
        self.turned(self.trunk().transpose())
    }

    pub fn mirrored(&self) -> Self {
        Self(JOINTS.map(|joint| self[joint.opposite()] * outward(RightHip)))
    }

    /// The body with these bones as `other` holds them against its own trunk.
    fn borrowing(&self, joints: &[Joint], other: &Self) -> Self {
        let turn = self.trunk() * other.trunk().transpose();
        self.reshaped(self.neck(), |joint, bone| match joints.contains(&joint) {
            true => turn * other.bone(joint).normalize_or_zero() * bone.length(),
            false => bone,
        })
    }
}
