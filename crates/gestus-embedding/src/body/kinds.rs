//! The broad kinds of posture, told from a body's geometry. A body between two kinds has none.

use gestus_pose::Joint::{self, *};
use glam::Vec3;

use super::{Body, outward, pair};

/// How a body rests on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Standing,
    Sitting,
    Kneeling,
    Lying,
    Crouching,
}

/// What the arms do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arms {
    Down,
    Lap,
    Chest,
    Head,
    Hip,
    OneOut,
    Spread,
    OneRaised,
    BothRaised,
}

/// Degrees from straight down.
fn slope(direction: Vec3) -> f32 {
    direction.angle_between(Vec3::NEG_Y).to_degrees()
}

impl Stance {
    /// As labels spell them, in the order of the variants.
    pub const NAMES: [&str; 5] = ["standing", "sitting", "kneeling", "lying", "crouching"];

    pub fn of(body: &Body) -> Option<Self> {
        let (spine, feet) = (body.neck(), body[LeftAnkle].midpoint(body[RightAnkle]));
        let supports = [LeftShoulder, LeftHip, LeftKnee, LeftAnkle].into_iter().flat_map(pair);
        let ground = supports.map(|joint| body[joint].y).fold(0.0, f32::min);
        let (tilt, seat) = (slope(-spine), -ground);
        let legs = [(LeftKnee, LeftAnkle), (RightKnee, RightAnkle)];
        let thighs = legs.map(|(knee, _)| slope(body.bone(knee)));
        let flexed =
            legs.map(|(knee, ankle)| body.bone(knee).angle_between(body.bone(ankle)).to_degrees());
        let (lower_thigh, mean_thigh) = (thighs[0].min(thighs[1]), thighs[0].midpoint(thighs[1]));
        let kneels = |side: usize| {
            let (knee, ankle) = legs[side];
            body[knee].y - ground < 0.3
                && thighs[side] < 72.0
                && slope(body.bone(ankle)) > 65.0
                && flexed[side] > 55.0
        };
        let stretched = spine.angle_between(feet).to_degrees() > 100.0 && slope(feet) > 48.0;

        if tilt > 125.0 {
            None
        } else if (tilt > 32.0 && mean_thigh > 50.0 && stretched)
            || (tilt > 65.0 && seat < 0.5 && spine.y - ground < 0.7)
        {
            Some(Self::Lying)
        } else if kneels(0) || kneels(1) {
            Some(Self::Kneeling)
        } else if flexed[0].min(flexed[1]) > 118.0 && slope(feet) < 50.0 && seat > 0.25 {
            Some(Self::Crouching)
        } else if lower_thigh > 48.0 && mean_thigh > 58.0 && tilt < 60.0 {
            Some(Self::Sitting)
        } else {
            (lower_thigh < 40.0 && seat > 1.15).then_some(Self::Standing)
        }
    }
}

impl Arms {
    /// As labels spell them, in the order of the variants.
    pub const NAMES: [&str; 9] =
        ["down", "lap", "chest", "head", "hip", "one_out", "spread", "one_raised", "both_raised"];

    pub fn of(body: &Body) -> Option<Self> {
        use Arms::*;
        let body = body.squared();
        let arms =
            [(LeftElbow, LeftWrist), (RightElbow, RightWrist)].map(|arm| Self::of_one(&body, arm));
        let count = |kind| arms.iter().filter(|&&arm| arm == Some(kind)).count();
        let wide = body[LeftWrist].distance(body[RightWrist]) > 1.6;
        match (count(OneRaised), count(Head), count(OneOut)) {
            (2, ..) => Some(BothRaised),
            (1, 0, 1) if wide => None,
            (1, ..) => Some(OneRaised),
            (_, 1.., _) => Some(Head),
            (.., 2) => wide.then_some(Spread),
            (.., 1) => Some(OneOut),
            _ if count(Hip) > 0 => Some(Hip),
            _ if count(Chest) > 0 => Some(Chest),
            _ if count(Lap) == 2 => Some(Lap),
            _ => (count(Down) == 2).then_some(Down),
        }
    }

    /// What one arm of an upright body does.
    fn of_one(body: &Body, (elbow, wrist): (Joint, Joint)) -> Option<Self> {
        let from_neck = |joint| (body[joint] - body.neck()) * outward(joint);
        let (hand, reach) = (from_neck(wrist), body.bone(elbow) + body.bone(wrist));
        let Vec3 { x: out, y: up, z: forward } = hand;
        let away = reach.x.hypot(reach.z);
        if hand.distance(Vec3::new(0.0, 0.33, 0.08)) < 0.44 {
            Some(Self::Head)
        } else if up > 0.12 && (up > 0.35 || away < 0.85) {
            Some(Self::OneRaised)
        } else if up > -0.52 && out < 0.36 && (0.05..0.58).contains(&forward) {
            Some(Self::Chest)
        } else if up < -0.5 && out < 0.5 && forward.abs() < 0.22 && from_neck(elbow).x > out + 0.22
        {
            Some(Self::Hip)
        } else if up < -0.52 && out < 0.3 && (0.17..0.62).contains(&forward) {
            Some(Self::Lap)
        } else if slope(reach) < 26.0 && reach.length() > 0.8 {
            Some(Self::Down)
        } else {
            (away > 0.62).then_some(Self::OneOut)
        }
    }
}
