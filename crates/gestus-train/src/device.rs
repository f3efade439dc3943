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
    /// The graphics adapter's name, which also tells a software driver from a card.
    pub fn adapter(self) -> Result<Option<String>, Error> {
        match self {
            Self::Cpu => Ok(None),
            Self::Gpu => Ok(gpu()?.1),
        }
    }

    pub(crate) fn open(self) -> Result<burn::tensor::Device, Error> {
        match self {
            Self::Cpu => Ok(burn::tensor::Device::flex()),
            Self::Gpu => Ok(gpu()?.0),
        }
    }
}

#[cfg(feature = "gpu")]
fn gpu() -> Result<(burn::tensor::Device, Option<String>), Error> {
    use burn::tensor::{Device, DeviceKind, DeviceType};

    if Device::enumerate(DeviceType::Wgpu).is_empty() {
        return Err(Error::NoGpu("no Vulkan, Metal or DirectX 12 driver answers; install one"));
    }
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    let name = device.identity().map(|identity| identity.name);
    Ok((device, name))
}

#[cfg(not(feature = "gpu"))]
fn gpu() -> Result<(burn::tensor::Device, Option<String>), Error> {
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
