//! Training the keypoint network: a Gaussian per labelled joint, and each joint's state.

use burn::tensor::{Tensor, activation::log_softmax};
use gestus_pose::{
    Affine, Joint, Keypoint, Point, Pose, Rect, Visibility,
    coco::{Annotation, Dataset},
};
use gestus_vision::{
    detector::sigmoid,
    keypoints::{self, CELL, FINENESS, Look},
    network::{Architecture, Matrix, Stage},
    sets,
    view::{Framing, Grid, View},
};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Loss, Task, binary_cross_entropy, entropy, gaussian, outline, sets::Targets};
use crate::{
    augment, data,
    history::Tally,
    random::Random,
    recipe::{Augment, DataSet, Role, Teacher, Unlabelled},
    tensors::{constant, matrix},
};

/// The standard deviation of a joint's Gaussian, in pixels of the view.
const SIGMA: f32 = 3.5;

/// The loss of a figure is its joints' sum over this many, so that every joint counts alike.
const USUAL_JOINTS: f32 = 12.0;

const PRESENCE_WEIGHT: f32 = 1.0;
const HIDDEN_WEIGHT: f32 = 0.3;

/// The share of the cut figures whose picture ends at the cut. The others stand for a box that
/// the detector drew too short.
const PORTRAIT_SHARE: f64 = 0.75;

/// The share of the upright figures with joints whose box is loosened.
const LOOSE_SHARE: f64 = 0.5;

/// What a set's labels can be trusted to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posing {
    role: Role,
    min_joints: usize,
    /// Per joint, whether no label means that it is not in the picture.
    tells_absent: [bool; Joint::COUNT],
    tells_hidden: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joints {
    pub bbox: Rect,
    /// Whether the box is good enough to learn.
    pub exact_box: bool,
    /// The chance that the box holds a figure.
    pub figure: f32,
    pub pose: Pose,
    /// Per joint, whether the view shows its place beyond the end of the picture.
    pub beyond: [bool; Joint::COUNT],
    /// Per joint, whether it is known if it is in the picture.
    pub known: [bool; Joint::COUNT],
    pub tells_hidden: bool,
    /// An unknown joint counts as absent if the student gives that this chance.
    pub background: Option<f32>,
}

/// The figure's box from its top to somewhere between chest and knees, if it stands upright.
fn upper_part(joints: &Joints, random: &mut Random) -> Option<Rect> {
    let level = |joint: Joint| {
        Some((joints.pose[joint].present()?.y + joints.pose[joint.opposite()].present()?.y) / 2.0)
    };
    let (shoulders, hips) = (level(Joint::LeftShoulder)?, level(Joint::LeftHip)?);
    let (bbox, trunk) = (joints.bbox, hips - shoulders);
    let cut = shoulders + trunk * random.random_range(0.25..1.5);
    let upright = trunk > 0.2 * bbox.height && trunk > 20.0;
    bbox.intersection(&Rect::from_edges(bbox.x, bbox.y, bbox.right(), cut)).filter(|_| upright)
}

/// The box that the figure would have in the turned picture.
fn turned_box(bbox: &Rect, pose: &Pose, angle: f32) -> Rect {
    let turn = Affine::rotation(angle);
    let ellipse = turn.apply_to_oval(bbox);
    pose.within(bbox).points().fold(ellipse, |bounds, point| bounds.including(turn.apply(point)))
}

/// The joints of a teacher's pose that it is sure of.
fn taught(subject: &Joints, pose: Pose, teacher: &Teacher) -> Joints {
    let sure = |keypoint: Keypoint| match keypoint.confidence >= teacher.threshold {
        true => keypoint,
        false => Keypoint::default(),
    };
    let pose = Pose(pose.0.map(sure));
    let known = pose.0.map(|keypoint| keypoint.present().is_some());
    Joints { pose, known, background: Some(teacher.background), ..Posing::unlabelled(subject.bbox) }
}

impl Task for Posing {
    const STAGE: Stage = Stage::Keypoints;
    const ERASES: bool = false;
    type Labels = Joints;

