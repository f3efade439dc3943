//! The smaller networks of the `fast` preset, distilled from those of `gestus-weights`.
//!
//! `LICENSE.md` gives their terms. Their recipes are in that crate.

/// The figure detector.
pub static DETECTOR: &[u8] = include_bytes!("../models/detector.safetensors");

/// The keypoint estimator.
pub static KEYPOINTS: &[u8] = include_bytes!("../models/keypoints.safetensors");
