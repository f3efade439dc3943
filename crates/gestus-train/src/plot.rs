//! A run's course as tables and as pictures.

use std::path::Path;

use gestus_vision::files;
use plotters::prelude::*;

use crate::{Error, history::Tally};

/// A picture has at most this many points a line, each for the sum of its steps.
const POINTS: usize = 100;

/// Numbers per step, and the lines that show them.
pub struct Chart<'a> {
    columns: &'a [&'a str],
    rows: Vec<Vec<f32>>,
    axis: &'a str,
    lines: &'a [&'a str],
    /// From the columns' means over some steps to a line's height, if it has one there.
    height: fn(&[f32], usize) -> f32,
}

impl<'a> Chart<'a> {
    pub fn of_losses(terms: &'a [&'a str], losses: &[Vec<f32>]) -> Self {
        let height = |means: &[f32], line| means[line];
        Self { columns: terms, rows: losses.into(), axis: "loss", lines: terms, height }
    }

    /// Figure 4 of Springstein et al.: a teacher whose line sinks towards zero has collapsed.
    pub fn of_tallies(tallies: &[[Tally; 2]]) -> Self {
        let row = |step: &[Tally; 2]| {
            step.iter().flat_map(|tally| [tally.positives as f32, tally.negatives as f32]).collect()
        };
        Self {
            columns: &["positives", "negatives", "pseudo_positives", "pseudo_negatives"],
            rows: tallies.iter().map(row).collect(),
            axis: "positives per negative",
            lines: &["labels", "pseudo-labels"],
            height: |means, line| means[2 * line] / means[2 * line + 1],
        }
    }

    /// Writes a CSV table and an SVG picture, named by `path` and their endings.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        files::write(&path.with_extension("csv"), self.table().as_bytes())?;
        let path = path.with_extension("svg");
        let picture = self.picture().map_err(|cause| Error::input(&path, cause))?;
        Ok(files::write(&path, picture.as_bytes())?)
    }

    fn table(&self) -> String {
        let rows = self.rows.iter().zip(1..).map(|(row, step)| {
            let cells: Vec<String> = row.iter().map(f32::to_string).collect();
            format!("{step},{}\n", cells.join(","))
        });
        format!("step,{}\n{}", self.columns.join(","), rows.collect::<String>())
    }

    fn line(&self, line: usize) -> impl Iterator<Item = (usize, f32)> {
        let span = self.rows.len().div_ceil(POINTS).max(1);
        let points = self.rows.chunks(span).enumerate().map(move |(index, steps)| {
            let mean =
                |column| steps.iter().map(|row| row[column]).sum::<f32>() / steps.len() as f32;
            let means: Vec<f32> = (0..self.columns.len()).map(mean).collect();
            (index * span + steps.len(), (self.height)(&means, line))
        });
        points.filter(|(_, height)| height.is_finite())
    }

    fn picture(&self) -> Result<String, Box<dyn std::error::Error>> {
        let points = (0..self.lines.len()).flat_map(|line| self.line(line));
        let highest = points.map(|(_, height)| height).fold(1e-3, f32::max);
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (800, 450)).into_drawing_area();
            area.fill(&WHITE)?;
            let mut chart = ChartBuilder::on(&area)
                .margin(16)
                .x_label_area_size(40)
                .y_label_area_size(50)
                .build_cartesian_2d(0..self.rows.len(), 0.0..1.05 * highest)?;
            chart
                .configure_mesh()
                .x_desc("step")
                .y_desc(self.axis)
                .light_line_style(TRANSPARENT)
                .draw()?;
            let colours = [BLUE, RED, GREEN, BLACK].into_iter().cycle();
            for (index, (name, colour)) in self.lines.iter().zip(colours).enumerate() {
                chart
                    .draw_series(LineSeries::new(self.line(index), colour.stroke_width(2)))?
                    .label(*name)
                    .legend(move |(x, y)| {
                        PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
                    });
            }
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperRight)
                .background_style(WHITE)
                .draw()?;
            area.present()?;
        }
        Ok(svg)
    }
}
