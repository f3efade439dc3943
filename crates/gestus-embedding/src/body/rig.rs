//! A mannequin, posed by a few numbers that a person can write.

use gestus_pose::Joint::*;
use glam::{Mat3, Vec3};
use serde::Deserialize;

use super::{Body, outward, pair, place};

const HEAD: Vec3 = Vec3::new(0.0, 0.35, 0.18);
const SHOULDER: Vec3 = Vec3::new(0.34, 0.0, 0.0);
const HIP: Vec3 = Vec3::new(0.19, 0.0, 0.0);
const UPPER_ARM: f32 = 0.57;
const FOREARM: f32 = 0.5;
const THIGH: f32 = 0.8;
const SHIN: f32 = 0.82;

/// Thigh and shin in degrees from hanging straight down: forward, and outward.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leg {
    pub thigh: [f32; 2],
    pub shin: [f32; 2],
}

/// Places from between the shoulders: outward, up the spine, and forward.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub elbow: [f32; 3],
    pub wrist: [f32; 3],
}

/// Of each pair, the left comes first.
#[derive(Clone, Copy, Debug)]
pub struct Rig {
    pub legs: [Leg; 2],
    pub arms: [Arm; 2],
    /// Degrees by which the trunk leans against the legs: forward, and to its left.
    pub bend: [f32; 2],
    /// The same for the whole body.
    pub lay: [f32; 2],
}

fn hanging(degrees: [f32; 2]) -> Vec3 {
    let [(forward_sin, forward_cos), (out_sin, out_cos)] =
        degrees.map(|d| d.to_radians().sin_cos());
    Vec3::new(out_sin, -out_cos * forward_cos, out_cos * forward_sin)
}

fn leaning([forward, left]: [f32; 2]) -> Mat3 {
    Mat3::from_rotation_x(forward.to_radians()) * Mat3::from_rotation_z(-left.to_radians())
}

impl Arm {
    /// Elbow and wrist, as near to their places as the bones allow.
    fn reach(&self) -> [Vec3; 2] {
        let (along, length) = (Vec3::from(self.wrist) - SHOULDER).normalize_and_length();
        let length = length.clamp(0.25, 0.999 * (UPPER_ARM + FOREARM));
        let aside = (Vec3::from(self.elbow) - SHOULDER).reject_from_normalized(along);
        let foot = (length.powi(2) + UPPER_ARM.powi(2) - FOREARM.powi(2)) / (2.0 * length);
        let height = (UPPER_ARM.powi(2) - foot.powi(2)).sqrt();
        [along * foot + aside.normalize_or_zero() * height, along * length].map(|at| SHOULDER + at)
    }
}

impl Rig {
    pub fn body(&self) -> Body {
        let (mut body, trunk) = (Body::default(), leaning(self.bend));
        body.0[place(Nose)] = trunk * (Vec3::Y + HEAD);
        for (shoulder, arm) in pair(LeftShoulder).into_iter().zip(self.arms) {
            let [elbow, wrist] = arm.reach();
            for (step, point) in [SHOULDER, elbow, wrist].into_iter().enumerate() {
                body.0[place(shoulder) + 2 * step] = trunk * (Vec3::Y + point * outward(shoulder));
            }
        }
        for (hip, leg) in pair(LeftHip).into_iter().zip(self.legs) {
            let knee = HIP + THIGH * hanging(leg.thigh);
            for (step, point) in
                [HIP, knee, knee + SHIN * hanging(leg.shin)].into_iter().enumerate()
            {
                body.0[place(hip) + 2 * step] = point * outward(hip);
            }
        }
        body.turned(leaning(self.lay))
    }
}
