//! A collection: the images that were added, their metadata and figures, and search among them.
//!
//! It is a folder with one SQLite file, and indexes that can be made again from it. Local pictures
//! stay where they are.

mod add;
mod catalogue;
mod connections;
mod corrections;
mod counts;
mod describe;
mod error;
mod export;
mod failures;
mod filter;
mod harvest;
mod import;
mod indexes;
mod ledger;
mod map;
mod metadata;
mod own;
mod postures;
mod previews;
mod records;
mod remove;
mod revise;
mod search;
mod serials;
mod sets;
pub mod shards;
mod sketch;
pub mod sources;

pub use add::{Added, Finder, Outcome, Plan, Progress};
pub use catalogue::Collection;
pub use connections::FORMAT_VERSION;
pub use counts::{Period, Timeline, Value};
pub use describe::Upkeep;
pub use error::Error;
pub use export::{EmbeddingForm, Export};
pub use filter::Filter;
pub use harvest::Fetching;
pub use map::{Area, Map, Spot};
pub use metadata::{Artwork, Condition, Count, Joined, Metadata};
pub use own::default_threshold;
pub use postures::Posture;
pub use previews::crop_region;
pub use records::{
    ArtworkId, Failure, FigureId, ImageId, Origin, Status, StoredFigure, StoredImage,
};
pub use search::{Example, Hit, MAX_EXAMPLES, Search};
pub use sets::Set;
