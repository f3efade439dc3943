//! The sizes that a recipe chooses.

use serde::{Deserialize, Serialize};

use super::{Stage, Trunk, transformer::Transformer};
use crate::view::{Framing, PATCH};

/// The pretrained weights that a network builds on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BaseName {
    #[default]
    #[serde(rename = "dinov2-small")]
    Dinov2,
    /// A ResNet-50 with DETR's transformer and heads.
    #[serde(rename = "detr-resnet-50")]
    Detr,
    #[serde(rename = "resnet-50")]
    ResNet50,
    #[serde(rename = "resnet-18")]
    ResNet18,
    #[serde(rename = "hrnet-w32")]
    HrNet,
}

impl BaseName {
    /// Its name on Hugging Face.
    pub fn repository(self) -> &'static str {
        match self {
            Self::Dinov2 => "facebook/dinov2-small",
            Self::Detr => "facebook/detr-resnet-50",
            Self::ResNet50 => "timm/resnet50.a1_in1k",
            Self::ResNet18 => "timm/resnet18.a1_in1k",
            Self::HrNet => "timm/hrnet_w32.ms_in1k",
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Blocks are counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: BaseName,
    /// About how many patches a view has, unless a transformer gives its size.
    #[serde(default)]
    pub patches: usize,
    /// The blocks of DINOv2 whose outputs the head reads, in rising order. Later blocks are left out.
    #[serde(default)]
    pub taps: Vec<usize>,
    /// How many blocks stay as they are; the rest get adapters.
    pub frozen_blocks: usize,
    /// The rank of the adapters.
    #[serde(default)]
    pub rank: usize,
    /// Trains the base's own weights after the frozen blocks, in place of adapters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub full: bool,
    /// The channels of the head.
    pub width: usize,
    /// Whether the keypoint network also corrects and rescores the boxes that it is shown.
    #[serde(default)]
    pub outlines: bool,
    /// Makes the head one that predicts a set, after Springstein et al.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transformer: Option<Transformer>,
}

impl Architecture {
    pub fn framing(&self) -> Framing {
        let cell = if self.base == BaseName::Dinov2 { PATCH } else { 1 };
        self.transformer
            .map_or(self.patches.into(), |Transformer { size, .. }| Framing::Pixels { size, cell })
    }

    pub(super) fn last_block(&self, trunk: &Trunk) -> usize {
        match trunk {
            Trunk::Dino(_) => self.taps.last().copied().unwrap_or(0),
            Trunk::Convolutional(network) => network.blocks(),
        }
    }

    pub(super) fn check(&self, stage: Stage, trunk: &Trunk) -> Result<(), String> {
        let Self { patches, taps, frozen_blocks, rank, full, width, outlines, transformer, .. } =
            self;
        let last = self.last_block(trunk);
        let most_rank = match trunk {
            Trunk::Dino(dino)
                if last == 0
                    || taps[0] == 0
                    || !taps.is_sorted_by(|a, b| a < b)
                    || last > dino.blocks =>
            {
                return Err(format!("taps must be rising block numbers from 1 to {}", dino.blocks));
            }
            Trunk::Dino(dino) => dino.width,
            Trunk::Convolutional(_) if transformer.is_none() || !taps.is_empty() => {
                return Err("this base needs a [network.transformer], and has no taps".into());
            }
            Trunk::Convolutional(_) => 256,
        };
        Err(if transformer.is_none() && !(4..=4096).contains(patches) {
            "patches must be between 4 and 4096".into()
        } else if *frozen_blocks > last {
            format!("frozen_blocks must not be above the last tap or block, {last}")
        } else if *rank > most_rank || *frozen_blocks < last && *rank == 0 && !full {
            format!("rank must be between 1 and {most_rank} where blocks are adapted")
        } else if !(32..=2048).contains(width) || !width.is_multiple_of(32) {
            "width must be a multiple of 32, up to 2048".into()
        } else if *outlines && (stage != Stage::Keypoints || transformer.is_some()) {
            "outlines are for the keypoint network with heat maps".into()
        } else {
            return transformer.map_or(Ok(()), |transformer| transformer.check(*width));
        })
    }
}
