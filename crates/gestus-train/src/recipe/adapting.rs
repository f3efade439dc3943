//! The recipe that adapts trained weights to a user's pictures.

use std::path::{Path, PathBuf};

use gestus_vision::network::{Architecture, Stage};

use super::{Augment, DataSet, Method, Recipe, Role, Schedule, Teacher, Unlabelled};

const BATCH: usize = 8;

/// Every example is seen about this often, within [`STEPS`].
const ROUNDS: usize = 2;

const STEPS: [usize; 2] = [10, 300];

/// COCO files whose file names are absolute.
#[derive(Clone, Copy, Debug)]
pub struct Sources<'a> {
    /// The pictures, with the boxes of their estimated figures.
    pub pictures: Option<&'a Path>,
    /// Pictures with all their figures' boxes.
    pub boxes: Option<&'a Path>,
    /// Pictures in which at least one figure has keypoints.
    pub keypoints: Option<&'a Path>,
    /// How many examples they have for the stage.
    pub examples: usize,
}

fn set(labels: &Path, role: Role, weight: f64) -> DataSet {
    DataSet {
        labels: Some(labels.into()),
        images: PathBuf::new(),
        used_as: Some(role),
        weight,
        final_weight: None,
        hold_out: 0.0,
        limit: None,
        views: None,
        min_joints: 1,
        // A joint that a user left out may well be in the picture.
        unlabelled: Unlabelled::Unknown,
        stylised: None,
    }
}

impl Recipe {
    /// There may be no labels to hold the student back, so the rate is low and the teacher slow.
    pub fn adapting(stage: Stage, network: Architecture, sources: Sources) -> Self {
        let Sources { pictures, examples, boxes, keypoints } = sources;
        let (sets, framing) = match stage {
            Stage::Detector => (
                vec![
                    pictures.map(|pictures| set(pictures, Role::Pictures, 1.0)),
                    boxes.map(|boxes| set(boxes, Role::Labels, 1.0)),
                ],
                Augment { zoom: 0.3, shift: 0.1, ..Augment::default() },
            ),
            Stage::Keypoints => (
                vec![
                    pictures.map(|pictures| set(pictures, Role::Crops, 1.0)),
                    keypoints.map(|keypoints| set(keypoints, Role::Labels, 3.0)),
                    boxes.filter(|_| network.outlines).map(|boxes| set(boxes, Role::Boxes, 1.0)),
                ],
                Augment {
                    zoom: 0.15,
                    shift: 0.05,
                    coarse: 0.5,
                    loose: 0.065,
                    rotation: 25.0,
                    cut: 0.15,
                    ..Augment::default()
                },
            ),
        };
        Self {
            seed: 0,
            split_seed: None,
            network,
            schedule: Schedule {
                steps: (ROUNDS * examples).div_ceil(BATCH).clamp(STEPS[0], STEPS[1]),
                batch: BATCH / 2,
                learning_rate: 5e-5,
                warmup: 5,
                decay: 0.8,
                weight_decay: 0.0,
                checkpoint_every: 25,
                optimiser: Method::Muon,
                clip: 1.0,
                backbone_share: 1.0,
                drop_after: None,
            },
            augment: Augment { flip: 0.5, colour: 0.3, grey: 0.1, ..framing },
            teacher: Teacher {
                batch: Some(BATCH),
                memory: 1.0,
                background: if stage == Stage::Detector { 0.6 } else { 0.9 },
                ..Teacher::default()
            },
            data: sets.into_iter().flatten().collect(),
        }
    }
}
