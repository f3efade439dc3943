//! The 17 joints of the COCO skeleton.

use std::str::FromStr;

/// A joint, in COCO's order. Left is the figure's own left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Joint {
    Nose,
    LeftEye,
    RightEye,
    LeftEar,
    RightEar,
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
}

use Joint::*;

impl Joint {
    pub const COUNT: usize = 17;

    pub const ALL: [Self; Self::COUNT] = [
        Nose,
        LeftEye,
        RightEye,
        LeftEar,
        RightEar,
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

    /// The lines of a drawn skeleton.
    pub const BONES: [(Self, Self); 16] = [
        (LeftShoulder, RightShoulder),
        (LeftHip, RightHip),
        (LeftShoulder, LeftHip),
        (RightShoulder, RightHip),
        (LeftHip, LeftKnee),
        (RightHip, RightKnee),
        (LeftKnee, LeftAnkle),
        (RightKnee, RightAnkle),
        (LeftShoulder, LeftElbow),
        (RightShoulder, RightElbow),
        (LeftElbow, LeftWrist),
        (RightElbow, RightWrist),
        (Nose, LeftEye),
        (Nose, RightEye),
        (LeftEye, LeftEar),
        (RightEye, RightEar),
    ];

    /// COCO's name for the joint.
    pub fn name(self) -> &'static str {
        [
            "nose",
            "left_eye",
            "right_eye",
            "left_ear",
            "right_ear",
            "left_shoulder",
            "right_shoulder",
            "left_elbow",
            "right_elbow",
            "left_wrist",
            "right_wrist",
            "left_hip",
            "right_hip",
            "left_knee",
            "right_knee",
            "left_ankle",
            "right_ankle",
        ][self as usize]
    }

    pub fn is_left(self) -> bool {
        self as usize % 2 == 1
    }

    /// The same joint on the other side of the body.
    pub fn opposite(self) -> Self {
        match self {
            Nose => Nose,
            left if left.is_left() => Self::ALL[left as usize + 1],
            right => Self::ALL[right as usize - 1],
        }
    }
}

/// Some of the joints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JointSet(u32);

impl JointSet {
    pub fn has(self, joint: Joint) -> bool {
        self.0 >> joint as u32 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Joint> {
        Joint::ALL.into_iter().filter(move |&joint| self.has(joint))
    }

    /// The same joints on the other side of the body.
    pub fn opposite(self) -> Self {
        self.iter().map(Joint::opposite).collect()
    }
}

impl FromIterator<Joint> for JointSet {
    fn from_iter<I: IntoIterator<Item = Joint>>(joints: I) -> Self {
        Self(joints.into_iter().fold(0, |bits, joint| bits | 1 << joint as u32))
    }
}

/// COCO's names between commas. A name without its side, such as `knee` or `knees`, means both.
impl FromStr for JointSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut joints = Vec::new();
        for word in text.split(',') {
            let name = word.trim().to_lowercase().replace([' ', '-'], "_");
            let is_meant = |joint: &Joint| {
                let sideless = joint.name().split_once('_').map(|(_, rest)| rest);
                joint.name() == name || sideless == Some(name.trim_end_matches('s'))
            };
            let known = joints.len();
            joints.extend(Joint::ALL.into_iter().filter(is_meant));
            if joints.len() == known {
                return Err(format!(
                    "{word:?} is no joint; give names such as left_wrist or knees"
                ));
            }
        }
        Ok(joints.into_iter().collect())
    }
}
