//! Supervised training of the detector and the keypoint network from COCO files.
//!
//! A [`Recipe`] describes a run, and [`Run::train`] carries it out.

mod augment;
#[cfg(test)]
mod augment_tests;
mod autodiff;
mod checkpoint;
mod data;
mod error;
#[cfg(test)]
mod gradient_tests;
mod kernels;
mod optimiser;
mod plot;
mod random;
pub mod recipe;
mod sampler;
mod stem;
mod task;
mod tensors;
mod trainer;

pub use error::Error;
pub use recipe::Recipe;
pub use trainer::{Run, Step};
