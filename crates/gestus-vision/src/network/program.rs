//! The interpreter that records a network as steps for the processor, each with its weights.

use gestus_kernels::{Packed, float};
use serde::{Deserialize, Serialize};

use super::{Constant, Ops, Rearrangement, Weights, transformer};

/// A layer with fewer weights gains little from int8 and stays in floating point.
const MIN_QUANTISED_WEIGHTS: usize = 32_768;

/// The numbers in which the networks multiply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// 7-bit weights with a scale per output, and 8-bit inputs with a scale per token.
    #[default]
    Int8,
    Float,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Operation {
    /// The next of the network's inputs.
    Input,
    Constant(Constant),
    Int8Linear(Packed),
    FloatLinear(float::Linear),
    Norm {
        weight: Vec<f32>,
        bias: Vec<f32>,
        epsilon: f32,
    },
    Gelu {
        rough: bool,
    },
    Relu,
    Largest {
        parts: usize,
    },
    /// Of queries, keys and values, or of one operand that holds all three.
    Attend {
        heads: usize,
        int8: bool,
    },
    Add,
    Concat,
    Rearrange(Rearrangement),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    pub operation: Operation,
    /// The numbers of earlier steps.
    pub operands: Vec<usize>,
    /// The last step that reads its result. For an output, none is.
    pub needed_until: usize,
}

/// A network for any grid.
#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    pub outputs: Vec<usize>,
}

/// The result of a step.
#[derive(Clone, Debug)]
pub struct Value {
    step: usize,
    channels: usize,
}

/// A program under construction.
pub struct Recorder<'a> {
    weights: &'a Weights,
    precision: Precision,
    steps: Vec<Step>,
}

impl Program {
    /// `inputs` has the channels of each. Adapters must have been merged into `weights`.
    pub fn record<const N: usize>(
        weights: &Weights,
        precision: Precision,
        inputs: [usize; N],
        forward: impl FnOnce(&mut Recorder, [Value; N]) -> Vec<Value>,
    ) -> Self {
        let mut recorder = Recorder { weights, precision, steps: Vec::new() };
        let inputs = inputs.map(|channels| recorder.push(Operation::Input, &[], channels));
        let outputs: Vec<usize> =
            forward(&mut recorder, inputs).iter().map(|value| value.step).collect();
        outputs.iter().for_each(|&output| recorder.steps[output].needed_until = usize::MAX);
        Self { steps: recorder.steps, outputs }
    }
}

impl Recorder<'_> {
    fn push(&mut self, operation: Operation, operands: &[Value], channels: usize) -> Value {
        let (step, operands): (_, Vec<_>) =
            (self.steps.len(), operands.iter().map(|value| value.step).collect());
        operands.iter().for_each(|&operand| self.steps[operand].needed_until = step);
        self.steps.push(Step { operation, operands, needed_until: step });
        Value { step, channels }
    }

    fn map(&mut self, operation: Operation, x: Value) -> Value {
        let channels = x.channels;
        self.push(operation, &[x], channels)
    }

    /// What follows a layer in int8 need not be more exact than that.
    fn is_int8(&self, x: &Value) -> bool {
        matches!(self.steps[x.step].operation, Operation::Int8Linear(_))
    }
}

impl Ops for Recorder<'_> {
    type Tokens = Value;

    fn linear(&mut self, x: Value, layer: &str, outputs: usize) -> Value {
        let [weight, bias] =
            ["weight", "bias"].map(|part| &self.weights[&format!("{layer}.{part}")]);
        let int8 = self.precision == Precision::Int8
            && weight.values.len() >= MIN_QUANTISED_WEIGHTS
            && !transformer::has(layer);
        let operation = match int8 {
            true => Operation::Int8Linear(Packed::new(weight.all(), &bias.values)),
            false => {
                Operation::FloatLinear(float::Linear::new(weight.clone(), bias.values.clone()))
            }
        };
        self.push(operation, &[x], outputs)
    }

    fn norm_with(&mut self, x: Value, layer: Option<&str>, epsilon: f32) -> Value {
        let [weight, bias] = [("weight", 1.0), ("bias", 0.0)].map(|(part, neutral)| match layer {
            Some(layer) => self.weights[&format!("{layer}.{part}")].values.clone(),
            None => vec![neutral; x.channels],
        });
        self.map(Operation::Norm { weight, bias, epsilon }, x)
    }

    fn gelu(&mut self, x: Value) -> Value {
        self.map(Operation::Gelu { rough: self.is_int8(&x) }, x)
    }

    fn relu(&mut self, x: Value) -> Value {
        self.map(Operation::Relu, x)
    }

    fn largest(&mut self, x: Value, parts: usize) -> Value {
        let channels = x.channels / parts;
        self.push(Operation::Largest { parts }, &[x], channels)
    }

    fn constant(&mut self, which: Constant) -> Value {
        self.push(Operation::Constant(which), &[], which.channels())
    }

    fn attend(&mut self, qkv: [Value; 3], heads: usize) -> Value {
        self.push(Operation::Attend { heads, int8: self.is_int8(&qkv[0]) }, &qkv, qkv[2].channels)
    }

    fn attention(&mut self, qkv: Value, heads: usize) -> Value {
        let (int8, channels) = (self.is_int8(&qkv), qkv.channels / 3);
        self.push(Operation::Attend { heads, int8 }, &[qkv], channels)
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        let channels = a.channels;
        self.push(Operation::Add, &[a, b], channels)
    }

    fn concat(&mut self, parts: Vec<Value>) -> Value {
        self.push(Operation::Concat, &parts, parts.iter().map(|part| part.channels).sum())
    }

    fn rearrange(&mut self, x: Value, how: Rearrangement) -> Value {
        let channels = x.channels / how.split() * how.join();
        self.push(Operation::Rearrange(how), &[x], channels)
    }
}
