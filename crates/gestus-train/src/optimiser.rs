//! The trained matrices: their first values, and each step's update.

use burn::{
    optim::{
        AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, Optimizer,
        decay::WeightDecayConfig,
    },
    tensor::Tensor,
};
use gestus_vision::{
    network::{Matrix, Network, Stage, Weights},
    workers,
};

use crate::{
    augment,
    autodiff::Parameters,
    random::{self, Purpose},
    recipe::Schedule,
    tensors::{matrix, tensor},
};

/// A batch's gradient is shortened to this length, so that no batch outweighs the others.
const MAX_GRADIENT: f32 = 1.0;

const MUON_MOMENTUM: f32 = 0.9;

/// A new detector gives every patch this logit: figures are rare.
const FIRST_SCORE: f32 = -4.0;

/// Adapters that change nothing yet, and a random head.
pub fn first_weights(network: &Network, base: &Weights, seed: u64) -> Weights {
    let mut weights = Weights::default();
    for (index, (name, shape)) in network.parameters(base).into_iter().enumerate() {
        let mut matrix = Matrix::zeros(shape);
        if name.ends_with(".weight") || name.ends_with(".down") {
            let limit = (matrix.columns as f32).sqrt().recip();
            let mut random = random::stream(seed, Purpose::Initialise, index as u64, 0);
            matrix.values.fill_with(|| augment::spread(limit, &mut random));
        }
        if network.stage == Stage::Detector && name == "head.output.bias" {
            matrix.values[0] = FIRST_SCORE;
        }
        weights.0.insert(name, matrix);
    }
    weights
}

pub fn to_parameters(weights: &Weights) -> Parameters {
    weights.0.iter().map(|(name, matrix)| (name.clone(), tensor(matrix.transposed()))).collect()
}

pub fn to_weights(parameters: &Parameters) -> Weights {
    Weights(
        parameters
            .iter()
            .map(|(name, tensor)| (name.clone(), matrix(tensor.clone()).transposed()))
            .collect(),
    )
}

/// The trained matrices with the running means of their gradients.
pub struct Optimiser {
    pub parameters: Parameters,
    /// `NAME.mean` for every parameter, and `NAME.square` for those that AdamW updates.
    pub moments: Parameters,
}

impl Optimiser {
    /// Moves the parameters against the gradients. Steps are counted from 0.
    pub fn step(&mut self, gradients: &Parameters, schedule: &Schedule, step: usize) {
        let squares =
            gradients.values().map(|gradient| gradient.clone().square().sum().into_scalar::<f32>());
        let clip = (MAX_GRADIENT / squares.sum::<f32>().sqrt()).min(1.0);
        let names: Vec<&String> = gradients.keys().collect();
        let updates = workers::map(&names, |&name| {
            self.update(name, gradients[name].clone() * clip, schedule, step)
        });
        for (name, (parameter, moments)) in names.into_iter().zip(updates) {
            self.parameters.insert(name.clone(), parameter);
            self.moments.extend(moments);
        }
    }

    /// Muon for the inner matrices; AdamW for biases and for the layers that give outputs.
    fn update(
        &self,
        name: &str,
        gradient: Tensor<2>,
        schedule: &Schedule,
        step: usize,
    ) -> (Tensor<2>, Vec<(String, Tensor<2>)>) {
        let (parameter, rate) = (self.parameters[name].clone(), schedule.rate(step));
        let [mean_name, square_name] = ["mean", "square"].map(|moment| format!("{name}.{moment}"));
        let moment =
            |name: &str| self.moments.get(name).cloned().unwrap_or_else(|| gradient.zeros_like());
        let is_bias = name.ends_with(".bias");
        if is_bias || name.starts_with("head.output") || name.starts_with("head.states") {
            let momentum = AdaptiveMomentumState {
                time: step,
                moment_1: moment(&mean_name),
                moment_2: moment(&square_name),
                max_moment_2: None,
            };
            let decay = if is_bias { 0.0 } else { schedule.weight_decay };
            let adam = AdamWConfig::new()
                .with_beta_2(0.99)
                .with_epsilon(1e-8)
                .with_weight_decay(decay)
                .build();
            let (parameter, state) =
                adam.step(rate, parameter, gradient, Some(AdamWState { momentum }));
            let momentum = state.expect("AdamW keeps a state").momentum;
            return (
                parameter,
                vec![(mean_name, momentum.moment_1), (square_name, momentum.moment_2)],
            );
        }
        // burn keeps Muon's own momentum private, so it is held here, where a checkpoint reaches it.
        let mean = moment(&mean_name) * MUON_MOMENTUM + gradient.clone();
        let muon = MuonConfig::new()
            .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
            .with_weight_decay(Some(WeightDecayConfig::new(schedule.weight_decay)))
            .build();
        let (parameter, _) =
            muon.step(rate, parameter, mean.clone() * MUON_MOMENTUM + gradient, None);
        (parameter, vec![(mean_name, mean)])
    }
}
