//! Counting figures: in all, by a column's values, and through time.

use std::collections::{BTreeMap, HashMap};

use gestus_catalogue::{Span, text::caseless};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Collection, Error, Filter, catalogue::lock, metadata::conditions::items};

/// The lengths of a period to choose from, and the most periods that one of them should give.
const LENGTHS: [i32; 8] = [10, 25, 50, 100, 250, 500, 1000, 10_000];
const PERIODS: i32 = 14;

/// A date that leaves more years open than this and a period's length says too little.
const VAGUE: i32 = 100;

/// A value of a column, as a condition takes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Value {
    pub name: String,
    pub images: usize,
    pub figures: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Period {
    /// Its first year.
    pub from: i32,
    /// The sample: the figures of that time, and their images.
    pub figures: usize,
    pub images: usize,
    /// Those figures that are the subject.
    pub matching: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Timeline {
    /// The years of each period.
    pub length: i32,
    /// Those that have figures, in order.
    pub periods: Vec<Period>,
    /// The figures without a date, or with too vague a one. Its `from` means nothing.
    pub undated: Period,
}

fn middle(years: Span) -> i32 {
    years.earliest.midpoint(years.latest)
}

impl Collection {
    /// How many figures pass a filter.
    pub fn count(&self, filter: &Filter) -> Result<usize, Error> {
        self.snapshot(|catalogue| Ok(self.existing(catalogue, filter)?.count()))
    }

    /// A column's values, the commonest first. With a filter, only the figures that pass it count,
    /// and only their images.
    pub fn values_of(&self, column: &str, filter: &Filter) -> Result<Vec<Value>, Error> {
        self.snapshot(|catalogue| {
            let (passing, mut ledger) =
                (self.existing(catalogue, filter)?, lock(self.ledger(catalogue)));
            let (figures, takes_all) = (ledger.per_image(&passing), *filter == Filter::default());
            let column = ledger.column(catalogue, column)?;
            let mut of_cells = vec![(0, 0); column.values.len()];
            for (slot, cell) in column.cells.by_slot.iter().enumerate() {
                let figures = figures.get(slot).map_or(0, |&count| count as usize);
                if let Some(at) = cell.filter(|_| figures > 0 || takes_all) {
                    let counts = &mut of_cells[at as usize];
                    *counts = (counts.0 + 1, counts.1 + figures);
                }
            }
            let mut values = HashMap::<String, Value>::new();
            for (cell, &(images, figures)) in
                column.values.iter().zip(&of_cells).filter(|(_, counts)| counts.0 > 0)
            {
                let mut listed: Vec<(String, &str)> =
                    items(cell).map(|item| (caseless(item), item)).collect();
                listed.sort();
                listed.dedup_by(|a, b| a.0 == b.0);
                for (key, name) in listed {
                    let value = values
                        .entry(key)
                        .or_insert_with(|| Value { name: name.into(), ..Value::default() });
                    (value.images, value.figures) =
                        (value.images + images, value.figures + figures);
                }
            }
            let mut values: Vec<Value> = values.into_values().collect();
            values.sort_unstable_by(|a, b| {
                (b.figures, b.images, &a.name).cmp(&(a.figures, a.images, &b.name))
            });
            Ok(values)
        })
    }

    /// Of the figures that pass `among`, how many pass `subject` too, in each period. A figure
    /// counts for the middle of its artwork's years. Without a `length`, one is chosen.
    pub fn timeline(
        &self,
        among: &Filter,
        subject: &Filter,
        length: Option<i32>,
    ) -> Result<Timeline, Error> {
        self.snapshot(|catalogue| {
            let (sample, subject) =
                (self.existing(catalogue, among)?, self.existing(catalogue, subject)?);
            let mut ledger = lock(self.ledger(catalogue));
            let (figures, matching) =
                (ledger.per_image(&sample), ledger.per_image(&sample.and(&subject)));
            let years = ledger.years(catalogue)?;
            let images = || {
                (0..figures.len())
                    .filter(|&slot| figures[slot] > 0)
                    .map(|slot| (slot, years.get(slot).copied().flatten()))
            };
            let length = length.map(|length| length.clamp(1, 100_000)).unwrap_or_else(|| {
                // A few antiquities must not make millennia of a collection's centuries.
                let mut middles: Vec<i32> =
                    images().filter_map(|(_, years)| years.map(middle)).collect();
                let count = middles.len();
                let mut at = |share: usize| {
                    if count == 0 { 0 } else { *middles.select_nth_unstable(count * share / 100).1 }
                };
                let reach = at(97).saturating_sub(at(3));
                LENGTHS.into_iter().find(|length| reach / length < PERIODS).unwrap_or(100_000)
            });
            let (mut periods, mut undated) = (BTreeMap::new(), Period::default());
            for (slot, years) in images() {
                let years = years
                    .filter(|years| years.latest.saturating_sub(years.earliest) < VAGUE + length);
                let from =
                    years.map(|years| middle(years).div_euclid(length).saturating_mul(length));
                let period = from.map_or(&mut undated, |from| {
                    periods.entry(from).or_insert(Period { from, ..Period::default() })
                });
                period.figures += figures[slot] as usize;
                period.images += 1;
                period.matching += matching[slot] as usize;
            }
            Ok(Timeline { length, periods: periods.into_values().collect(), undated })
        })
    }
}
