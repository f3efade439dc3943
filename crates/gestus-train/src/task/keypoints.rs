//! Training the keypoint network: a Gaussian per labelled joint, and each joint's state.

use burn::tensor::{Tensor, activation::log_softmax};
use gestus_pose::{
    Affine, Joint, Point, Pose, Rect, Visibility,
    coco::{Annotation, Dataset},
};
use gestus_vision::{
    keypoints::{self, CELL, FINENESS},
    network::{Matrix, Stage},
    view::{Grid, View},
};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Task, binary_cross_entropy};
use crate::{
    Recipe, augment, data,
    random::Random,
    recipe::{DataSet, Unlabelled},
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

/// What a set's labels can be trusted to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posing {
    min_joints: usize,
    /// Per joint, whether no label means that it is not in the picture.
    tells_absent: [bool; Joint::COUNT],
    tells_hidden: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joints {
    pub bbox: Rect,
    pub pose: Pose,
    /// Per joint, whether it is known if it is in the picture.
    pub known: [bool; Joint::COUNT],
    pub tells_hidden: bool,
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
    let (turn, (sin, cos)) = (Affine::rotation(angle), angle.sin_cos());
    let (width, height) =
        ((bbox.width * cos).hypot(bbox.height * sin), (bbox.width * sin).hypot(bbox.height * cos));
    let ellipse = Rect::around(turn.apply(bbox.centre()), width, height);
    pose.within(bbox).points().fold(ellipse, |bounds, point| bounds.including(turn.apply(point)))
}

fn gaussian(centre: Point, cells: Grid) -> Vec<f32> {
    let heat = |point: Point| {
        (-((point.x - centre.x).powi(2) + (point.y - centre.y).powi(2)) / (2.0 * SIGMA * SIGMA))
            .max(-30.0)
            .exp()
    };
    let map: Vec<f32> = cells.centres(CELL).map(heat).collect();
    let total: f32 = map.iter().sum();
    map.into_iter().map(|heat| heat / total).collect()
}

impl Task for Posing {
    const STAGE: Stage = Stage::Keypoints;
    const TERMS: &[&str] = &["position", "state"];
    type Labels = Joints;

    fn for_set(set: &DataSet, dataset: &Dataset) -> Self {
        let poses: Vec<Pose> =
            dataset.annotations.iter().filter_map(|annotation| annotation.pose().ok()).collect();
        let ever_labelled = |joint| poses.iter().any(|pose| pose[joint].present().is_some());
        Self {
            min_joints: set.min_joints.max(1),
            tells_absent: Joint::ALL
                .map(|joint| set.unlabelled == Unlabelled::Absent && ever_labelled(joint)),
            tells_hidden: poses
                .iter()
                .flat_map(|pose| pose.0)
                .any(|keypoint| keypoint.visibility == Visibility::Hidden),
        }
    }

    fn examples(&self, annotations: &[&Annotation], bounds: &Rect) -> Result<Vec<Joints>, String> {
        let mut examples = Vec::new();
        for annotation in annotations.iter().filter(|a| a.iscrowd == 0 && !a.keypoints.is_empty()) {
            let pose =
                annotation.pose().map_err(|cause| format!("has broken keypoints: {cause}"))?;
            if let Some(bbox) = data::box_in(annotation, bounds)?
                .filter(|_| pose.points().count() >= self.min_joints)
            {
                let known = Joint::ALL.map(|joint| {
                    self.tells_absent[joint as usize] || pose[joint].present().is_some()
                });
                examples.push(Joints { bbox, pose, known, tells_hidden: self.tells_hidden });
            }
        }
        Ok(examples)
    }

    fn has_figure(_: &Joints) -> bool {
        true
    }

    fn view(joints: &Joints, mut bounds: Rect, recipe: &Recipe, random: &mut Random) -> View {
        let augment = &recipe.augment;
        let mut bbox = joints.bbox;
        let mut deviation =
            if random.random_bool(0.5) { augment.rotation.to_radians() } else { 0.0 };
        if let Some(part) =
            upper_part(joints, random).filter(|_| random.random_bool(augment.half_body))
        {
            bbox = part;
            if random.random_bool(PORTRAIT_SHARE) {
                bounds.height = part.bottom() - bounds.y;
                deviation = 0.0;
            }
        }
        let angle = deviation * random.sample::<f32, _>(StandardNormal);
        let region = augment::jitter(&turned_box(&bbox, &joints.pose, angle), augment, random);
        let view = keypoints::view(&region, recipe.network.patches, bounds);
        View { from_picture: Affine::rotation(angle).then(view.from_picture), ..view }
    }

    fn labels_in(joints: &Joints, view: &View) -> Joints {
        let map = &view.from_picture;
        let source = |joint: Joint| if map.determinant() < 0.0 { joint.opposite() } else { joint };
        Joints {
            bbox: map.apply_to_rect(&joints.bbox),
            pose: joints.pose.within(&view.bounds).transformed(map).within(&view.grid.frame()),
            known: Joint::ALL.map(|joint| joints.known[source(joint) as usize]),
            ..*joints
        }
    }

    fn loss(outputs: Vec<Tensor<2>>, joints: &Joints, grid: Grid) -> Vec<Tensor<1>> {
        let (logits, states) = (outputs[0].clone(), outputs[1].clone());
        let cells = grid.finer(FINENESS);
        let mut maps = Matrix::zeros([Joint::COUNT, cells.cells()]);
        let (mut wanted, mut weights) = ([[0.0; Joint::COUNT]; 2], [[0.0; Joint::COUNT]; 2]);
        for (joint, (map, keypoint)) in maps.rows_mut().zip(joints.pose.0).enumerate() {
            weights[0][joint] = PRESENCE_WEIGHT * f32::from(joints.known[joint]);
            if let Some(point) = keypoint.present() {
                map.copy_from_slice(&gaussian(point, cells));
                wanted[0][joint] = 1.0;
                wanted[1][joint] = f32::from(keypoint.visibility == Visibility::Hidden);
                weights[1][joint] = HIDDEN_WEIGHT * f32::from(joints.tells_hidden);
            }
        }
        // With the targets' own entropy taken off, a perfect map costs nothing.
        let entropy: f32 =
            maps.values.iter().filter(|&&heat| heat > 0.0).map(|heat| -heat * heat.ln()).sum();
        let position =
            -(log_softmax(logits.clone().transpose(), 1) * constant(maps)).sum() - entropy;

        let shares = constant(
            keypoints::patch_shares(&keypoints::heat_maps(&matrix(logits)), grid).transposed(),
        );
        let pooled = (states * Tensor::cat(vec![shares.clone(), shares], 1)).sum_dim(0);
        let row = |halves: [[f32; Joint::COUNT]; 2]| {
            constant(Matrix { columns: 2 * Joint::COUNT, values: halves.concat() })
        };
        let state = (binary_cross_entropy(pooled, row(wanted)) * row(weights)).sum();
        vec![position / USUAL_JOINTS, state / USUAL_JOINTS]
    }
}
