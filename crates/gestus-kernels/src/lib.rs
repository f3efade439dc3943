//! The arithmetic of a network on the processor.
//!
//! [`Processor`] has the operations in int8, which are written once over rten's vectors; each set of
//! instructions only adds its product of four bytes. [`float`] has those in floating point. Both use
//! the threads of the current rayon pool.

mod attention;
pub mod float;
mod instructions;
mod linear;
mod matrix;
mod packed;
mod peak;
mod pointwise;
mod quantised;
mod vectors;

pub use instructions::Processor;
pub use matrix::{Band, Matrix};
pub use packed::Packed;
