//! A collection: the images that were added, their figures, and search among them by pose.
//!
//! It is a folder with one SQLite file, and indexes that can be made again from it. The pictures stay where they are.

mod add;
mod catalogue;
mod describe;
mod error;
mod export;
mod filter;
mod indexes;
mod map;
mod own;
mod postures;
mod previews;
mod records;
mod search;
pub mod sources;

pub use add::{Added, Finder, Outcome, Plan, Progress};
pub use catalogue::{Collection, FORMAT_VERSION};
pub use describe::Upkeep;
pub use error::Error;
pub use export::EmbeddingForm;
pub use filter::Filter;
pub use map::{Map, Spot};
pub use own::default_threshold;
pub use postures::Posture;
pub use previews::crop_region;
pub use records::{Failure, FigureId, ImageId, Status, StoredFigure, StoredImage};
pub use search::{Example, Hit, MAX_EXAMPLES, Search};
