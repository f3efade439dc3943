//! Poses as points of a space in which the viewpoint does not count, after Pr-VIPE (Sun et al.
//! 2020), and their postures as Iconclass notations.
//!
//! An [`Embedder`] gives a pose an [`Embedding`] per body part. A [`Query`] ranks other poses by
//! them, and a [`postures::Classifier`] names them. [`body`] has the poses in space that train and
//! test all this.

pub mod body;
mod comparison;
mod custom;
mod embedder;
mod embedding;
pub mod evaluation;
pub mod input;
pub mod network;
pub mod postures;
mod query;

pub use comparison::{Comparison, Method, Viewpoint};
pub use custom::Custom;
pub use embedder::{Embedded, Embedder};
pub use embedding::{Blend, Embedding, Link, PartBlend, SAMPLES, VECTOR, Vector};
pub use query::{Candidate, Query, QueryError};

/// Reads a TOML file's text, or says on one line where it is wrong.
pub fn from_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        format!("line {line}: {}", error.message().trim())
    })
}
