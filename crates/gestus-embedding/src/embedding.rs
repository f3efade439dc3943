//! A pose's embedding, and the three ways to compare two.

use std::{
    array,
    f32::consts::{PI, SQRT_2, TAU},
};

use gestus_pose::Part;
use half::{f16, slice::HalfFloatSliceExt};
use serde::{Deserialize, Serialize};

use crate::{
    body::{Arms, Stance},
    network::DIMENSIONS,
};

/// The samples in the 320-number form.
pub const SAMPLES: usize = 20;

/// The numbers of a [`Vector`].
pub const VECTOR: usize = 32;

/// An embedding as the default search sees it: nearer in Euclidean distance is more alike.
pub type Vector = gestus_neighbours::Vector;

/// A Gaussian over the poses in space that a part of a figure may be in, with what else the
/// network tells of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Embedding {
    pub mean: [f32; DIMENSIONS],
    pub deviation: [f32; DIMENSIONS],
    /// The probability of each [`Stance`].
    pub stance: [f32; Stance::NAMES.len()],
    /// The probability of each kind of [`Arms`].
    pub arms: [f32; Arms::NAMES.len()],
    /// The cosine of the trunk's angle from the vertical: 1 upright, 0 lying.
    pub upright: f32,
}

/// From a distance `d` between two samples to their chance of a match: `offset - slope d` as a logit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub slope: f32,
    pub offset: f32,
}

/// How much each thing that an embedding tells counts in a [`Vector`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartBlend {
    pub mean: f32,
    pub deviation: f32,
    pub stance: f32,
    pub arms: f32,
    pub upright: f32,
    /// How much further a figure is whose kind is in doubt; see [`Blend::remoteness`].
    #[serde(default)]
    pub doubt: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blend {
    pub whole: PartBlend,
    pub upper: PartBlend,
    pub lower: PartBlend,
}

fn softmax<const N: usize>(logits: [f32; N]) -> [f32; N] {
    let highest = logits.into_iter().fold(f32::MIN, f32::max);
    let weights = logits.map(|logit| (logit - highest).exp());
    weights.map(|weight| weight / weights.iter().sum::<f32>())
}

/// Summed in lanes, which lets the compiler use vector instructions.
pub(crate) fn sum<const N: usize>(term: impl Fn(usize) -> f32) -> f32 {
    let mut lanes = [0.0; 8];
    for group in 0..N / 8 {
        lanes = array::from_fn(|lane| lanes[lane] + term(8 * group + lane));
    }
    (0..4).map(|lane| lanes[lane] + lanes[lane + 4]).sum()
}

impl Embedding {
    const NUMBERS: usize = 2 * DIMENSIONS + Stance::NAMES.len() + Arms::NAMES.len() + 1;

    /// The length of [`Self::to_bytes`].
    pub const BYTES: usize = 2 * Self::NUMBERS;

    fn from_numbers(numbers: &[f32]) -> Self {
        fn take<const N: usize>(numbers: &mut &[f32]) -> [f32; N] {
            let (first, rest) =
                numbers.split_first_chunk().expect("there is a number for each field");
            *numbers = rest;
            *first
        }
        let rest = &mut &*numbers;
        Self {
            mean: take(rest),
            deviation: take(rest),
            stance: take(rest),
            arms: take(rest),
            upright: rest[0],
        }
    }

    /// From a row of the network's outputs, rounded as it will be stored.
    pub fn from_outputs(outputs: &[f32]) -> Self {
        let raw = Self::from_numbers(outputs);
        let exact = Self {
            deviation: raw.deviation.map(|x| x.max(0.0) + x.min(0.0).exp()),
            stance: softmax(raw.stance),
            arms: softmax(raw.arms),
            ..raw
        };
        Self::from_bytes(&exact.to_bytes())
    }

