//! Figures and poses: their geometry, how alike two are, and how COCO writes and scores them.
//!
//! Coordinates are pixels of the full-size image after its orientation tag is applied, with the
//! origin at the top left corner of the top left pixel.

pub mod coco;
mod descriptor;
mod geometry;
mod joint;
mod part;
mod pose;
pub mod scores;

pub use descriptor::{Descriptor, Likeness, Query, TooFewJoints};
pub use geometry::{Affine, Point, Rect};
pub use joint::{Joint, JointSet};
pub use part::Part;
pub use pose::{Figure, InvalidPose, Keypoint, Pose, Visibility};
