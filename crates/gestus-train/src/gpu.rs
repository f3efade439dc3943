//! Estimating on a graphics card, with the interpreter that trains there.

use gestus_vision::{
    Accelerator, Error, Runner,
    network::{Matrix, Network, Weights, backbone},
    view::Grid,
};
use image::RgbImage;

use crate::{Device, autodiff::Frozen};

/// The best graphics adapter that wgpu finds, for [`gestus_vision::Models::accelerator`].
pub struct Gpu;

struct OnGpu {
    network: Network,
    frozen: Frozen<'static>,
    position_table: Option<Matrix>,
}

impl Accelerator for Gpu {
    fn load(&self, network: Network, mut weights: Weights) -> Result<Box<dyn Runner>, Error> {
        let device = Device::Gpu.open().map_err(|error| Error::Device(error.to_string()))?;
        let position_table = weights.0.remove(backbone::POSITIONS);
        Ok(Box::new(OnGpu { network, frozen: Frozen::plain(&weights, device), position_table }))
    }
}

impl Runner for OnGpu {
    fn outputs(&self, pixels: &RgbImage, grid: Grid) -> Result<Vec<Matrix>, Error> {
        Ok(self.frozen.run(
            self.position_table.as_ref(),
            pixels,
            grid,
            |ops, patches, positions| self.network.forward(ops, patches, positions),
        ))
    }
}
