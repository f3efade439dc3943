//! Postures: Iconclass notations, given to a figure by its likeness to support poses.

mod classifier;
mod names;
mod sheet;
mod support;

pub use classifier::{Classifier, Label, Prototype};
pub use names::{Language, name, notations};
pub use support::{Support, part_of};
