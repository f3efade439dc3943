//! Which example comes when: a set by its weight, then that set's next one in a shuffled round.

use rand::{RngExt, seq::SliceRandom};

use crate::{
    Recipe,
    random::{self, Purpose, Random},
};

/// One turn of one example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    pub set: usize,
    pub example: usize,
    /// Draws of an example with the same variation look the same.
    pub variation: u64,
}

impl Draw {
    /// The random numbers that vary the example.
    pub fn random(&self, seed: u64, purpose: Purpose) -> Random {
        random::stream(seed, purpose, (self.set as u64) << 48 | self.example as u64, self.variation)
    }
}

/// A set's examples that are still to come in this round.
struct Round {
    number: u64,
    left: Vec<(usize, u64)>,
}

/// The batches of a run, from its first step.
pub struct Sampler<'a> {
    recipe: &'a Recipe,
    /// Per set, each example's number of variations in a round.
    variations: Vec<Vec<u64>>,
    rounds: Vec<Round>,
    step: usize,
}

impl<'a> Sampler<'a> {
    /// `has_figures` tells for each example of each set whether it shows a figure.
    pub fn new(recipe: &'a Recipe, has_figures: Vec<Vec<bool>>) -> Self {
        let sets = recipe.data.iter().zip(has_figures);
        let variations = sets.map(|(set, examples)| {
            examples.into_iter().map(|has| set.views.filter(|_| has).unwrap_or(1)).collect()
        });
        let rounds = recipe.data.iter().map(|_| Round { number: 0, left: Vec::new() });
        Self { recipe, variations: variations.collect(), rounds: rounds.collect(), step: 0 }
    }

    /// One of the sets without labels, or of those with; `None` if none of them has a weight.
    fn choose_set(&self, slot: usize, unlabelled: bool) -> Option<usize> {
        let decayed = self.recipe.schedule.decayed(self.step);
        let sets = self.recipe.data.iter().enumerate();
        let weights =
            sets.filter(|(_, set)| set.role().is_unlabelled() == unlabelled).map(|(index, set)| {
                (
                    index,
                    set.weight + decayed * (set.final_weight.unwrap_or(set.weight) - set.weight),
                )
            });
        let chance: f64 =
            random::stream(self.recipe.seed, Purpose::ChooseSet, self.step as u64, slot as u64)
                .random();
        let mut left = chance * weights.clone().map(|(_, weight)| weight).sum::<f64>();
        let mut reached = |&(_, weight): &(usize, f64)| {
            left -= weight;
            left < 0.0
        };
        weights.into_iter().find(&mut reached).map(|(index, _)| index)
    }

    fn draw(&mut self, set: usize) -> Draw {
        let round = &mut self.rounds[set];
        loop {
            if let Some((example, view)) = round.left.pop() {
                let variation =
                    if self.recipe.data[set].views.is_some() { view } else { round.number };
                return Draw { set, example, variation };
            }
            round.number += 1;
            let examples = self.variations[set].iter().enumerate();
            round.left = examples
                .flat_map(|(example, &views)| (0..views).map(move |view| (example, view)))
                .collect();
            round.left.shuffle(&mut random::stream(
                self.recipe.seed,
                Purpose::Shuffle,
                set as u64,
                round.number,
            ));
        }
    }
}

impl Iterator for Sampler<'_> {
    type Item = Vec<Draw>;

    fn next(&mut self) -> Option<Vec<Draw>> {
        (self.step < self.recipe.schedule.steps).then(|| {
            // The labelled draws come first, and so are the same with a teacher and without.
            let labelled = self.recipe.schedule.batch;
            let batch = (0..labelled + self.recipe.unlabelled_batch())
                .filter_map(|slot| Some(self.draw(self.choose_set(slot, slot >= labelled)?)))
                .collect();
            self.step += 1;
            batch
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn sets_are_drawn_by_weight_and_each_example_once_a_round() {
        let recipe: Recipe = "network = { patches = 9, taps = [1], frozen_blocks = 1, width = 32 }
            schedule = { steps = 400, batch = 10, learning_rate = 1, decay = 0.5 }
            data = [{ labels = '', images = '', weight = 3 },
                    { labels = '', images = '', weight = 1, final_weight = 9, views = 2 }]"
            .parse()
            .unwrap();
        let draws: Vec<Draw> =
            Sampler::new(&recipe, vec![vec![true; 50], vec![true, false]]).flatten().collect();
        let share_of_second = |draws: &[Draw]| {
            draws.iter().filter(|draw| draw.set == 1).count() as f32 / draws.len() as f32
        };
        assert!((share_of_second(&draws[..2000]) - 0.25).abs() < 0.04);
        assert!((share_of_second(&draws[3600..]) - 0.73).abs() < 0.07);

        let of_set = |set| {
            draws
                .iter()
                .filter(move |draw| draw.set == set)
                .map(|draw| (draw.example, draw.variation))
        };
        assert_eq!(
            of_set(0).take(50).map(|(example, _)| example).collect::<HashSet<_>>().len(),
            50
        );
        assert_eq!(of_set(0).collect::<HashSet<_>>().len(), of_set(0).count());
        assert_eq!(of_set(1).collect::<HashSet<_>>(), HashSet::from([(0, 0), (0, 1), (1, 0)]));
    }

    #[test]
    fn an_unlabelled_set_adds_draws_and_changes_none() {
        let batches = |more: &str| {
            let recipe = format!(
                "network = {{ patches = 9, taps = [1], frozen_blocks = 1, width = 32 }}
                schedule = {{ steps = 20, batch = 3, learning_rate = 1 }}
                teacher = {{ batch = 2 }}
                data = [{{ labels = '', images = '' }}, {{ labels = '', images = '' }}, {more}]"
            );
            Sampler::new(&recipe.parse().unwrap(), vec![vec![true; 9]; 3]).collect::<Vec<_>>()
        };
        for (plain, taught) in batches("").iter().zip(batches("{ images = '', weight = 9 }")) {
            assert_eq!(plain[..], taught[..3]);
            assert_eq!(taught[3..].iter().map(|draw| draw.set).collect::<Vec<_>>(), [2, 2]);
        }
    }
}
