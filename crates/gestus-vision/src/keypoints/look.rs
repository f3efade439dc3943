//! From the keypoint network's outputs to a pose.

use gestus_pose::{Joint, Keypoint, Point, Pose, Visibility};

use super::{CELL, FINENESS, Outline};
use crate::{
    detector::sigmoid,
    network::Matrix,
    view::{Grid, View},
};

/// A joint lies at the centre of the heat within this many cells of the peak.
const PEAK_RADIUS: usize = 3;

/// A joint is reported from this probability of being in the picture.
const MIN_PRESENCE: f32 = 0.5;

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

/// What the network makes of one view.
pub struct Look {
    view: View,
    maps: Matrix,
    /// Per joint, the chance that it is present, and that it is hidden.
    states: [[f32; 2]; Joint::COUNT],
    /// `None` from a network that draws no outlines.
    pub outline: Option<Outline>,
}

impl Look {
    pub fn read(outputs: &[Matrix], view: View) -> Self {
        let maps = heat_maps(&outputs[0]);
        let shares = patch_shares(&maps, view.grid);
        let states = std::array::from_fn(|joint| {
            [joint, Joint::COUNT + joint].map(|column| {
                let patches = outputs[1].rows().zip(shares.row(joint));
                sigmoid(patches.map(|(row, share)| row[column] * share).sum())
            })
        });
        let outline = outputs.get(2).and_then(|output| Outline::read(output, &view));
        Self { view, maps, states, outline }
    }

    /// This look's joints averaged with those of another at the same figure, which may be
    /// mirrored and framed otherwise. Where the two disagree, a joint loses confidence.
    pub(crate) fn with(mut self, other: &Self) -> Self {
        let to_other = self.view.from_picture.inverse().then(other.view.from_picture);
        let growth = to_other.determinant();
        let other_cells = other.view.grid.finer(FINENESS);
        let cells = self.view.grid.finer(FINENESS).centres(CELL);
        let sources: Vec<(usize, (usize, f32))> = cells
            .enumerate()
            .flat_map(|(cell, centre)| {
                other_cells
                    .cells_around(to_other.apply(centre), CELL)
                    .map(move |source| (cell, source))
            })
            .collect();
        // The finer look counts more.
        let say = other.view.grid.cells() as f32
            / (self.view.grid.cells() + other.view.grid.cells()) as f32;
        for ((joint, map), states) in
            Joint::ALL.into_iter().zip(self.maps.rows_mut()).zip(&mut self.states)
        {
            let twin = if growth < 0.0 { joint.opposite() } else { joint } as usize;
            let (others, factor) = (other.maps.row(twin), say * growth.abs());
            map.iter_mut().for_each(|heat| *heat *= 1.0 - say);
            sources.iter().for_each(|&(cell, (source, weight))| {
                map[cell] += factor * weight * others[source]
            });
            *states =
                [0, 1].map(|state| (1.0 - say) * states[state] + say * other.states[twin][state]);
        }
        self
    }

    /// In pixels of the picture. No joint outside the picture is present.
    pub fn pose(&self) -> Pose {
        let in_view = Pose(std::array::from_fn(|joint| {
            let [present, hidden] = self.states[joint];
            let visibility = match (present >= MIN_PRESENCE, hidden > 0.5) {
                (false, _) => Visibility::Absent,
                (true, true) => Visibility::Hidden,
                (true, false) => Visibility::Visible,
            };
            let (point, mass) = peak(self.maps.row(joint), self.view.grid.finer(FINENESS));
            Keypoint { point, visibility, confidence: present * mass.min(1.0) }
        }));
        in_view.transformed(&self.view.from_picture.inverse()).within(&self.view.bounds)
    }
}

#[cfg(test)]
mod tests {
    use gestus_pose::Rect;

    use super::*;

    const GRID: Grid = Grid { rows: 6, columns: 4 };

    /// Outputs in which each joint peaks at its place in the view, and has the logit `state`.
    fn outputs(place: impl Fn(Joint) -> Point, state: f32) -> [Matrix; 2] {
        let logits = GRID.finer(FINENESS).centres(CELL).flat_map(|cell| {
            Joint::ALL.map(&place).map(|at| -(cell.x - at.x).hypot(cell.y - at.y).powi(2) / 24.5)
        });
        let states = vec![state; 2 * Joint::COUNT * GRID.cells()];
        [(Joint::COUNT, logits.collect()), (2 * Joint::COUNT, states)]
            .map(|(columns, values)| Matrix { columns, values })
    }

    fn view(region: Rect) -> View {
        View::framing(&region, GRID, GRID.frame())
    }

    #[test]
    fn a_joint_lies_between_cells_and_takes_the_state_of_its_patch() {
        let place = Point::new(20.3, 63.9);
        let mut outputs = outputs(|_| place, -1.0);
        let patch = outputs[1].rows_mut().nth(4 * GRID.columns + 1).unwrap();
        [0, 1, Joint::COUNT + 1].into_iter().for_each(|column| patch[column] = 9.0);

        let pose = Look::read(&outputs, view(GRID.frame())).pose();
        let found = pose[Joint::Nose].point;
        assert!((found.x - place.x).hypot(found.y - place.y) < 0.05, "{found:?}");
        assert_eq!(
            [0, 1, 2].map(|joint| pose.0[joint].visibility),
            [Visibility::Visible, Visibility::Hidden, Visibility::Absent]
        );
    }

    #[test]
    fn a_mirrored_closer_look_confirms_a_joint_or_halves_its_confidence() {
        let place = |joint: Joint| Point::new(if joint.is_left() { 38.0 } else { 18.0 }, 40.0);
        let mirrored = view(GRID.frame().scaled(0.9)).mirrored();
        let second = outputs(
            |joint| match joint {
                Joint::LeftKnee => Point::new(30.0, 72.0),
                _ => mirrored.from_picture.apply(place(joint.opposite())),
            },
            9.0,
        );
        let first = Look::read(&outputs(place, 9.0), view(GRID.frame()));
        let pose = first.with(&Look::read(&second, mirrored)).pose();
        let wrist = pose[Joint::LeftWrist];
        assert!((wrist.point.x - 38.0).abs() < 1.0 && wrist.confidence > 0.9, "{wrist:?}");
        assert!((pose[Joint::RightKnee].confidence - 0.5).abs() < 0.1);
    }
}
