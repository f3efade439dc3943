//! From a pose to the numbers that the network reads.

use gestus_pose::{
    Joint::{self, *},
    JointSet, Part, Pose, TooFewJoints, Visibility,
};
use glam::DVec2;

use crate::body::{JOINTS, POINTS, place};

/// The lines whose directions and lengths the network is given.
#[rustfmt::skip]
const LINES: [(Joint, Joint); 14] = [
    (LeftShoulder, RightShoulder), (LeftHip, RightHip),
    (LeftShoulder, Nose), (RightShoulder, Nose), (LeftHip, LeftShoulder), (RightHip, RightShoulder),
    (LeftShoulder, LeftElbow), (RightShoulder, RightElbow), (LeftElbow, LeftWrist), (RightElbow, RightWrist),
    (LeftHip, LeftKnee), (RightHip, RightKnee), (LeftKnee, LeftAnkle), (RightKnee, RightAnkle),
];

/// Per point its place, and whether it is absent or hidden; per line its direction and length;
/// and the part.
pub const INPUTS: usize = 4 * POINTS + 3 * LINES.len() + Part::ALL.len();

/// Points whose narrow spread is less than this share of their wide one lie on a line.
const FLAT: f64 = 1e-3;

/// The joints that an embedding is to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    pub part: Part,
    pub joints: JointSet,
}

impl From<Part> for Selection {
    fn from(part: Part) -> Self {
        Self { part, joints: part.joints() }
    }
}

impl Selection {
    /// These joints, in the smallest part that has them all.
    pub fn of_joints(joints: JointSet) -> Self {
        let parts = [Part::Upper, Part::Lower].into_iter();
        let part = parts.into_iter().find(|part| joints.iter().all(|joint| part.has(joint)));
        Self { part: part.unwrap_or_default(), joints }
    }

    /// Five points, or four of the lower body's six, or three of a user's own choice.
    fn fewest(self) -> usize {
        match self.part {
            _ if self != self.part.into() => 3,
            Part::Lower => 4,
            _ => 5,
        }
    }
}

fn point(pose: &Pose, joint: Joint) -> Option<DVec2> {
    pose[joint].present().map(|point| DVec2::new(point.x.into(), point.y.into()))
}

/// The points' centre, and their variances along their longest and their shortest axis.
fn spread(points: impl Iterator<Item = DVec2> + Clone) -> (DVec2, [f64; 2]) {
    let count = points.clone().count() as f64;
    let centre = points.clone().sum::<DVec2>() / count;
    let offsets = points.map(|point| point - centre);
    let squares = offsets.clone().map(|offset| offset * offset).sum::<DVec2>() / count;
    let across = offsets.map(|offset| offset.element_product()).sum::<f64>() / count;
    let (mean, half_gap) =
        (squares.element_sum() / 2.0, across.hypot((squares.x - squares.y) / 2.0));
    (centre, [mean + half_gap, mean - half_gap])
}

/// The network's input. Place and size are taken from whichever points there are, so a half
/// length needs no hips.
pub fn input(pose: &Pose, selection: Selection) -> Result<[f32; INPUTS], TooFewJoints> {
    let Selection { part, joints } = selection;
    let chosen = JOINTS.map(|joint| point(pose, joint).filter(|_| joints.has(joint)));
    if chosen.iter().flatten().count() < selection.fewest() {
        let absent = JOINTS.into_iter().filter(|&j| joints.has(j) && pose[j].present().is_none());
        return Err(TooFewJoints { part, absent: absent.collect() });
    }
    let (centre, [long, short]) = spread(chosen.iter().flatten().copied());
    // One limb may well be straight, but not a whole figure.
    let (_, [length, width]) = spread(JOINTS.iter().filter_map(|&joint| point(pose, joint)));
    if !(long.is_normal() && width > FLAT * FLAT * length) {
        return Err(TooFewJoints { part, absent: Vec::new() });
    }
    let scale = (long + short).sqrt();
    let points = chosen.map(|point| point.map(|point| ((point - centre) / scale).as_vec2()));

    // Some labels mark every joint as hidden, which then says nothing.
    let has_visible = pose.0.iter().any(|keypoint| keypoint.visibility == Visibility::Visible);
    let mut numbers = [0.0; INPUTS];
    let (of_points, rest) = numbers.split_at_mut(4 * POINTS);
    let (of_lines, of_part) = rest.split_at_mut(3 * LINES.len());
    for ((numbers, point), joint) in of_points.as_chunks_mut().0.iter_mut().zip(points).zip(JOINTS)
    {
        let hidden = has_visible && pose[joint].visibility == Visibility::Hidden;
        *numbers = point.map_or([0.0, 0.0, 1.0, 0.0], |at| [at.x, at.y, 0.0, hidden.into()]);
    }
    for (numbers, (from, to)) in of_lines.as_chunks_mut().0.iter_mut().zip(LINES) {
        if let Some((from, to)) = points[place(from)].zip(points[place(to)]) {
            // A line seen end on has no direction to speak of.
            let (line, length) = (to - from, to.distance(from));
            *numbers = [line.x / (length + 0.05), line.y / (length + 0.05), 2.0 * length - 1.0];
        }
    }
    of_part[part as usize] = 1.0;
    Ok(numbers)
}
