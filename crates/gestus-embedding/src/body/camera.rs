//! From a body to the pose that a picture shows of it.

use gestus_pose::{Keypoint, Point, Pose, Visibility};
use glam::Mat3;
use rand::{Rng, RngExt};

use super::{Body, JOINTS, normal};

/// The estimator's median error for a visible and for a hidden joint, in trunk lengths. Errors
/// are log-normal, with a deviation of 1.
const ERRORS: [f32; 2] = [0.05, 0.14];

/// A point of view, in degrees. At 0, 0, 0 it looks at the front of a body that faces along z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub azimuth: f32,
    /// Positive from above.
    pub elevation: f32,
    pub roll: f32,
    /// In trunk lengths.
    pub distance: f32,
}

impl Camera {
    /// A painter's usual place: a little above, and well back.
    pub fn at(azimuth: f32) -> Self {
        Self { azimuth, elevation: 8.0, roll: 0.0, distance: 12.0 }
    }

    /// Any of Pr-VIPE's cameras: all around, and up to 30 degrees high, low or askew.
    pub fn any(random: &mut impl Rng) -> Self {
        Self {
            azimuth: random.random_range(-180.0..180.0),
            elevation: random.random_range(-30.0..30.0),
            roll: random.random_range(-30.0..30.0),
            distance: random.random_range(6.0..20.0),
        }
    }

    /// A painter's: nearly level, and mostly in front of the body.
    pub fn painters(body: &Body, random: &mut impl Rng) -> Self {
        let [around, up, askew]: [f32; 3] = std::array::from_fn(|_| normal(1.0, random));
        let (any, trunk) = (Self::any(random), body.trunk());
        // A body on its back or front faces the sky or the ground, and is seen from its side.
        let side = if random.random() { trunk.x_axis } else { -trunk.x_axis };
        let lies = trunk.y_axis.y.abs() < 0.8 && trunk.z_axis.y.abs() > trunk.x_axis.y.abs();
        let (ahead, spread) = if lies { (side, 30.0) } else { (trunk.z_axis, 55.0) };
        let facing = ahead.x.atan2(ahead.z).to_degrees() + spread * around;
        let azimuth = if random.random_bool(0.8) { facing } else { any.azimuth };
        Self { azimuth, elevation: 8.0 + 10.0 * up, roll: 4.0 * askew, ..any }
    }

    /// The body in the camera's frame: x to the right, y up and z towards the camera.
    pub fn view(&self, body: &Body) -> Body {
        body.turned(
            Mat3::from_rotation_z(self.roll.to_radians())
                * Mat3::from_rotation_x(self.elevation.to_radians())
                * Mat3::from_rotation_y(-self.azimuth.to_radians()),
        )
    }

    /// The pose in the picture, in trunk lengths from between the hips.
    pub fn project(&self, body: &Body) -> Pose {
        let mut pose = Pose::default();
        for (joint, point) in JOINTS.into_iter().zip(self.view(body).0) {
            let scale = self.distance / (self.distance - point.z);
            let point = Point::new(scale * point.x, -scale * point.y);
            pose[joint] = Keypoint { point, visibility: Visibility::Visible, confidence: 1.0 };
        }
        pose
    }
}

/// The pose with each joint off by an estimator's error, `unit` being a trunk's length.
pub fn shaken(mut pose: Pose, unit: f32, random: &mut impl Rng) -> Pose {
    for joint in JOINTS {
        let keypoint = &mut pose[joint];
        let median = ERRORS[usize::from(keypoint.visibility == Visibility::Hidden)];
        let length = unit * median * normal(1.0, random).min(2.2).exp();
        let (sin, cos) = random.random_range(0.0..std::f32::consts::TAU).sin_cos();
        keypoint.point =
            Point::new(keypoint.point.x + length * cos, keypoint.point.y + length * sin);
    }
    pose
}
