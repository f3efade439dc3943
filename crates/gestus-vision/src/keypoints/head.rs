//! The layers that follow the backbone in the keypoint network.

use gestus_pose::Joint;

use super::outline;
use crate::network::{Ops, Rearrangement};

/// The channels of the head once its grid is subdivided, and of its branch for the outline.
const FINE_WIDTH: usize = 64;

/// The first output has a row per cell of the heat maps and a logit per joint. The second has a
/// row per patch: a logit per joint that it is present, then one that it is hidden. With
/// `outlines`, a third is laid out as [`outline`] describes.
pub(crate) fn head<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    width: usize,
    outlines: bool,
) -> Vec<O::Tokens> {
    let y = ops.gelu(x.clone());
    let y = ops.convolution(y, "head.coarse", width, 1, 1);
    let coarse = ops.add(x, y);
    let coarse = ops.norm(coarse, None);
    let states = ops.linear(coarse.clone(), "head.states", 2 * Joint::COUNT);

    let x = ops.linear(coarse.clone(), "head.subdivide", 4 * FINE_WIDTH);
    let x = ops.gelu(x);
    let x = ops.rearrange(x, Rearrangement::Subdivide { fineness: 1 });
    let x = ops.convolution(x, "head.fine", FINE_WIDTH, 2, 1);
    let x = ops.gelu(x);
    let x = ops.linear(x, "head.output", 4 * Joint::COUNT);
    let mut outputs = vec![ops.rearrange(x, Rearrangement::Subdivide { fineness: 2 }), states];

    if outlines {
        let x = ops.convolution(coarse, "head.outline", FINE_WIDTH, 1, 1);
        let x = ops.gelu(x);
        let x = ops.norm(x, None);
        outputs.push(ops.linear(x, "head.output.outline", outline::CHANNELS));
    }
    outputs
}
