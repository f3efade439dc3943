//! Where a run computes.

use std::str::FromStr;

use crate::Error;

/// What trains the network. The loop, the networks and the losses are the same on both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor's cores, with the frozen weights in int8.
    #[default]
    Cpu,
    /// The best graphics adapter that wgpu finds, in floating point.
    Gpu,
}

impl Device {
    pub(crate) fn open(self) -> Result<burn::tensor::Device, Error> {
        match self {
            Self::Cpu => Ok(burn::tensor::Device::flex()),
            Self::Gpu => gpu(),
        }
    }
}

#[cfg(feature = "gpu")]
fn gpu() -> Result<burn::tensor::Device, Error> {
    use burn::tensor::{Device, DeviceKind, DeviceType};

    if Device::enumerate(DeviceType::Wgpu).is_empty() {
        return Err(Error::NoGpu("no Vulkan, Metal or DirectX 12 driver answers; install one"));
    }
    Ok(Device::wgpu(DeviceKind::DefaultDevice))
}

#[cfg(not(feature = "gpu"))]
fn gpu() -> Result<burn::tensor::Device, Error> {
    Err(Error::NoGpu("this Gestus was built without its gpu feature; install it with that"))
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            _ => Err("give cpu or gpu"),
        }
    }
}
