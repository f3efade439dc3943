//! A collection: the images that were added, their figures, and search among them by pose.
//!
//! It is a folder with one SQLite file. The pictures stay where they are.

mod add;
mod catalogue;
mod error;
mod export;
mod previews;
mod records;
mod search;
pub mod sources;

pub use add::{Added, Finder, Outcome, Plan, Progress};
pub use catalogue::{Collection, FORMAT_VERSION};
pub use error::Error;
pub use previews::crop_region;
pub use records::{Failure, FigureId, ImageId, Status, StoredFigure, StoredImage};
pub use search::Hit;
