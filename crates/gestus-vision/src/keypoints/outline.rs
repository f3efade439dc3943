//! What the keypoint network says of the box that it was shown: where the figure really ends, and
//! whether there is one.
//!
//! The output has a row per patch. For the left, top, right and bottom edge in turn, it holds a
//! logit for each of the [`FINENESS`] lines that cross the patch. One softmax over all patches,
//! summed along the lines, places the edge. The last column's mean is the logit of "a figure".

use gestus_pose::Rect;

use super::{CELL, FINENESS};
use crate::{
    detector::sigmoid,
    network::Matrix,
    view::{Grid, View},
};

/// The column of the logit that the box holds a figure.
pub const FIGURE: usize = 4 * FINENESS;

pub(super) const CHANNELS: usize = FIGURE + 1;

/// An edge is well placed within this share of the box's side.
const TOLERANCE: f32 = 0.06;

/// A box as the keypoint network would draw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    /// In pixels of the picture.
    pub bbox: Rect,
    /// From 0 to 1: that the box holds a human figure.
    pub figure: f32,
    /// From 0 to 1: that an edge is well placed.
    pub sharpness: f32,
}

/// The chance of an edge on each line of cells. Edges 0 and 2 are upright.
fn lines(output: &Matrix, edge: usize, grid: Grid) -> Vec<f32> {
    let logits = || output.rows().map(|row| &row[edge * FINENESS..][..FINENESS]);
    let peak = logits().flatten().copied().fold(f32::MIN, f32::max);
    let upright = edge.is_multiple_of(2);
    let mut lines = vec![0.0; FINENESS * if upright { grid.columns } else { grid.rows }];
    for (patch, logits) in logits().enumerate() {
        let first = FINENESS * if upright { patch % grid.columns } else { patch / grid.columns };
        lines[first..].iter_mut().zip(logits).for_each(|(sum, logit)| *sum += (logit - peak).exp());
    }
    let total: f32 = lines.iter().sum();
    lines.into_iter().map(|chance| chance / total).collect()
}

/// In pixels of the view. Of all places, the median has the least expected error.
fn median(lines: &[f32]) -> f32 {
    let mut left = 0.5_f32;
    let mut taken = |&chance: &f32| {
        let share = (left / chance.max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        left -= chance;
        share
    };
    CELL * lines.iter().map(&mut taken).sum::<f32>()
}

/// The chance of a place within `reach` of `place`.
fn chance_near(lines: &[f32], place: f32, reach: f32) -> f32 {
    let covered = |line: usize| {
        let start = line as f32 * CELL;
        ((start + CELL).min(place + reach) - start.max(place - reach)).max(0.0) / CELL
    };
    lines.iter().enumerate().map(|(line, chance)| chance * covered(line)).sum()
}

impl Outline {
    /// `None` if the edges enclose nothing of the picture.
    pub(super) fn read(output: &Matrix, view: &View) -> Option<Self> {
        let lines = [0, 1, 2, 3].map(|edge| lines(output, edge, view.grid));
        let places @ [left, top, right, bottom] = lines.each_ref().map(|lines| median(lines));
        let bbox = Some(Rect::from_edges(left, top, right, bottom)).filter(Rect::is_proper)?;
        let sure = |edge: usize| {
            chance_near(&lines[edge], places[edge], TOLERANCE * [bbox.width, bbox.height][edge % 2])
        };
        let logits = output.rows().map(|row| row[FIGURE]);
        Some(Self {
            bbox: view.from_picture.inverse().apply_to_rect(&bbox).intersection(&view.bounds)?,
            figure: sigmoid(logits.sum::<f32>() / view.grid.cells() as f32),
            sharpness: (0..4).map(sure).sum::<f32>() / 4.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::PATCH;

    #[test]
    fn an_outline_lies_where_its_edges_peak_and_is_as_sharp_as_they_are() {
        let (grid, edges) = (Grid { rows: 10, columns: 8 }, [20.3, 31.0, 88.8, 117.5]);
        let view = View::framing(&grid.frame(), grid, grid.frame());
        let [sharp, blurred] = [2.0_f32, 9.0].map(|deviation| {
            let rows = grid.centres(PATCH as f32).flat_map(|centre| {
                let logit = move |column: usize| {
                    let (edge, line) = (column / FINENESS, column % FINENESS);
                    let place = [centre.x, centre.y][edge % 2] + (line as f32 - 1.5) * CELL;
                    -((place - edges[edge]) / deviation).powi(2) / 2.0
                };
                (0..FIGURE).map(logit).chain([2.0])
            });
            Outline::read(&Matrix { columns: CHANNELS, values: rows.collect() }, &view).unwrap()
        });
        let wanted = Rect::from_edges(edges[0], edges[1], edges[2], edges[3]);
        assert!(sharp.bbox.iou(&wanted) > 0.99 && blurred.bbox.iou(&wanted) > 0.99, "{sharp:?}");
        assert!(sharp.sharpness > 0.9 && blurred.sharpness < 0.5, "{sharp:?} {blurred:?}");
        assert!((sharp.figure - 0.881).abs() < 1e-3);
    }
}
