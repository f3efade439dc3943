//! The networks of Chen et al. (2021): a frozen encoder, style attention and a decoder, and for
//! training a critic and two projections.

use gestus_vision::network::{Layer, Layers, Ops, Rearrangement, convolutional::Convolutional};

/// The channels of the encoder's features, from level 1 to level 4.
pub const CHANNELS: [usize; 4] = [64, 64, 128, 256];

/// The features that are attended to and compared for content are those from this one on.
pub const DEEP: usize = 2;

/// The numbers that a contrastive term compares.
const PROJECTED: usize = 64;

pub type Features<T> = [T; 4];

/// A ResNet-18 up to its third layer.
pub fn encode<O: Ops>(
    ops: &mut O,
    resnet: &Convolutional,
    pixels: O::Tokens,
) -> Features<O::Tokens> {
    let first = resnet.first(ops, pixels);
    let mut x = resnet.second(ops, first.clone());
    std::array::from_fn(|number| {
        if number == 0 {
            return first.clone();
        }
        x = resnet.block(ops, vec![x.clone()], number).remove(0);
        x.clone()
    })
}

/// With the edge repeated, since zeros would draw a frame.
fn convolve<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    layer: &str,
    level: usize,
    stride: usize,
    outputs: usize,
) -> O::Tokens {
    let windows = ops.rearrange(x, Rearrangement::Window { level, size: 3, stride, zeros: false });
    ops.linear(windows, layer, outputs)
}

/// From the content's and the style's features to normalised pixels, on the content's grid.
/// `standard` gives each channel mean 0 and variance 1.
pub fn paint<O: Ops>(
    ops: &mut O,
    [content, style]: [&Features<O::Tokens>; 2],
    width: usize,
    standard: impl Fn(O::Tokens) -> O::Tokens,
) -> O::Tokens {
    let [fine, coarse] = [DEEP, DEEP + 1].map(|at| {
        let (layer, channels) = (|part| format!("attention{at}.{part}"), CHANNELS[at]);
        let inputs = [
            ("query", standard(content[at].clone())),
            ("key", standard(style[at].clone())),
            ("value", style[at].clone()),
        ];
        let qkv = inputs.map(|(part, x)| ops.linear(x, &layer(part), channels));
        let styled = ops.attend(qkv, 1);
        let styled = ops.linear(styled, &layer("output"), channels);
        ops.add(content[at].clone(), styled)
    });
    let coarse = ops.linear(coarse, "merge", CHANNELS[DEEP]);
    let coarse = ops.rearrange(coarse, Rearrangement::Enlarge { level: 4, to: 3 });
    let mut x = ops.add(fine, coarse);
    for (level, outputs) in [(3, 4 * width), (2, 2 * width), (1, width)] {
        for layer in ["first", "second"] {
            x = convolve(
                ops,
                x,
                &format!("decoder{level}.{layer}"),
                level,
                1,
                if layer == "first" { outputs } else { outputs / 2 },
            );
            x = ops.relu(x);
        }
        x = ops.rearrange(x, Rearrangement::Enlarge { level, to: level - 1 });
    }
    convolve(ops, x, "head.output", 0, 1, 3)
}

/// For each part of a picture, whether a person painted it: 1, or else 0.
pub fn criticise<O: Ops>(ops: &mut O, pixels: O::Tokens) -> O::Tokens {
    let x = (0..3).fold(pixels, |x, level| {
        let x = convolve(ops, x, &format!("critic{level}"), level, 2, 16 << level);
        ops.gelu(x)
    });
    convolve(ops, x, "head.output.critic", 3, 1, 1)
}

/// `kind` is "style" or "content".
pub fn project<O: Ops>(ops: &mut O, x: O::Tokens, kind: &str) -> O::Tokens {
    let x = ops.linear(x, &format!("projection.{kind}.first"), 2 * PROJECTED);
    let x = ops.relu(x);
    ops.linear(x, &format!("projection.{kind}.second"), PROJECTED)
}

pub fn encoder_layers(resnet: &Convolutional) -> Vec<Layer> {
    let mut layers = Layers::default();
    encode(&mut layers, resnet, 3);
    layers.0
}

pub fn painter_layers(width: usize) -> Vec<Layer> {
    let mut layers = Layers::default();
    paint(&mut layers, [&CHANNELS; 2], width, |x| x);
    layers.0
}

pub fn training_layers() -> Vec<Layer> {
    let mut layers = Layers::default();
    criticise(&mut layers, 3);
    project(&mut layers, 2 * CHANNELS[1], "style");
    project(&mut layers, CHANNELS[3], "content");
    layers.0
}
