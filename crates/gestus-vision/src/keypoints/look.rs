//! From the keypoint network's outputs to a pose.

use gestus_kernels::float;
use gestus_pose::{Joint, Keypoint, Point, Pose, Visibility};

use super::{CELL, FINENESS, Outline};
use crate::{
    detector::sigmoid,
    network::Matrix,
    view::{Grid, View},
};

/// A joint lies at the centre of the heat within this many cells of the peak.
const PEAK_RADIUS: usize = 3;

/// The network is sure of a joint from this probability that it is present.
const SURE: f32 = 0.5;

/// A joint is reported from this probability if all its heat lies in the picture. Most of the
/// unsure ones are then behind something.
const FAINT: f32 = 0.085;

/// The probability counts times this power of the share of the heat in the picture, so that a joint
/// with a quarter of it beyond the edge is never reported.
const EDGE_POWER: i32 = 8;

/// The heat maps as probabilities, a row per joint.
pub fn heat_maps(logits: &Matrix) -> Matrix {
    float::softmax(logits.transposed())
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

    /// The pose to report, in pixels of the picture. No joint outside the picture is present.
    pub fn pose(&self) -> Pose {
        let picture = self.view.from_picture.apply_to_rect(&self.view.bounds);
        let cells = self.view.grid.finer(FINENESS);
        self.pose_where(|map, present| {
            let inside = cells.centres(CELL).zip(map).filter(|(cell, _)| picture.contains(*cell));
            let share = inside.map(|(_, heat)| heat).sum::<f32>() / map.iter().sum::<f32>();
            present * share.powi(EDGE_POWER) >= FAINT
        })
    }

    /// Only the joints that the network is sure of: the pose to judge a figure by.
    pub fn sure_pose(&self) -> Pose {
        self.pose_where(|_, present| present >= SURE)
    }

    /// `counts` takes a joint's heat map and the chance that it is present.
    fn pose_where(&self, counts: impl Fn(&[f32], f32) -> bool) -> Pose {
        let in_view = Pose(std::array::from_fn(|joint| {
            let (map, [present, hidden]) = (self.maps.row(joint), self.states[joint]);
            let visibility = match (counts(map, present), present < SURE || hidden > 0.5) {
                (false, _) => Visibility::Absent,
                (true, true) => Visibility::Hidden,
                (true, false) => Visibility::Visible,
            };
            let (point, mass) = peak(map, self.view.grid.finer(FINENESS));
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
        let mut outputs = outputs(|_| place, -3.0);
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
    fn a_faint_joint_is_hidden_and_a_sure_one_at_the_end_of_the_picture_is_absent() {
        let cut = View { bounds: Rect { height: 60.0, ..GRID.frame() }, ..view(GRID.frame()) };
        let visibility = |y, state| {
            let look = Look::read(&outputs(|_| Point::new(28.0, y), state), cut);
            [look.pose(), look.sure_pose()]
                .map(|pose| pose[Joint::Nose].visibility != Visibility::Absent)
        };
        assert_eq!(visibility(30.0, -1.0), [true, false]);
        assert_eq!(visibility(59.0, 9.0), [false, true]);
        assert_eq!(visibility(54.0, 9.0), [true, true]);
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
