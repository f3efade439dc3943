//! A keypoint network from elsewhere, which gives heat maps or SimCC's rows and columns.

use gestus_pose::{Joint, Pose, Rect};
use rten_tensor::{AsView, Layout};

use super::network::{Entry, Kind, Network, shapes};
use crate::{Error, Picture, sets, view::View};

/// As ViTPose and RTMPose are trained.
const MARGIN: f32 = 1.25;

pub(crate) struct Keypoints(Network);

fn highest(values: &[f32]) -> usize {
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}

/// The top of the Gaussian through a peak and its two neighbours, as far as that is near the peak.
fn refined(at: usize, count: usize, value: impl Fn(usize) -> f32) -> f32 {
    if at == 0 || at + 1 == count {
        return at as f32;
    }
    let [before, top, after] = [at - 1, at, at + 1].map(|at| value(at).max(1e-10).ln());
    at as f32 + (0.5 * (after - before) / (2.0 * top - before - after).max(1e-10)).clamp(-0.5, 0.5)
}

impl Keypoints {
    pub(super) fn new(network: Network) -> Result<Self, String> {
        let (rank, wanted) = match network.entry.kind {
            Kind::Heatmap => (4, "heat maps [1, 17, height, width]"),
            Kind::Simcc => (3, "[1, 17, columns] and [1, 17, rows]"),
            Kind::Detr => {
                return Err("the kind of a keypoint network is \"heatmap\" or \"simcc\"".into());
            }
        };
        // Whole-body models have COCO's joints first, and those of MPII or AI Challenger are fewer.
        let fits = |shape: &Vec<usize>| {
            shape.len() == rank
                && shape[0] == 1
                && shape[1] >= Joint::COUNT
                && shape[2..].iter().all(|&side| side > 1)
        };
        let shapes = shapes(&network.trial()?);
        let [width, height] = network.entry.size;
        if !shapes.iter().all(fits) {
            return Err(format!("it gives {shapes:?}, not {wanted} of COCO's joints"));
        } else if rank == 3 && shapes[0][2] * height != shapes[1][2] * width {
            return Err(format!(
                "its outputs {shapes:?} do not have the proportions of its size; x comes first"
            ));
        }
        Ok(Self(network))
    }

    pub fn estimate(&self, picture: &Picture, bbox: &Rect) -> Result<Pose, Error> {
        let Entry { size, margin, unbiased, threshold, .. } = self.0.entry;
        let region = bbox.scaled(margin.unwrap_or(MARGIN));
        let view = View::sized(&region, size.map(|side| side as f32), 1, picture.bounds());
        let outputs = self.0.run(&view.render(picture)).map_err(Error::runtime)?;
        let of_joint = |output: usize, joint: usize| outputs[output].slice((0, joint)).to_vec();
        let joints = std::array::from_fn(|joint| {
            let (place, confidence) = if outputs.len() == 1 {
                let (map, rows, columns) =
                    (of_joint(0, joint), outputs[0].size(2), outputs[0].size(3));
                let (peak, edge) = (highest(&map), usize::from(unbiased.unwrap_or(true)));
                let (row, column) = (peak / columns, peak % columns);
                let x = refined(column, columns, |at| map[row * columns + at])
                    / (columns - edge) as f32;
                let y = refined(row, rows, |at| map[at * columns + column]) / (rows - edge) as f32;
                ([x, y], map[peak])
            } else {
                let lines = [0, 1].map(|axis| of_joint(axis, joint));
                let [(x, across), (y, down)] = lines
                    .map(|line| (highest(&line) as f32 / line.len() as f32, line[highest(&line)]));
                ([x, y], across.min(down))
            };
            (place, if confidence > 0.0 { confidence.min(1.0) } else { 0.0 })
        });
        Ok(sets::pose_of(joints, &view, threshold.unwrap_or(sets::PRESENT)))
    }
}