    fn terms(architecture: &Architecture) -> &'static [&'static str] {
        &["position", "state", "outline"][..2 + usize::from(architecture.outlines)]
    }

    fn for_set(set: &DataSet, dataset: &Dataset) -> Self {
        let poses: Vec<Pose> =
            dataset.annotations.iter().filter_map(|annotation| annotation.pose().ok()).collect();
        let ever_labelled = |joint| poses.iter().any(|pose| pose[joint].present().is_some());
        Self {
            role: set.role(),
            min_joints: set.min_joints.max(1),
            tells_absent: Joint::ALL.map(|joint| {
                set.unlabelled == Unlabelled::Absent
                    && set.role() != Role::Boxes
                    && ever_labelled(joint)
            }),
            tells_hidden: poses
                .iter()
                .flat_map(|pose| pose.0)
                .any(|keypoint| keypoint.visibility == Visibility::Hidden),
        }
    }

    fn examples(&self, annotations: &[&Annotation], bounds: &Rect) -> Result<Vec<Joints>, String> {
        let mut examples = Vec::new();
        for annotation in annotations.iter().filter(|annotation| annotation.iscrowd == 0) {
            let pose = match (self.role, annotation.keypoints.is_empty()) {
                (Role::Boxes, _) => Pose::default(),
                (_, true) => continue,
                _ => annotation.pose().map_err(|cause| format!("has broken keypoints: {cause}"))?,
            };
            let enough = self.role == Role::Boxes || pose.points().count() >= self.min_joints;
            if let Some(bbox) = data::box_in(annotation, bounds)?.filter(|_| enough) {
                examples.push(Joints {
                    pose,
                    known: Joint::ALL.map(|joint| {
                        self.tells_absent[joint as usize] || pose[joint].present().is_some()
                    }),
                    tells_hidden: self.tells_hidden,
                    exact_box: self.role != Role::Joints,
                    ..Self::unlabelled(bbox)
                });
            }
        }
        Ok(examples)
    }

    fn unlabelled(bbox: Rect) -> Joints {
        Joints {
            bbox,
            exact_box: false,
            figure: 1.0,
            pose: Pose::default(),
            beyond: [false; Joint::COUNT],
            known: [false; Joint::COUNT],
            tells_hidden: false,
            background: None,
        }
    }

    fn background(bbox: Rect) -> Joints {
        Joints { figure: 0.0, ..Self::unlabelled(bbox) }
    }

    fn has_figure(_: &Joints) -> bool {
        true
    }

    fn view(
        joints: &Joints,
        mut bounds: Rect,
        framing: Framing,
        augment: &Augment,
        random: &mut Random,
    ) -> View {
        let mut bbox = joints.bbox;
        // A turned view has no exact box, and that is all that a figure without joints teaches.
        let box_alone = joints.exact_box && joints.pose.points().count() == 0;
        let turns = random.random_bool(0.5) && !box_alone;
        let mut deviation = if turns { augment.rotation.to_radians() } else { 0.0 };
        if let Some(part) =
            upper_part(joints, random).filter(|_| random.random_bool(augment.half_body))
        {
            bbox = part;
            if random.random_bool(PORTRAIT_SHARE) {
                bounds.height = part.bottom() - bounds.y;
                deviation = 0.0;
            }
        }
        if augment.cut > 0.0 && bbox == joints.bbox && !box_alone && random.random_bool(augment.cut)
        {
            bbox.height *= random.random_range(0.35..0.75);
            (bounds.height, deviation) = (bbox.bottom() - bounds.y, 0.0);
        }
        let angle = deviation * random.sample::<f32, _>(StandardNormal);
        let upright = turned_box(&bbox, &joints.pose, angle);
        let loosens = augment.loose > 0.0 && joints.exact_box && !turns;
        let region = match loosens && (box_alone || random.random_bool(LOOSE_SHARE)) {
            true => {
                let loose = augment::loosen(&upright, augment.loose, random);
                loose.intersection(&bounds).unwrap_or(upright)
            }
            false => augment::jitter(&upright, augment, random),
        };
        let view = keypoints::view(&region, augment::framing(framing, augment, random), bounds);
        View { from_picture: Affine::rotation(angle).then(view.from_picture), ..view }
    }

    fn pseudo_labels(
        subject: &Joints,
        outputs: &[Matrix],
        view: View,
        teacher: &Teacher,
    ) -> Joints {
        let look = Look::read(outputs, view);
        let sharp = look.outline.filter(|outline| outline.sharpness >= teacher.threshold);
        Joints {
            bbox: sharp.map_or(subject.bbox, |outline| outline.bbox),
            exact_box: sharp.is_some(),
            figure: look.outline.map_or(1.0, |outline| outline.figure),
            tells_hidden: true,
            ..taught(subject, look.sure_pose(), teacher)
        }
    }

    fn pseudo_set(subject: &Joints, output: &Matrix, view: View, teacher: &Teacher) -> Joints {
        taught(subject, sets::pose(output, &view), teacher)
    }

    fn targets(joints: &Joints, frame: Rect) -> Targets {
        let item = |(class, keypoint): (usize, &Keypoint)| {
            keypoint
                .present()
                .map(|Point { x, y }| (class, vec![x / frame.width, y / frame.height]))
        };
        Targets {
            coordinates: 2,
            items: joints.pose.0.iter().enumerate().filter_map(item).collect(),
            unknown: (0..Joint::COUNT)
                .filter(|&joint| !joints.known[joint] && joints.background.is_none())
                .collect(),
            background: joints.background.unwrap_or(0.0),
        }
    }

    fn labels_in(joints: &Joints, view: &View) -> Joints {
        let map = &view.from_picture;
        let source = |joint: Joint| if map.determinant() < 0.0 { joint.opposite() } else { joint };
        let [uncut, pose] = [joints.pose, joints.pose.within(&view.bounds)]
            .map(|pose| pose.transformed(map).within(&view.frame()));
        Joints {
            bbox: map.apply_to_rect(&joints.bbox),
            exact_box: joints.exact_box
                && map.is_upright()
                && joints.bbox.bottom() <= view.bounds.bottom() + 1.0,
            pose,
            beyond: Joint::ALL.map(|joint| uncut[joint].present() != pose[joint].present()),
            known: Joint::ALL.map(|joint| joints.known[source(joint) as usize]),
            ..*joints
        }
    }

    fn loss(outputs: Vec<Tensor<2>>, joints: &Joints, grid: Grid) -> Loss {
        let position = position_loss(outputs[0].clone(), joints, grid);
        let heat = keypoints::heat_maps(&matrix(outputs[0].clone()));
        let shares =
            constant(keypoints::patch_shares(&heat, grid).transposed(), &position.device());
        let states = (outputs[1].clone() * Tensor::cat(vec![shares.clone(), shares], 1)).sum_dim(0);
        let (state, tally) = state_loss(states, joints);
        let bbox = joints.exact_box.then_some(joints.bbox);
        let outline =
            outputs.get(2).map(|output| outline::loss(output.clone(), bbox, joints.figure, grid));
        let terms = [position / USUAL_JOINTS, state / USUAL_JOINTS].into_iter().chain(outline);
        Loss { terms: terms.collect(), tally }
    }
}

