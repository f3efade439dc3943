//! NP-MPJPE: how far apart two bodies are once one is moved, turned and scaled onto the other.

use gestus_pose::JointSet;
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use super::{Body, JOINTS};

/// Bodies nearer than this count as one pose.
pub const SAME_POSE: f32 = 0.1;

/// Raises a matrix to the power 4096, after which its leading eigenvector is all that is left.
const SQUARINGS: usize = 12;

/// The rotation that best takes `from` to `to`, given the sum of `to` times `from` transposed.
/// This is Horn's quaternion; `bound` is at least the size of any eigenvalue of his matrix.
fn best_rotation(covariance: Mat3, bound: f32) -> Quat {
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = covariance.to_cols_array_2d();
    let horn = Mat4::from_cols_array_2d(&[
        [xx - yy - zz, xy + yx, zx + xz, yz - zy],
        [xy + yx, yy - xx - zz, yz + zy, zx - xz],
        [zx + xz, yz + zy, zz - xx - yy, xy - yx],
        [yz - zy, zx - xz, xy - yx, xx + yy + zz],
    ]);
    let mut power = horn + Mat4::IDENTITY * bound;
    for _ in 0..SQUARINGS {
        power *= power.diagonal().element_sum().recip();
        power *= power;
    }
    Quat::from_vec4(power.col(power.diagonal().max_position()).normalize_or(Vec4::W))
}

impl Body {
    /// The mean distance of these joints from `other`'s, in this body's units.
    pub fn distance(&self, other: &Self, joints: JointSet) -> f32 {
        let pairs =
            || JOINTS.iter().filter(|&&joint| joints.has(joint)).map(|&j| (self[j], other[j]));
        let count = pairs().count() as f32;
        let sums = pairs().fold([Vec3::ZERO; 2], |[a, b], (to, from)| [a + to, b + from]);
        let centred = || pairs().map(|(to, from)| (to - sums[0] / count, from - sums[1] / count));
        let (mut covariance, mut to_size, mut from_size) = (Mat3::ZERO, 0.0, f32::MIN_POSITIVE);
        for (to, from) in centred() {
            covariance += Mat3::from_cols(to * from.x, to * from.y, to * from.z);
            to_size += to.length_squared();
            from_size += from.length_squared();
        }
        let turn = Mat3::from_quat(best_rotation(covariance, (to_size * from_size).sqrt()));
        let scale = (turn.transpose() * covariance).diagonal().element_sum() / from_size;
        centred().map(|(to, from)| to.distance(scale * (turn * from))).sum::<f32>() / count
    }
}
