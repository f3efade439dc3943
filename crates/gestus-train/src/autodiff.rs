//! The interpreter that computes a network with burn, so that it can be differentiated.

use std::{collections::BTreeMap, sync::Arc};

use burn::tensor::{
    Device, Int, Tensor, TensorData,
    activation::{gelu, relu, softmax},
};
use gestus_vision::{
    network::{Constant, Layer, Matrix, Ops, Rearrangement, Weights, backbone, transformer},
    view::Grid,
};
use image::RgbImage;

use crate::{
    kernels::{self, FrozenLinear},
    tensors::{constant, matrix, tensor},
};

/// The trained matrices by name, transposed: a row per input.
pub type Parameters = BTreeMap<String, Tensor<2>>;

/// The base weights, and the way to compute with them.
pub struct Frozen<'a> {
    pub device: Device,
    /// Those of the weights that burn's own operations take, on the device.
    tensors: Parameters,
    /// `None` for burn's own operations alone.
    fused: Option<Fused<'a>>,
}

struct Fused<'a> {
    weights: &'a Weights,
    layers: BTreeMap<String, Arc<FrozenLinear>>,
}

impl<'a> Frozen<'a> {
    /// The way that suits the kind of device, which is open as `device`.
    pub fn on(
        kind: crate::Device,
        device: Device,
        layers: Vec<Layer>,
        weights: &'a Weights,
    ) -> Self {
        match kind {
            crate::Device::Cpu => Self::fused(layers, weights),
            crate::Device::Gpu => Self::plain(weights, device),
        }
    }

    /// On the processor with the fused kernels, which multiply by the base weights of `layers` in
    /// int8, a transformer's apart.
    pub fn fused(layers: Vec<Layer>, weights: &'a Weights) -> Self {
        let layers =
            layers.into_iter().filter(|layer| !transformer::has(&layer.name)).filter_map(|layer| {
                let linear = FrozenLinear::new(
                    weights.part(&layer.name, "weight")?,
                    weights.part(&layer.name, "bias")?,
                );
                Some((layer.name, Arc::new(linear)))
            });
        let is_plain = |name: &str| name.ends_with(".gain") || transformer::has(name);
        Self {
            fused: Some(Fused { weights, layers: layers.collect() }),
            ..Self::with_tensors(weights, Device::flex(), is_plain)
        }
    }

    /// In floating point, with burn's own operations: for a GPU, and the measure for the kernels.
    pub fn plain(weights: &Weights, device: Device) -> Self {
        Self::with_tensors(weights, device, |_| true)
    }

    fn with_tensors(weights: &Weights, device: Device, wanted: fn(&str) -> bool) -> Self {
        let matrices = weights.0.iter().filter(|(name, _)| wanted(name));
        let tensors =
            matrices.map(|(name, matrix)| (name.clone(), tensor(matrix.clone(), &device)));
        Self { tensors: tensors.collect(), device, fused: None }
    }

    /// The outputs for a view of a network that has no weights but these.
    pub fn run(
        &self,
        position_table: Option<&Matrix>,
        pixels: &RgbImage,
        grid: Grid,
        forward: impl FnOnce(&mut Pass, Tensor<2>, Tensor<2>) -> Vec<Tensor<2>>,
    ) -> Vec<Matrix> {
        let positions = position_table.map(|table| backbone::positions(table, grid));
        let [patches, positions] =
            backbone::inputs(positions, pixels, grid).map(|input| constant(input, &self.device));
        let mut pass = Pass::fixed(self, &Parameters::new(), grid);
        forward(&mut pass, patches, positions).into_iter().map(matrix).collect()
    }

    pub fn is_fused(&self) -> bool {
        self.fused.is_some()
    }

    fn part(&self, layer: &str, part: &str) -> Option<Tensor<2>> {
        Some(self.tensors.get(&format!("{layer}.{part}"))?.clone().autodiff())
    }

    fn weight_and_bias(&self, layer: &str) -> [Tensor<2>; 2] {
        ["weight", "bias"].map(|part| self.part(layer, part).expect("the base has the layer"))
    }

    fn linear(&self, x: Tensor<2>, layer: &str) -> Tensor<2> {
        match self.fused.as_ref().and_then(|fused| fused.layers.get(layer)) {
            Some(packed) => kernels::frozen_linear(x, packed.clone()),
            None => {
                let [weight, bias] = self.weight_and_bias(layer);
                x.matmul(weight.transpose()) + bias
            }
        }
    }
}

/// One view's way through a network.
pub struct Pass<'a> {
    frozen: &'a Frozen<'a>,
    /// This pass's own leaves, so that passes on different threads share no graph.
    pub parameters: Parameters,
    pub grid: Grid,
}

impl<'a> Pass<'a> {
    pub fn new(frozen: &'a Frozen<'a>, parameters: &Parameters, grid: Grid) -> Self {
        let fixed = Self::fixed(frozen, parameters, grid).parameters.into_iter();
        let parameters = fixed.map(|(name, tensor)| (name, tensor.require_grad())).collect();
        Self { frozen, parameters, grid }
    }

