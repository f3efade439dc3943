//! ResNet (He et al. 2016) and HRNet (Sun et al. 2019), as timm lays them out.
//!
//! Each batch normalisation is multiplied into its convolution on loading, and so stays frozen, as
//! in DETR. A layer is called `block.` and then what timm calls the convolution.

use super::{Layers, Ops, Rearrangement, Weights};

/// The last block gives a cell for 32 x 32 pixels.
pub const LAST_LEVEL: usize = 5;

const BATCH_NORM_EPSILON: f32 = 1e-5;

/// The residual blocks in each branch of an HRNet module, and in its first stage.
const HRNET_DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Convolutional {
    /// Its four layers are the blocks.
    ResNet { depths: [usize; 4], has_bottlenecks: bool },
    /// Its four stages are blocks, and a fifth joins the branches into 2,048 channels.
    HrNet { width: usize, modules: [usize; 3] },
}

/// Where a layer stands, and what it gives.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Of its input.
    pub level: usize,
    pub stride: usize,
    pub outputs: usize,
}

impl Shape {
    pub fn at(level: usize, outputs: usize) -> Self {
        Self { level, stride: 1, outputs }
    }

    pub fn halving(level: usize, outputs: usize) -> Self {
        Self { level, stride: 2, outputs }
    }
}

/// With zeros beyond the edge.
fn convolve<O: Ops>(
    ops: &mut O,
    mut x: O::Tokens,
    name: &str,
    size: usize,
    shape: Shape,
) -> O::Tokens {
    let Shape { level, stride, outputs } = shape;
    if size > 1 || stride > 1 {
        x = ops.rearrange(x, Rearrangement::Window { level, size, stride, zeros: true });
    }
    ops.linear(x, &format!("block.{name}"), outputs)
}

fn rectified<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    name: &str,
    size: usize,
    shape: Shape,
) -> O::Tokens {
    let y = convolve(ops, x, name, size, shape);
    ops.relu(y)
}

/// `projects` says that the input has another shape than the output.
fn residual<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    name: &str,
    shape: Shape,
    is_bottleneck: bool,
    projects: bool,
) -> O::Tokens {
    let Shape { level, stride, outputs } = shape;
    let (layer, after) = (|part| format!("{name}.{part}"), Shape::at(level + stride / 2, outputs));
    let y = if is_bottleneck {
        let y = rectified(ops, x.clone(), &layer("conv1"), 1, Shape::at(level, outputs / 4));
        let y = rectified(ops, y, &layer("conv2"), 3, Shape { outputs: outputs / 4, ..shape });
        convolve(ops, y, &layer("conv3"), 1, after)
    } else {
        let y = rectified(ops, x.clone(), &layer("conv1"), 3, shape);
        convolve(ops, y, &layer("conv2"), 3, after)
    };
    let x = if projects { convolve(ops, x, &layer("downsample.0"), 1, shape) } else { x };
    let sum = ops.add(x, y);
    ops.relu(sum)
}

/// So many residual blocks, of which only the first may stride and project.
fn residuals<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    name: &str,
    depth: usize,
    shape: Shape,
    [is_bottleneck, projects]: [bool; 2],
) -> O::Tokens {
    let x = residual(ops, x, &format!("{name}.0"), shape, is_bottleneck, projects);
    let after = Shape::at(shape.level + shape.stride / 2, shape.outputs);
    (1..depth)
        .fold(x, |x, at| residual(ops, x, &format!("{name}.{at}"), after, is_bottleneck, false))
}

