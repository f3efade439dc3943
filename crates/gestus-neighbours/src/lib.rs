//! The nearest neighbours of short vectors, and their map in the plane.
//!
//! [`Index`] is an HNSW graph (Malkov and Yashunin 2020) over vectors of one byte a number, and
//! [`map`] is PaCMAP (Wang et al. 2021). Both give the same result on any number of cores.

mod index;
pub mod map;

pub use index::{Found, Index, Probe, Rows, Search};

/// The numbers of a vector.
pub const DIMENSIONS: usize = 32;

pub type Vector = [f32; DIMENSIONS];

/// The square of the Euclidean distance.
pub fn squared_distance(a: &Vector, b: &Vector) -> f32 {
    // In lanes, which lets the compiler use vector instructions.
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        lanes = std::array::from_fn(|lane| lanes[lane] + (a[lane] - b[lane]).powi(2));
    }
    lanes.iter().sum()
}