    /// A pass that keeps nothing for gradients.
    pub fn fixed(frozen: &'a Frozen<'a>, parameters: &Parameters, grid: Grid) -> Self {
        let leaves =
            parameters.iter().map(|(name, tensor)| (name.clone(), tensor.clone().autodiff()));
        Self { frozen, parameters: leaves.collect(), grid }
    }

    /// Each parameter's gradient of the sum of `loss`.
    pub fn gradients(self, loss: Tensor<1>) -> Parameters {
        let mut gradients = loss.sum().backward();
        let gradient = |(name, leaf): (String, Tensor<2>)| {
            (
                name,
                leaf.grad_remove(&mut gradients).expect("every parameter takes part in the loss"),
            )
        };
        self.parameters.into_iter().map(gradient).collect()
    }

    pub fn device(&self) -> &Device {
        &self.frozen.device
    }

    fn parameter(&self, layer: &str, part: &str) -> Option<Tensor<2>> {
        self.parameters.get(&format!("{layer}.{part}")).cloned()
    }
}

impl Ops for Pass<'_> {
    type Tokens = Tensor<2>;

    fn linear(&mut self, x: Tensor<2>, layer: &str, outputs: usize) -> Tensor<2> {
        if let Some((weight, bias)) =
            self.parameter(layer, "weight").zip(self.parameter(layer, "bias"))
        {
            return x.matmul(weight) + bias.reshape([1, outputs]);
        }
        let y = self.frozen.linear(x.clone(), layer);
        let Some((down, up)) = self.parameter(layer, "down").zip(self.parameter(layer, "up"))
        else {
            return y;
        };
        let up = self.frozen.part(layer, "gain").into_iter().fold(up, |up, gain| up * gain);
        y + x.matmul(down).matmul(up)
    }

    fn norm_with(&mut self, x: Tensor<2>, layer: Option<&str>, epsilon: f32) -> Tensor<2> {
        let trained = layer
            .and_then(|layer| self.parameter(layer, "weight").zip(self.parameter(layer, "bias")));
        if let Some((weight, bias)) = trained {
            return self.norm_with(x, None, epsilon) * weight.transpose() + bias.transpose();
        }
        if let Some(Fused { weights, .. }) = &self.frozen.fused {
            let affine = layer
                .map(|layer| ["weight", "bias"].map(|part| &weights[&format!("{layer}.{part}")]));
            return kernels::norm(x, affine, epsilon);
        }
        let centred = x.clone() - x.mean_dim(1);
        let y = centred.clone() / (centred.square().mean_dim(1) + epsilon).sqrt();
        let affine = layer.map(|layer| self.frozen.weight_and_bias(layer));
        affine.into_iter().fold(y, |y, [weight, bias]| y * weight + bias)
    }

    fn gelu(&mut self, x: Tensor<2>) -> Tensor<2> {
        if self.frozen.is_fused() { kernels::gelu(x) } else { gelu(x) }
    }

    fn relu(&mut self, x: Tensor<2>) -> Tensor<2> {
        relu(x)
    }

    fn largest(&mut self, x: Tensor<2>, parts: usize) -> Tensor<2> {
        let [tokens, channels] = x.dims();
        x.reshape([tokens, parts, channels / parts]).max_dim(1).reshape([tokens, channels / parts])
    }

    fn constant(&mut self, which: Constant) -> Tensor<2> {
        constant(which.matrix(self.grid), &self.frozen.device)
    }

    fn attend(&mut self, qkv: [Tensor<2>; 3], heads: usize) -> Tensor<2> {
        let ([tokens, width], [_, values]) = (qkv[0].dims(), qkv[2].dims());
        // Each is [heads, tokens, channels of a head].
        let [query, key, value] = qkv.map(|x| {
            let [tokens, channels] = x.dims();
            x.reshape([tokens, heads, channels / heads]).swap_dims(0, 1)
        });
        let attention = softmax(query.matmul(key.transpose()) / ((width / heads) as f32).sqrt(), 2);
        attention.matmul(value).swap_dims(0, 1).reshape([tokens, values])
    }

    fn attention(&mut self, qkv: Tensor<2>, heads: usize) -> Tensor<2> {
        if self.frozen.is_fused() {
            return kernels::attention(qkv, heads);
        }
        let width = qkv.dims()[1] / 3;
        self.attend([0, 1, 2].map(|third| qkv.clone().narrow(1, third * width, width)), heads)
    }

    fn add(&mut self, a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
        a + b
    }

    fn concat(&mut self, parts: Vec<Tensor<2>>) -> Tensor<2> {
        Tensor::cat(parts, 1)
    }

    fn rearrange(&mut self, x: Tensor<2>, how: Rearrangement) -> Tensor<2> {
        if self.frozen.is_fused() {
            return kernels::gather(x, how, self.grid);
        }
        let [tokens, channels] = x.dims();
        let (rows, channels) = (how.rows(self.grid), channels / how.split());
        let (count, mut x) = (rows.len(), x.reshape([tokens * how.split(), channels]));
        if how.pads() {
            x = Tensor::cat(vec![x, self.constant(Constant::Zeros { rows: 1, channels })], 0);
        }
        let rows = Tensor::<1, Int>::from_data(TensorData::new(rows, [count]), &x.device());
        x.select(0, rows).reshape([count / how.join(), channels * how.join()])
    }
}
