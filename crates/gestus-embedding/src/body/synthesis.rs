//! Bodies as art shows them. Motion capture hardly kneels, prays, reclines or hangs on a cross, so
//! these come from the support poses, loosened and given other arms.

use gestus_pose::Joint::{self, *};
use glam::{Mat3, Quat, Vec3};
use rand::{Rng, RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;

use super::{
    Body, Stance,
    rig::{Arm, Rig},
};
use crate::postures::Support;

/// How often each [`Stance`] is made up, and then those that have none.
const SHARES: [f32; 6] = [0.3, 0.25, 0.2, 0.19, 0.02, 0.04];

const ARMS: [[Joint; 2]; 2] = [[LeftElbow, LeftWrist], [RightElbow, RightWrist]];

/// An endless supply of bodies.
pub struct Synthesis {
    captured: Vec<Body>,
    /// The support poses with legs, each with its share.
    stances: Vec<(Rig, f32)>,
    gestures: Vec<[Arm; 2]>,
}

/// A Gaussian number with a mean of 0.
pub fn normal(deviation: f32, random: &mut impl Rng) -> f32 {
    deviation * random.sample::<f32, _>(StandardNormal)
}

/// A rotation of about so many degrees around each axis.
fn wobble(degrees: f32, random: &mut impl Rng) -> Quat {
    let [x, y, z] = std::array::from_fn(|_| normal(degrees.to_radians() / 2.0, random));
    Quat::from_xyzw(x, y, z, 1.0).normalize()
}

impl Synthesis {
    /// Without captured bodies, all are made up.
    pub fn new(captured: Vec<Body>) -> Self {
        let (legs, arms) = Support::shipped().rigs();
        let kind =
            |rig: &Rig| Stance::of(&rig.body()).map_or(SHARES.len() - 1, |kind| kind as usize);
        let kinds: Vec<usize> = legs.iter().map(kind).collect();
        let share = |&own: &usize| SHARES[own] / kinds.iter().filter(|&&k| k == own).count() as f32;
        let stances = legs.into_iter().zip(kinds.iter().map(share)).collect();
        Self { captured, stances, gestures: arms }
    }

    /// A body that is made up with this chance, and else is captured and varied.
    pub fn draw(&self, made_up: f64, random: &mut impl Rng) -> Body {
        let body = match self.captured(random).filter(|_| !random.random_bool(made_up)) {
            Some(body) if random.random_bool(0.5) => body.loosened(4.0, random),
            Some(body) => self.with_other_arms(body, random).loosened(8.0, random),
            None => self.made_up(random),
        };
        // Angels, the damned and acrobats are any way up.
        let body = match random.random_bool(0.03) {
            true => body.turned(Mat3::from_quat(wobble(90.0, random))),
            false => body,
        };
        if random.random() { body.mirrored() } else { body }
    }

    fn captured(&self, random: &mut impl Rng) -> Option<Body> {
        self.captured
            .choose(random)
            .map(|body| if random.random() { body.mirrored() } else { *body })
    }

    fn gesture(&self, random: &mut impl Rng) -> [Arm; 2] {
        let mut choose = || *self.gestures.choose(random).expect("there are support poses");
        let (first, second) = (choose(), choose());
        let arms = if random.random_bool(0.6) { first } else { [first[0], second[1]] };
        let deviation: f32 = random.random_range(0.03..0.16);
        let mut near =
            |place: [f32; 3], factor: f32| place.map(|at| at + normal(factor * deviation, random));
        let [left, right] =
            arms.map(|arm| Arm { elbow: near(arm.elbow, 0.8), wrist: near(arm.wrist, 1.0) });
        if random.random() { [left, right] } else { [right, left] }
    }

    fn with_other_arms(&self, body: Body, random: &mut impl Rng) -> Body {
        let gesturing = Rig { arms: self.gesture(random), ..self.stances[0].0 }.body();
        let donor = self.captured(random).filter(|_| random.random_bool(0.7)).unwrap_or(gesturing);
        let sides = if random.random_bool(0.7) { &ARMS[..] } else { &ARMS[..1] };
        body.borrowing(sides.as_flattened(), &donor)
    }

    fn made_up(&self, random: &mut impl Rng) -> Body {
        let mut choose = || {
            self.stances.choose_weighted(random, |(_, share)| *share).expect("shares are above 0").0
        };
        let mut rig = choose();
        let looseness = random.random_range(2.0..13.0);
        for leg in &mut rig.legs {
            leg.thigh = leg.thigh.map(|degrees| degrees + normal(0.8 * looseness, random));
            leg.shin = leg.shin.map(|degrees| degrees + normal(looseness, random));
            // A knee bends one way.
            leg.shin[0] = leg.shin[0].min(leg.thigh[0]);
        }
        rig.bend = [
            rig.bend[0] + normal(1.3 * looseness, random),
            rig.bend[1] + normal(0.7 * looseness, random),
        ];
        if random.random_bool(0.85) {
            rig.arms = self.gesture(random);
        }
        let mut body = rig.body();
        if random.random_bool(0.3) {
            body = self.with_other_arms(body, random);
        }

        let spine = body.neck().normalize();
        let twist = Quat::from_axis_angle(spine, normal(0.25, random));
        let glance = Quat::from_axis_angle(spine, normal(0.5, random)) * wobble(10.0, random);
        let body = body.reshaped(body.neck(), |joint, bone| match joint {
            Nose => glance * twist * bone,
            _ if joint < LeftHip => twist * bone,
            _ => bone,
        });
        // Whoever lies may lie on a slope, or half turned over.
        let degrees = if Stance::of(&body) == Some(Stance::Lying) { 12.0 } else { 2.0 };
        let roll = Quat::from_axis_angle(spine, normal(2.5 * f32::to_radians(degrees), random));
        body.loosened(4.0, random).turned(Mat3::from_quat(wobble(degrees, random) * roll))
    }
}

impl Body {
    /// The body with each bone turned by about so many degrees.
    pub fn loosened(&self, degrees: f32, random: &mut impl Rng) -> Self {
        let spine = wobble(degrees / 2.0, random) * self.neck();
        self.reshaped(spine, |_, bone| wobble(degrees, random) * bone)
    }

    /// The same pose in another build. At a `strength` of 1 that reaches from putti, with short
    /// limbs and large heads, to Mannerist figures, with long limbs and small heads.
    pub fn proportioned(&self, strength: f32, random: &mut impl Rng) -> Self {
        let length = normal(0.12 * strength, random) - 0.03 * strength;
        let mut factor = |shared: f32, own: f32| (shared + normal(own * strength, random)).exp();
        // By a joint's pair: head, shoulders, elbows, wrists, hips, knees and ankles.
        let factors = [
            factor(-length, 0.18),
            factor(-0.04 * strength, 0.13),
            factor(0.7 * length, 0.07),
            factor(0.7 * length, 0.07),
            factor(0.12 * strength, 0.16),
            factor(length, 0.06),
            factor(length, 0.06),
        ];
        self.reshaped(self.neck(), |joint, bone: Vec3| {
            bone * factors[super::place(joint).div_ceil(2)]
        })
    }
}
