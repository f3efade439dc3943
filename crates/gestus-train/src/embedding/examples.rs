//! What the embedding learns from: pairs of views of one body, as an estimator would see them.

use std::path::Path;

use gestus_embedding::{
    body::{Arms, Body, Camera, JOINTS, Stance, Synthesis, mocap, normal, shaken},
    evaluation::labels::{self, Field},
    input::{INPUTS, Selection, input},
};
use gestus_pose::{
    Affine,
    Joint::{self, *},
    JointSet, Part, Point, Pose, Rect, Visibility,
    coco::{self, Annotation, Dataset},
};
use rand::{RngExt, distr::weighted::WeightedIndex, seq::IndexedRandom};
use serde::Deserialize;

use super::recipe::{Figures, Recipe};
use crate::{Error, random::Random};

/// How often the estimator swaps the legs, and how often it takes a back for a front.
const SWAPPED_LEGS: f64 = 0.06;
const SWAPPED_SIDES: f64 = 0.015;

/// How often only some limbs are shown, as in a search by chosen joints.
const CHOSEN_JOINTS: f64 = 0.04;

/// How often a hidden ankle is guessed to be below its knee, wherever it is.
const GUESSED_ANKLE: f64 = 0.25;

/// At 1, all classes of the labelled figures would be drawn equally often.
const BALANCE: f32 = 0.75;

/// Most bodies stand, and would drown the rare stances if all counted alike.
const STANDING_WEIGHT: f32 = 0.35;

/// One row of a batch.
pub struct Example {
    pub input: [f32; INPUTS],
    /// A class with its weight in the loss.
    pub stance: Option<(usize, f32)>,
    pub arms: Option<(usize, f32)>,
}

/// An example whose body is known.
pub struct View {
    pub example: Example,
    pub shown: JointSet,
    /// In the camera's frame.
    pub body: Body,
}

/// Two views of each body, and some labelled figures, all of one part.
pub struct Group {
    pub part: Part,
    pub bodies: Vec<Body>,
    /// The first view of each body, then the second of each.
    pub views: Vec<View>,
    pub figures: Vec<Example>,
}

#[derive(Clone, Copy)]
struct Figure {
    pose: Pose,
    stance: Option<usize>,
    arms: Option<usize>,
}

pub struct Examples<'a> {
    recipe: &'a Recipe,
    synthesis: Synthesis,
    patterns: Vec<Pose>,
    figures: Vec<Figure>,
    /// How the figures are drawn for their stance, and for their arms.
    draws: [Option<WeightedIndex<f32>>; 2],
}

/// Draws the figures that have a class, those of rare classes more often.
fn balanced(classes: &[Option<usize>]) -> Option<WeightedIndex<f32>> {
    let mut counts = [0.0_f32; Arms::NAMES.len()];
    classes.iter().flatten().for_each(|&class| counts[class] += 1.0);
    WeightedIndex::new(
        classes.iter().map(|class| class.map_or(0.0, |class| counts[class].powf(-BALANCE))),
    )
    .ok()
}

fn patterns(path: &Path) -> Result<Vec<Pose>, Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "give a COCO data set or a list of results")]
    enum File {
        Results(Vec<Annotation>),
        Labels(Dataset),
    }
    let (File::Results(figures) | File::Labels(Dataset { annotations: figures, .. })) =
        coco::read_json(path, "a file of keypoints")?;
    let poses: Vec<Pose> = figures.iter().filter_map(|figure| figure.pose().ok()).collect();
    if poses.is_empty() { Err(Error::input(path, "it has no keypoints")) } else { Ok(poses) }
}

fn figures(figures: &Figures, data: &Path) -> Result<Vec<Figure>, Error> {
    let results =
        figures.results.as_ref().map(|path| coco::read_results(&data.join(path))).transpose()?;
    let mut labelled = labels::read(&data.join(&figures.labels), results.as_deref())?;
    labelled.retain(|figure| {
        figures.hold_out_every.is_none_or(|every| !figure.image.is_multiple_of(every))
    });
    let figure = |figure: &labels::Labelled| {
        let among = |names: &[&str], field| {
            names.iter().position(|&name| figure.class(field) == Some(name))
        };
        let (stance, arms) =
            (among(&Stance::NAMES, Field::Posture), among(&Arms::NAMES, Field::Arms));
        stance.or(arms).and(figure.pose).map(|pose| Figure { pose, stance, arms })
    };
    Ok(labelled.iter().filter_map(figure).collect())
}

fn some_limbs(random: &mut Random) -> JointSet {
    let limbs: [&[Joint]; 5] = [
        &[LeftShoulder, LeftElbow, LeftWrist],
        &[RightShoulder, RightElbow, RightWrist],
        &[LeftHip, LeftKnee, LeftAnkle],
        &[RightHip, RightKnee, RightAnkle],
        &[Nose, LeftShoulder, RightShoulder],
    ];
    limbs.into_iter().filter(|_| random.random()).flatten().copied().collect()
}

