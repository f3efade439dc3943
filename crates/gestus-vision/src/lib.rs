//! From a picture to its figures and their poses.
//!
//! [`Estimator`] is the whole stage. Its two halves, [`Detector`] and [`KeypointEstimator`], work
//! alone as well. The [`network`] module holds the definitions that the trainer shares.

pub mod base;
pub mod detector;
mod error;
mod estimator;
pub mod files;
mod foreign;
pub mod keypoints;
mod model;
pub mod network;
pub mod overlay;
mod picture;
mod preset;
mod runner;
pub mod sets;
mod trained;
pub mod view;
pub mod workers;

pub use detector::{Detection, Detector};
pub use error::Error;
pub use estimator::{DEFAULT_MIN_SCORE, Estimator};
pub use keypoints::KeypointEstimator;
pub use model::Models;
pub use picture::{Picture, PictureError, jpeg, original};
pub use preset::Preset;
pub use runner::{Accelerator, Runner};
pub use trained::Trained;
