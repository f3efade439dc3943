//! Where a network runs.

use image::RgbImage;

use crate::{
    Error,
    network::{Matrix, Network, Session, Weights},
    view::Grid,
};

/// A network on some device.
pub trait Runner: Send + Sync {
    fn outputs(&self, pixels: &RgbImage, grid: Grid) -> Result<Vec<Matrix>, Error>;
}

impl Runner for Session {
    fn outputs(&self, pixels: &RgbImage, grid: Grid) -> Result<Vec<Matrix>, Error> {
        Ok(self.run(pixels, grid))
    }
}

/// A device other than the processor, which computes in floating point.
pub trait Accelerator: Send + Sync {
    /// Adapters have been merged into `weights`.
    fn load(&self, network: Network, weights: Weights) -> Result<Box<dyn Runner>, Error>;
}