    /// The fields in order, as little-endian f16.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let fields: [&[f32]; _] =
            [&self.mean, &self.deviation, &self.stance, &self.arms, &[self.upright]];
        let mut bytes = [0; Self::BYTES];
        for (to, &number) in bytes.as_chunks_mut().0.iter_mut().zip(fields.into_iter().flatten()) {
            *to = f16::from_f32(number).to_le_bytes();
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let halves: [f16; Self::NUMBERS] =
            array::from_fn(|at| f16::from_le_bytes(bytes.as_chunks().0[at]));
        let mut numbers = [0.0; Self::NUMBERS];
        halves.convert_to_f32_slice(&mut numbers);
        Self::from_numbers(&numbers)
    }

    /// Pr-VIPE's chance that the two show one pose, from 0.05 to 0.95.
    ///
    /// The paper averages over 400 pairs of samples. This takes their distance as Gaussian, with
    /// the mean and variance that it has, which gives the average in closed form.
    pub fn match_probability(&self, other: &Self, Link { slope, offset }: Link) -> f32 {
        let gap = |at: usize| (self.mean[at] - other.mean[at]).powi(2);
        let variance = |at: usize| self.deviation[at].powi(2) + other.deviation[at].powi(2);
        let squared = sum::<DIMENSIONS>(|at| gap(at) + variance(at)) + 1e-9;
        let spread =
            sum::<DIMENSIONS>(|at| variance(at) * (variance(at) / 2.0 + gap(at))) / squared;
        let logit = (offset - slope * (squared - spread).sqrt())
            / (1.0 + PI / 8.0 * slope * slope * spread).sqrt();
        0.05 + 0.9 / (1.0 + (-logit).exp())
    }

    /// Schneider's form: 20 samples of 16 numbers. All embeddings share one draw of the noise,
    /// whose mean is exactly 0 and whose variance is 1, so equal poses have equal numbers.
    pub fn samples(&self) -> [[f32; DIMENSIONS]; SAMPLES] {
        array::from_fn(|sample| {
            array::from_fn(|at| {
                let phase = (sample * (1 + at / 2)) as f32 / SAMPLES as f32 + (at % 2) as f32 / 4.0;
                self.mean[at] + self.deviation[at] * SQRT_2 * (TAU * phase).cos()
            })
        })
    }

    /// The cosine distance between the two [`Self::samples`], without drawing them.
    pub fn cosine_distance(&self, other: &Self) -> f32 {
        let dot = |a: &Self, b: &Self| {
            sum::<DIMENSIONS>(|at| a.mean[at] * b.mean[at] + a.deviation[at] * b.deviation[at])
        };
        (1.0 - dot(self, other) / (dot(self, self) * dot(other, other)).sqrt()).max(0.0)
    }
}

impl Blend {
    fn of(&self, part: Part) -> &PartBlend {
        [&self.whole, &self.upper, &self.lower][part as usize]
    }

    /// The factor on all distances to a figure: 1 if its stance is certain, or for the upper body
    /// its kind of arms. Figures that could be either are often wrong skeletons.
    pub fn remoteness(&self, vector: &Vector, part: Part) -> f32 {
        let weights = self.of(part);
        let (stance, rest) = vector[DIMENSIONS..].split_at(Stance::NAMES.len());
        let (chances, weight) = match part {
            Part::Upper => (&rest[..Arms::NAMES.len()], weights.arms),
            _ => (stance, weights.stance),
        };
        let agreement: f32 = chances.iter().map(|chance| (chance / weight).powi(2)).sum();
        if weight > 0.0 { (1.0 + weights.doubt * (1.0 - agreement).max(0.0)).sqrt() } else { 1.0 }
    }

    pub fn vector(&self, embedding: &Embedding, part: Part) -> Vector {
        let weights = self.of(part);
        let deviation = (sum::<DIMENSIONS>(|at| embedding.deviation[at].powi(2))).sqrt();
        let mut vector = [0.0; VECTOR];
        let mut rest = &mut vector[..];
        let mut put = |numbers: &[f32], weight: f32| {
            let places = rest.split_off_mut(..numbers.len()).expect("the fields fill the vector");
            places.iter_mut().zip(numbers).for_each(|(place, number)| *place = weight * number);
        };
        put(&embedding.mean, weights.mean);
        put(&embedding.stance, weights.stance);
        put(&embedding.arms, weights.arms);
        put(&[embedding.upright], weights.upright);
        put(&[deviation], weights.deviation);
        vector
    }
}