/// Each branch runs alone, and then gets the sum of all, brought to its own size.
fn exchange<O: Ops>(
    ops: &mut O,
    branches: Vec<O::Tokens>,
    name: &str,
    width: usize,
) -> Vec<O::Tokens> {
    let run = |(at, x)| {
        residuals(
            ops,
            x,
            &format!("{name}.branches.{at}"),
            HRNET_DEPTH,
            Shape::at(2 + at, width << at),
            [false; 2],
        )
    };
    let branches: Vec<O::Tokens> = branches.into_iter().enumerate().map(run).collect();
    let fused = |to: usize| {
        let mut sum = branches[to].clone();
        for from in (0..branches.len()).filter(|&from| from != to) {
            let (layer, mut x) =
                (format!("{name}.fuse_layers.{to}.{from}"), branches[from].clone());
            if from > to {
                x = convolve(ops, x, &format!("{layer}.0"), 1, Shape::at(2 + from, width << to));
                x = ops.rearrange(x, Rearrangement::Enlarge { level: 2 + from, to: 2 + to });
            }
            for at in from..to {
                let layer = format!("{layer}.{}.0", at - from);
                x = match at + 1 == to {
                    true => convolve(ops, x, &layer, 3, Shape::halving(2 + at, width << to)),
                    false => rectified(ops, x, &layer, 3, Shape::halving(2 + at, width << from)),
                };
            }
            sum = ops.add(sum, x);
        }
        ops.relu(sum)
    };
    (0..branches.len()).map(fused).collect()
}

impl Convolutional {
    pub fn blocks(&self) -> usize {
        if matches!(self, Self::HrNet { .. }) { 5 } else { 4 }
    }

    /// The first convolution, which halves the grid.
    pub fn first<O: Ops>(&self, ops: &mut O, pixels: O::Tokens) -> O::Tokens {
        let size = if matches!(self, Self::HrNet { .. }) { 3 } else { 7 };
        rectified(ops, pixels, "conv1", size, Shape::halving(0, 64))
    }

    /// From what [`Self::first`] gives to what the first block takes.
    pub fn second<O: Ops>(&self, ops: &mut O, x: O::Tokens) -> O::Tokens {
        if matches!(self, Self::HrNet { .. }) {
            return rectified(ops, x, "conv2", 3, Shape::halving(1, 64));
        }
        let windows =
            ops.rearrange(x, Rearrangement::Window { level: 1, size: 3, stride: 2, zeros: false });
        ops.largest(windows, 9)
    }

    pub fn embed<O: Ops>(&self, ops: &mut O, pixels: O::Tokens) -> O::Tokens {
        let x = self.first(ops, pixels);
        self.second(ops, x)
    }

    /// The block of this number, counted from 1, on the branches that the one before gave.
    pub fn block<O: Ops>(
        &self,
        ops: &mut O,
        mut branches: Vec<O::Tokens>,
        number: usize,
    ) -> Vec<O::Tokens> {
        let last = branches[branches.len() - 1].clone();
        match *self {
            Self::ResNet { depths, has_bottlenecks } => {
                let outputs = (if has_bottlenecks { 128 } else { 32 }) << number;
                let shape = if number == 1 {
                    Shape::at(2, outputs)
                } else {
                    Shape::halving(number, outputs)
                };
                let kind = [has_bottlenecks, has_bottlenecks || number > 1];
                vec![residuals(
                    ops,
                    last,
                    &format!("layer{number}"),
                    depths[number - 1],
                    shape,
                    kind,
                )]
            }
            Self::HrNet { .. } if number == 1 => {
                vec![residuals(ops, last, "layer1", HRNET_DEPTH, Shape::at(2, 256), [true; 2])]
            }
            Self::HrNet { width, modules } if number <= 4 => {
                let new = number - 1;
                if new == 1 {
                    branches[0] =
                        rectified(ops, last.clone(), "transition1.0.0", 3, Shape::at(2, width));
                }
                let layer = format!("transition{new}.{new}.0.0");
                branches.push(rectified(
                    ops,
                    last,
                    &layer,
                    3,
                    Shape::halving(number, width << new),
                ));
                (0..modules[number - 2]).fold(branches, |all, at| {
                    exchange(ops, all, &format!("stage{number}.{at}"), width)
                })
            }
            Self::HrNet { .. } => {
                let mut sum = None;
                for (at, x) in branches.into_iter().enumerate() {
                    let (name, shape) =
                        (format!("incre_modules.{at}.0"), Shape::at(2 + at, 128 << at));
                    let mut x = residual(ops, x, &name, shape, true, true);
                    if let Some(finer) = sum {
                        let layer = format!("downsamp_modules.{}.0", at - 1);
                        let finer =
                            rectified(ops, finer, &layer, 3, Shape::halving(1 + at, 128 << at));
                        x = ops.add(x, finer);
                    }
                    sum = Some(x);
                }
                sum.map(|x| rectified(ops, x, "final_layer.0", 1, Shape::at(LAST_LEVEL, 2048)))
                    .into_iter()
                    .collect()
            }
        }
    }

