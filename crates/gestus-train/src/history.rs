//! What a run is, and how far it has come.

use std::ops::AddAssign;

use gestus_vision::network::Stage;
use serde::{Deserialize, Serialize};

use crate::{Recipe, checkpoint::Note};

/// How many patches or joints a loss took as positive, and how many as negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub positives: usize,
    pub negatives: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.positives += other.positives;
        self.negatives += other.negatives;
    }
}

/// What is kept of a step.
#[derive(Clone, Debug)]
pub struct Record {
    pub loss: Vec<f32>,
    pub labelled: Tally,
    pub unlabelled: Tally,
}

impl Record {
    pub fn empty(terms: usize) -> Self {
        Self { loss: vec![0.0; terms], labelled: Tally::default(), unlabelled: Tally::default() }
    }
}

impl AddAssign for Record {
    fn add_assign(&mut self, other: Self) {
        self.loss.iter_mut().zip(other.loss).for_each(|(sum, term)| *sum += term);
        self.labelled += other.labelled;
        self.unlabelled += other.unlabelled;
    }
}

#[derive(Serialize, Deserialize)]
pub struct History {
    pub stage: Stage,
    pub recipe: Recipe,
    pub base_checksum: String,
    /// Of the weights before the first step.
    pub start_checksum: String,
    /// Of a fixed teacher's weights.
    pub teacher_checksum: Option<String>,
    /// The loss's terms at each step done.
    pub losses: Vec<Vec<f32>>,
    /// Each step's labels and pseudo-labels, if the run has a teacher.
    #[serde(default)]
    pub tallies: Vec<[Tally; 2]>,
}

impl History {
    pub fn push(&mut self, record: Record) {
        self.losses.push(record.loss);
        if self.recipe.has_unlabelled() {
            self.tallies.push([record.labelled, record.unlabelled]);
        }
    }
}

impl Note for History {
    fn continues(&self, earlier: &Self) -> bool {
        let mut recipe = earlier.recipe.clone();
        recipe.schedule = recipe.schedule.continued(&self.recipe.schedule, earlier.losses.len());
        (self.stage, &self.recipe, &self.base_checksum)
            == (earlier.stage, &recipe, &earlier.base_checksum)
            && self.start_checksum == earlier.start_checksum
            && self.teacher_checksum == earlier.teacher_checksum
    }
}