/// A joint just beyond the picture is placed too, or its heat would be pressed inside.
fn position_loss(logits: Tensor<2>, joints: &Joints, grid: Grid) -> Tensor<1> {
    let cells = grid.finer(FINENESS);
    let mut maps = Matrix::zeros([Joint::COUNT, cells.cells()]);
    for ((map, keypoint), beyond) in maps.rows_mut().zip(joints.pose.0).zip(joints.beyond) {
        if beyond || keypoint.present().is_some() {
            let Point { x, y } = keypoint.point;
            let distance = |cell: Point| ((cell.x - x).powi(2) + (cell.y - y).powi(2)).sqrt();
            map.copy_from_slice(&gaussian(cells.centres(CELL).map(distance), SIGMA));
        }
    }
    let (least, device) = (entropy(&maps.values), logits.device());
    -(log_softmax(logits.transpose(), 1) * constant(maps, &device)).sum() - least
}

/// `states` is one row: a logit per joint that it is present, then one that it is hidden.
fn state_loss(states: Tensor<2>, joints: &Joints) -> (Tensor<1>, Tally) {
    let (logits, device) = (matrix(states.clone()).values, states.device());
    let (mut wanted, mut weights) = ([[0.0; Joint::COUNT]; 2], [[0.0; Joint::COUNT]; 2]);
    let mut tally = Tally::default();
    for (joint, keypoint) in joints.pose.0.iter().enumerate() {
        let present = keypoint.present().is_some();
        let sure = joints.background.is_some_and(|least| sigmoid(-logits[joint]) >= least);
        let absent = !present && (joints.known[joint] || sure);
        tally += Tally { positives: present.into(), negatives: absent.into() };
        wanted[0][joint] = f32::from(present);
        weights[0][joint] = PRESENCE_WEIGHT * f32::from(present || absent);
        wanted[1][joint] = f32::from(keypoint.visibility == Visibility::Hidden);
        weights[1][joint] = HIDDEN_WEIGHT * f32::from(present && joints.tells_hidden);
    }
    let row = |halves: [[f32; Joint::COUNT]; 2]| {
        constant(Matrix { columns: 2 * Joint::COUNT, values: halves.concat() }, &device)
    };
    ((binary_cross_entropy(states, row(wanted)) * row(weights)).sum(), tally)
}
