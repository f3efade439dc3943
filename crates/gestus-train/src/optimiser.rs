//! The trained matrices, and each step's update.

use std::collections::btree_map::Entry;

use burn::{
    optim::{
        AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, Optimizer,
        decay::WeightDecayConfig,
    },
    tensor::{Device, Tensor},
};
use gestus_vision::{network::Weights, workers};

use crate::{
    Error,
    autodiff::Parameters,
    recipe::{Method, Schedule},
    tensors::{matrix, tensor},
};

const MUON_MOMENTUM: f32 = 0.9;

pub fn to_parameters(weights: &Weights, device: &Device) -> Parameters {
    weights
        .0
        .iter()
        .map(|(name, matrix)| (name.clone(), tensor(matrix.transposed(), device)))
        .collect()
}

pub fn to_weights(parameters: &Parameters) -> Weights {
    Weights(
        parameters
            .iter()
            .map(|(name, tensor)| (name.clone(), matrix(tensor.clone()).transposed()))
            .collect(),
    )
}

pub fn accumulate(sum: &mut Parameters, gradients: Parameters) {
    for (name, gradient) in gradients {
        match sum.entry(name) {
            Entry::Vacant(entry) => drop(entry.insert(gradient)),
            Entry::Occupied(mut sum) => drop(sum.insert(gradient + sum.get().clone())),
        }
    }
}

/// The terms and the gradients of a batch's groups, summed in their order.
pub fn sum(lessons: Vec<(Vec<f32>, Parameters)>) -> (Vec<f32>, Parameters) {
    let sum = lessons.into_iter().reduce(|(loss, mut gradients), (more_loss, more)| {
        accumulate(&mut gradients, more);
        (loss.iter().zip(more_loss).map(|(a, b)| a + b).collect(), gradients)
    });
    sum.unwrap_or_default()
}

/// The trained matrices with the running means of their gradients.
pub struct Optimiser {
    pub parameters: Parameters,
    /// `NAME.mean` for every parameter, and `NAME.square` for those that AdamW updates.
    /// With a memory, `NAME.average` is the running mean of the parameter itself: the teacher.
    pub moments: Parameters,
    /// The share of the run that the teacher remembers.
    memory: Option<f64>,
}

fn average_name(name: &str) -> String {
    format!("{name}.average")
}

impl Optimiser {
    pub fn new(first: &Weights, memory: Option<f64>, device: &Device) -> Self {
        let parameters = to_parameters(first, device);
        let averaged = parameters.iter().filter(|_| memory.is_some());
        let moments = averaged.map(|(name, first)| (average_name(name), first.clone())).collect();
        Self { parameters, moments, memory }
    }

    /// The teacher's parameters, if there is a memory.
    pub fn averaged(&self) -> Parameters {
        let average =
            |name: &String| Some((name.clone(), self.moments.get(&average_name(name))?.clone()));
        self.parameters.keys().filter_map(average).collect()
    }

    /// The parameters after so many steps, unless one has outgrown a file's 16 bits.
    pub fn storable_weights(&self, steps: usize) -> Result<Weights, Error> {
        let weights = to_weights(&self.parameters);
        let mut values = weights.0.values().flat_map(|matrix| &matrix.values);
        let fits = values.all(|value| value.abs() < half::f16::MAX.to_f32());
        fits.then_some(weights).ok_or(Error::Diverged(steps))
    }

    /// Moves the parameters against the gradients. Steps are counted from 0.
    pub fn step(&mut self, gradients: &Parameters, schedule: &Schedule, step: usize) {
        let squares =
            gradients.values().map(|gradient| gradient.clone().square().sum().into_scalar::<f32>());
        let clip = (schedule.clip / squares.sum::<f32>().sqrt()).min(1.0);
        let names: Vec<&String> = gradients.keys().collect();
        let updates = workers::map(&names, |&name| {
            self.update(name, gradients[name].clone() * clip, schedule, step)
        });
        for (name, (parameter, moments)) in names.into_iter().zip(updates) {
            self.parameters.insert(name.clone(), parameter);
            self.moments.extend(moments);
        }
        if let Some(memory) = self.memory {
            let share = (memory * schedule.steps as f64).max(1.0).recip();
            for (name, average) in self.averaged() {
                let average = average * (1.0 - share) + self.parameters[&name].clone() * share;
                self.moments.insert(average_name(&name), average);
            }
        }
    }

    /// Muon is only for the inner matrices; biases, normalisations and the layers that give outputs
    /// always get AdamW.
    fn update(
        &self,
        name: &str,
        gradient: Tensor<2>,
        schedule: &Schedule,
        step: usize,
    ) -> (Tensor<2>, Vec<(String, Tensor<2>)>) {
        let share = if name.starts_with("block") { schedule.backbone_share } else { 1.0 };
        let (parameter, rate) = (self.parameters[name].clone(), share * schedule.rate(step));
        let [mean_name, square_name] = ["mean", "square"].map(|moment| format!("{name}.{moment}"));
        let moment =
            |name: &str| self.moments.get(name).cloned().unwrap_or_else(|| gradient.zeros_like());
        let is_bias = name.ends_with(".bias") || name.contains("norm");
        let is_adam = schedule.optimiser == Method::Adam;
        if is_adam || is_bias || name.starts_with("head.output") || name.starts_with("head.states")
        {
            let momentum = AdaptiveMomentumState {
                time: step,
                moment_1: moment(&mean_name),
                moment_2: moment(&square_name),
                max_moment_2: None,
            };
            let decay = if is_bias { 0.0 } else { schedule.weight_decay };
            let adam = AdamWConfig::new()
                .with_beta_2(if is_adam { 0.999 } else { 0.99 })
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

#[cfg(test)]
mod tests {
    use gestus_vision::network::Matrix;

    use super::*;

    #[test]
    fn the_teacher_is_the_running_mean_of_the_student() {
        let one =
            |value| Weights([("x.bias".into(), Matrix { columns: 1, values: vec![value] })].into());
        let value = |parameters: &Parameters| to_weights(parameters)["x.bias"].values[0];
        let schedule = toml::from_str("steps = 40\nbatch = 1\nlearning_rate = 0.1").unwrap();
        let mut optimiser = Optimiser::new(&one(2.0), Some(0.25), &Device::flex());
        let mut expected = 2.0;
        for step in 0..5 {
            optimiser.step(&to_parameters(&one(1.0), &Device::flex()), &schedule, step);
            expected = 0.9 * expected + 0.1 * value(&optimiser.parameters);
            assert!((value(&optimiser.averaged()) - expected).abs() < 1e-5);
        }
        assert!((value(&optimiser.parameters) - 1.5).abs() < 1e-3);
    }
}
