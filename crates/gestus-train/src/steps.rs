//! The loop of every kind of training.

use std::ops::ControlFlow;

use crate::{Error, autodiff::Parameters, optimiser::Optimiser, recipe::Schedule};

/// A finished step.
#[derive(Clone, Debug)]
pub struct Step {
    /// Counted from 1.
    pub number: usize,
    /// The terms of the batch's mean loss.
    pub loss: Vec<(&'static str, f32)>,
}

pub struct Course<'a> {
    pub schedule: &'a Schedule,
    /// The names of the loss's terms.
    pub terms: &'a [&'static str],
    /// The steps that a checkpoint has behind it.
    pub done: usize,
}

impl Course<'_> {
    /// `learn` gives a step's terms and their gradients, and records the step in the history.
    pub fn run<H, T>(
        self,
        mut history: H,
        mut optimiser: Optimiser,
        mut learn: impl FnMut(&mut H, &Optimiser, usize) -> Result<(Vec<f32>, Parameters), Error>,
        save: impl Fn(&H, &Optimiser) -> Result<T, Error>,
        mut on_step: impl FnMut(&Step) -> ControlFlow<()>,
    ) -> Result<T, Error> {
        for step in self.done..self.schedule.steps {
            let ((loss, gradients), number) = (learn(&mut history, &optimiser, step)?, step + 1);
            if !loss.iter().all(|term| term.is_finite()) {
                return Err(Error::Diverged(number));
            }
            optimiser.step(&gradients, self.schedule, step);
            if on_step(&Step { number, loss: self.terms.iter().copied().zip(loss).collect() })
                .is_break()
            {
                break;
            } else if self.schedule.saves_after(number) {
                save(&history, &optimiser)?;
            }
        }
        save(&history, &optimiser)
    }
}
