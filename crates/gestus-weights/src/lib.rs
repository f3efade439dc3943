//! The trained weights that Gestus ships: adapters and heads for DINOv2-small, as safetensors.
//!
//! `LICENSE.md` gives their terms, and `recipes/` the recipes that trained them.

/// The figure detector.
pub static DETECTOR: &[u8] = include_bytes!("../models/detector.safetensors");

/// The keypoint estimator.
pub static KEYPOINTS: &[u8] = include_bytes!("../models/keypoints.safetensors");

/// The view-invariant embedding of poses, which needs no base weights.
pub static EMBEDDING: &[u8] = include_bytes!("../models/embedding.safetensors");
