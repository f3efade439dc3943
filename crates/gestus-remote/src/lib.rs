//! Pictures from elsewhere: IIIF and Wikidata.
//!
//! A [`Source`] is listed a [`Task`] at a time. A task gives [`Item`]s and further tasks, and all of
//! them can be stored, so that whoever keeps the queue can stop and go on at any point.

mod client;
mod error;
pub mod iiif;
mod item;
mod source;
pub mod wikidata;

pub use client::{Client, Manners, OnPause, Reach};
pub use error::Error;
pub use item::{Canvas, Download, Item};
pub use source::{Listing, Source, Task, is_address};