impl<'a> Examples<'a> {
    pub fn load(recipe: &'a Recipe, data: &Path) -> Result<Self, Error> {
        let trains = |actor: &str, split: &str| {
            split == "train" && !recipe.bodies.hold_out.iter().any(|a| a == actor)
        };
        let captured = mocap::read(&data.join(&recipe.bodies.mocap), trains);
        let captured = captured.map_err(|error| Error::input(&error.path, error.problem))?;
        let sets = recipe.views.patterns.iter().map(|path| patterns(&data.join(path)));
        let figures = recipe
            .figures
            .iter()
            .map(|set| figures(set, data))
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        let (stances, arms): (Vec<_>, Vec<_>) =
            figures.iter().map(|figure| (figure.stance, figure.arms)).unzip();
        Ok(Self {
            recipe,
            synthesis: Synthesis::new(captured),
            patterns: sets.collect::<Result<Vec<_>, _>>()?.concat(),
            figures,
            draws: [balanced(&stances), balanced(&arms)],
        })
    }

    /// Every second body is the one before it, a little changed: a negative that is hard to tell.
    pub fn group(&self, part: Part, pairs: usize, random: &mut Random) -> Group {
        let mut bodies: Vec<Body> = Vec::new();
        for index in 0..pairs {
            bodies.push(match bodies.last().filter(|_| index % 2 == 1) {
                Some(earlier) => earlier.loosened(random.random_range(8.0..18.0), random),
                None => self.synthesis.draw(self.recipe.bodies.made_up, random),
            });
        }
        let kinds: Vec<_> =
            bodies.iter().map(|body| (body, Stance::of(body), Arms::of(body))).collect();
        let views =
            kinds.iter().chain(&kinds).map(|&kinds| self.view(kinds, part, random)).collect();
        let count = (2.0 * pairs as f64 * self.recipe.views.figures).round() as usize;
        let figures = (0..count).filter_map(|_| self.figure(part, random)).collect();
        Group { part, bodies, views, figures }
    }

    fn view(
        &self,
        (body, stance, arms): (&Body, Option<Stance>, Option<Arms>),
        part: Part,
        random: &mut Random,
    ) -> View {
        let views = &self.recipe.views;
        loop {
            let exact = random.random_bool(views.exact);
            let strength =
                views.proportions * if exact { 0.25 } else { random.random_range(0.3..1.3) };
            let body = body.proportioned(strength, random);
            let camera = if exact { Camera::any(random) } else { Camera::painters(&body, random) };
            let mut pose = camera.project(&body);
            let mut selection = Selection::from(part);
            if !exact {
                pose = self.estimated(pose, random);
                if random.random_bool(CHOSEN_JOINTS) {
                    selection.joints =
                        some_limbs(random).iter().filter(|&joint| part.has(joint)).collect();
                }
            }
            let Ok(input) = input(&pose, selection) else { continue };
            let shown =
                selection.joints.iter().filter(|&joint| pose[joint].present().is_some()).collect();
            let stance = stance.map(|kind| {
                (kind as usize, if kind == Stance::Standing { STANDING_WEIGHT } else { 1.0 })
            });
            let example = Example { input, stance, arms: arms.map(|kind| (kind as usize, 1.0)) };
            return View { example, shown, body: camera.view(&body) };
        }
    }

    /// The pose as the estimator might give it.
    fn estimated(&self, mut pose: Pose, random: &mut Random) -> Pose {
        if let Some(pattern) = self.patterns.choose(random).filter(|_| random.random_bool(0.9)) {
            let has_visible =
                pattern.0.iter().any(|keypoint| keypoint.visibility == Visibility::Visible);
            for joint in JOINTS
                .into_iter()
                .filter(|&joint| has_visible || pattern[joint].present().is_none())
            {
                pose[joint].visibility = pattern[joint].visibility;
            }
        }
        let noise = self.recipe.views.noise * random.random_range(-0.2..1.3_f32).max(0.0);
        for (knee, ankle) in [(LeftKnee, LeftAnkle), (RightKnee, RightAnkle)] {
            if pose[ankle].visibility == Visibility::Hidden && random.random_bool(GUESSED_ANKLE) {
                let Point { x, y } = pose[knee].point;
                pose[ankle].point =
                    Point::new(x + normal(0.15, random), y + random.random_range(0.15..0.8));
            }
        }
        pose = shaken(pose, noise, random);
        if noise > 0.0 && random.random_bool(SWAPPED_LEGS) {
            pose = pose.swapped(&[LeftKnee, LeftAnkle, LeftHip][..random.random_range(2..=3)]);
        } else if noise > 0.0 && random.random_bool(SWAPPED_SIDES) {
            pose =
                pose.swapped(&[LeftShoulder, LeftElbow, LeftWrist, LeftHip, LeftKnee, LeftAnkle]);
        }
        pose
    }

    fn figure(&self, part: Part, random: &mut Random) -> Option<Example> {
        let drawn = random.sample(self.draws[usize::from(part == Part::Upper)].as_ref()?);
        let Figure { pose, stance, arms } = self.figures[drawn];
        let [stance, arms] = [stance, arms].map(|class| class.map(|class| (class, 1.0)));
        let across = normal(0.1, random).exp() * if random.random() { 1.0 } else { -1.0 };
        let pose = pose
            .transformed(&Affine::scale(across, 1.0).then(Affine::rotation(normal(0.08, random))));
        let first = Rect::around(pose.points().next()?, 0.0, 0.0);
        let trunk =
            pose.points().fold(first, |bounds, point| bounds.including(point)).length() / 2.5;
        let input = input(&shaken(pose, 0.6 * trunk, random), part.into()).ok()?;
        Some(Example { input, stance, arms })
    }
}
