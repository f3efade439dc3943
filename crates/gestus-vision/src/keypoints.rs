//! The second stage: from a figure's box to its pose.
//!
//! For each joint the network draws a heat map of where it is, and says whether it is in the
//! picture and whether it is hidden.

use gestus_pose::{Joint, Keypoint, Point, Pose, Rect, Visibility};

use crate::{
    Error, Models, Picture,
    detector::sigmoid,
    model::Loaded,
    network::{Matrix, Ops, Rearrangement, Stage},
    view::{Grid, PATCH, View},
};

/// How many times finer than the patches the heat maps are.
pub const FINENESS: usize = 4;

/// The side of a heat map's cell, in pixels of the view.
pub const CELL: f32 = PATCH as f32 / FINENESS as f32;

/// The view is this much larger than the box.
const MARGIN: f32 = 1.2;

/// A box more oblong than this gets no more oblong grid.
const MAX_ASPECT: f32 = 2.4;

/// The channels of the head once its grid is subdivided.
const FINE_WIDTH: usize = 64;

/// A joint lies at the centre of the heat within this many cells of the peak.
const PEAK_RADIUS: usize = 3;

/// A joint is reported from this probability of being in the picture.
const MIN_PRESENCE: f32 = 0.5;

/// Two outputs. The first has a row per cell of the heat maps and a logit per joint. The second
/// has a row per patch: a logit per joint that it is present, then one that it is hidden.
pub(crate) fn head<O: Ops>(ops: &mut O, x: O::Tokens, width: usize) -> Vec<O::Tokens> {
    let y = ops.gelu(x.clone());
    let y = ops.convolution(y, "head.coarse", width, 1, 1);
    let x = ops.add(x, y);
    let x = ops.norm(x, None);
    let states = ops.linear(x.clone(), "head.states", 2 * Joint::COUNT);

    let x = ops.linear(x, "head.subdivide", 4 * FINE_WIDTH);
    let x = ops.gelu(x);
    let x = ops.rearrange(x, Rearrangement::Subdivide { fineness: 1 });
    let x = ops.convolution(x, "head.fine", FINE_WIDTH, 2, 1);
    let x = ops.gelu(x);
    let x = ops.linear(x, "head.output", 4 * Joint::COUNT);
    vec![ops.rearrange(x, Rearrangement::Subdivide { fineness: 2 }), states]
}

/// The view of a figure's box, on a grid of the box's shape: a lying figure gets as many patches
/// as a standing one, and neither spends them on background.
pub fn view(bbox: &Rect, patches: usize, bounds: Rect) -> View {
    let aspect = (bbox.width / bbox.height).clamp(1.0 / MAX_ASPECT, MAX_ASPECT);
    View::framing(&bbox.scaled(MARGIN), Grid::fitting(aspect, patches), bounds)
}

/// The heat maps as probabilities, a row per joint.
pub fn heat_maps(logits: &Matrix) -> Matrix {
    let mut maps = logits.transposed();
    for map in maps.rows_mut() {
        let peak = map.iter().copied().fold(f32::MIN, f32::max);
        map.iter_mut().for_each(|value| *value = (*value - peak).exp());
        let total: f32 = map.iter().sum();
        map.iter_mut().for_each(|value| *value /= total);
    }
    maps
}

/// Each patch's say in each joint's state: its share of the joint's heat. A row per joint.
pub fn patch_shares(maps: &Matrix, grid: Grid) -> Matrix {
    let columns = grid.finer(FINENESS).columns;
    let mut shares = Matrix::zeros([Joint::COUNT, grid.cells()]);
    for (shares, map) in shares.rows_mut().zip(maps.rows()) {
        for (cell, heat) in map.iter().enumerate() {
            shares[cell / columns / FINENESS * grid.columns + cell % columns / FINENESS] += heat;
        }
    }
    shares
}

/// The centre of the heat around a map's peak, and how much of the heat lies there.
fn peak(map: &[f32], cells: Grid) -> (Point, f32) {
    let best = (0..map.len()).max_by(|&a, &b| map[a].total_cmp(&map[b])).unwrap_or(0);
    let near =
        |at: usize, size: usize| at.saturating_sub(PEAK_RADIUS)..(at + PEAK_RADIUS + 1).min(size);
    let (mut x, mut y, mut mass) = (0.0, 0.0, 0.0);
    for row in near(best / cells.columns, cells.rows) {
        for column in near(best % cells.columns, cells.columns) {
            let heat = map[row * cells.columns + column];
            x += heat * (column as f32 + 0.5);
            y += heat * (row as f32 + 0.5);
            mass += heat;
        }
    }
    (Point::new(CELL * x / mass, CELL * y / mass), mass)
}

/// The pose in pixels of the view.
fn decode(logits: &Matrix, states: &Matrix, grid: Grid) -> Pose {
    let maps = heat_maps(logits);
    let shares = patch_shares(&maps, grid);
    Pose(std::array::from_fn(|joint| {
        let [present, hidden] = [joint, Joint::COUNT + joint].map(|column| {
            sigmoid(
                states.rows().zip(shares.row(joint)).map(|(row, share)| row[column] * share).sum(),
            )
        });
        let visibility = match (present >= MIN_PRESENCE, hidden > 0.5) {
            (false, _) => Visibility::Absent,
            (true, true) => Visibility::Hidden,
            (true, false) => Visibility::Visible,
        };
        let (point, mass) = peak(maps.row(joint), grid.finer(FINENESS));
        Keypoint { point, visibility, confidence: present * mass.min(1.0) }
    }))
}

/// Estimates the pose of the figure in a box.
pub struct KeypointEstimator(pub(crate) Loaded);

impl KeypointEstimator {
    pub fn load(models: &Models) -> Result<Self, Error> {
        models.load(Stage::Keypoints).map(Self)
    }

    /// No joint outside the picture is reported as present. A box without a part in the picture
    /// gives a pose without joints.
    pub fn estimate(&self, picture: &Picture, bbox: &Rect) -> Result<Pose, Error> {
        let bounds = picture.bounds();
        let Some(bbox) = bbox.intersection(&bounds) else {
            return Ok(Pose::default());
        };
        let view = view(&bbox, self.0.patches, bounds);
        let outputs = self.0.session.run(&view.render(picture), view.grid)?;
        let pose = decode(&outputs[0], &outputs[1], view.grid);
        Ok(pose.transformed(&view.from_picture.inverse()).within(&bounds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joint_lies_between_cells_and_takes_the_state_of_its_patch() {
        let (grid, place) = (Grid { rows: 6, columns: 4 }, Point::new(20.3, 63.9));
        let logit = |cell: Point| -((cell.x - place.x).powi(2) + (cell.y - place.y).powi(2)) / 24.5;
        let values = grid
            .finer(FINENESS)
            .centres(CELL)
            .flat_map(|cell| [logit(cell); Joint::COUNT])
            .collect();
        let mut states = Matrix {
            columns: 2 * Joint::COUNT,
            values: vec![-1.0; 2 * Joint::COUNT * grid.cells()],
        };
        let patch = states.rows_mut().nth(4 * grid.columns + 1).unwrap();
        [0, 1, Joint::COUNT + 1].into_iter().for_each(|column| patch[column] = 9.0);

        let pose = decode(&Matrix { columns: Joint::COUNT, values }, &states, grid);
        let found = pose[Joint::Nose].point;
        assert!((found.x - place.x).hypot(found.y - place.y) < 0.05, "{found:?}");
        assert_eq!(
            [0, 1, 2].map(|joint| pose.0[joint].visibility),
            [Visibility::Visible, Visibility::Hidden, Visibility::Absent]
        );
    }
}
