//! Training of the detector and the keypoint network, from COCO files and unlabelled pictures.
//!
//! A [`Recipe`] describes a run, and [`Run::train`] carries it out. The [`embedding`] of poses and
//! the transfer of [`style`] have their own two.

mod augment;
mod autodiff;
mod checkpoint;
mod data;
mod device;
pub mod embedding;
mod error;
mod gpu;
#[cfg(test)]
mod gradient_tests;
mod history;
mod kernels;
mod learner;
mod optimiser;
mod plain;
mod plot;
mod random;
pub mod recipe;
#[cfg(test)]
mod reference_tests;
mod sampler;
mod start;
mod stem;
mod steps;
pub mod style;
mod task;
mod teacher;
mod tensors;
mod trainer;

pub use device::Device;
pub use error::Error;
pub use gpu::Gpu;
pub use recipe::Recipe;
pub use steps::Step;
pub use trainer::{Means, Run};