    /// Reads a checkpoint, with each filter's channels last, as a [`Rearrangement::Window`] has them.
    pub fn decode(bytes: &[u8]) -> Result<Weights, String> {
        Weights::decode_with(bytes, |values, shape| {
            let &[_, channels, height, width] = shape else { return values };
            let places = height * width;
            let source = |at: usize| at % channels * places + at / channels;
            values
                .chunks(channels * places)
                .flat_map(|filter| (0..filter.len()).map(move |at| filter[source(at)]))
                .collect()
        })
    }

    /// From a [decoded](Self::decode) checkpoint of timm's.
    pub fn from_checkpoint(
        mut checkpoint: Weights,
        is_hrnet: bool,
    ) -> Result<(Self, Weights), String> {
        let norms: Vec<String> = checkpoint
            .0
            .keys()
            .filter_map(|name| Some(name.strip_suffix(".running_var")?.into()))
            .collect();
        let mut weights = Weights::default();
        for norm in norms {
            let layer = norm
                .strip_suffix(".1")
                .map_or(norm.replace("bn", "conv"), |list| format!("{list}.0"));
            let own_bias = checkpoint.0.remove(&format!("{layer}.bias"));
            let mut take =
                |name: String| checkpoint.0.remove(&name).ok_or(format!("it has no {name}"));
            let [scale, bias, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
                .map(|part| take(format!("{norm}.{part}")));
            let (mut weight, mut bias) = (take(format!("{layer}.weight"))?, bias?);
            let mut own_bias = own_bias.into_iter().flat_map(|bias| bias.values);
            let statistics = scale?.values.into_iter().zip(mean?.values).zip(variance?.values);
            for ((filter, bias), ((scale, mean), variance)) in
                weight.rows_mut().zip(&mut bias.values).zip(statistics)
            {
                let gain = scale / (variance + BATCH_NORM_EPSILON).sqrt();
                filter.iter_mut().for_each(|value| *value *= gain);
                *bias += gain * (own_bias.next().unwrap_or(0.0) - mean);
            }
            weights.0.extend([
                (format!("block.{layer}.weight"), weight),
                (format!("block.{layer}.bias"), bias),
            ]);
        }

        let part = |layer: &str| weights.part(&format!("block.{layer}"), "weight");
        let count = |list: String, inner| {
            (0..).take_while(|at| part(&format!("{list}.{at}.{inner}")).is_some()).count()
        };
        let network = match is_hrnet {
            true => Self::HrNet {
                width: part("transition1.0.0").map_or(0, |weight| weight.shape()[0]),
                modules: [2, 3, 4]
                    .map(|stage| count(format!("stage{stage}"), "branches.0.0.conv1")),
            },
            false => Self::ResNet {
                depths: [1, 2, 3, 4].map(|layer| count(format!("layer{layer}"), "conv1")),
                has_bottlenecks: part("layer1.0.conv3").is_some(),
            },
        };
        let mut layers = Layers::default();
        let embedded = vec![network.embed(&mut layers, 3)];
        (1..=network.blocks()).fold(embedded, |x, number| network.block(&mut layers, x, number));
        match layers.0.iter().find(|layer| !layer.is_in(&weights)) {
            Some(layer) => Err(format!(
                "it is no checkpoint of timm's {}: {} is missing or has another size",
                if is_hrnet { "HRNet" } else { "ResNet" },
                layer.name.trim_start_matches("block.")
            )),
            None => Ok((network, weights)),
        }
    }
}
