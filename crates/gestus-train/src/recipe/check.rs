//! The rules that a recipe must keep.

use gestus_vision::network::Stage;

use super::{Recipe, Role, Schedule};
use crate::Means;

pub fn first_broken<'a>(rules: impl IntoIterator<Item = (bool, &'a str)>) -> Result<(), String> {
    rules.into_iter().find(|(kept, _)| !kept).map_or(Ok(()), |(_, rule)| Err(rule.into()))
}

fn share(number: f64) -> bool {
    (0.0..=1.0).contains(&number)
}

fn weight(number: f64) -> bool {
    number >= 0.0 && number.is_finite()
}

impl Schedule {
    pub(crate) fn check(&self) -> Result<(), String> {
        first_broken([
            (
                self.batch.min(self.checkpoint_every) > 0,
                "batch and checkpoint_every must be at least 1",
            ),
            (
                self.learning_rate > 0.0 && weight(self.weight_decay.into()),
                "learning_rate must be above 0, and weight_decay not below",
            ),
            (
                self.clip > 0.0 && weight(self.backbone_share),
                "clip must be above 0, and backbone_share not below",
            ),
            (share(self.decay), "decay must be between 0 and 1"),
        ])
    }
}

impl Recipe {
    /// Names the first number that is out of its range.
    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { schedule, augment, teacher, data, .. } = self;
        schedule.check()?;
        let rules = [
            (
                [augment.flip, augment.half_body, augment.cut, augment.grey].into_iter().all(share),
                "flip, half_body, cut and grey must be between 0 and 1",
            ),
            (
                [augment.zoom, augment.shift, augment.coarse, augment.loose, augment.colour]
                    .into_iter()
                    .all(|n| share(n.into())),
                "zoom, shift, coarse, loose and colour must be between 0 and 1",
            ),
            ((0.0..=180.0).contains(&augment.rotation), "rotation must be between 0 and 180"),
            (
                schedule.steps == 0 || data.iter().any(|set| set.weight > 0.0),
                "it needs a [[data]] set with a weight above 0",
            ),
            (
                data.iter().all(|set| weight(set.weight) && set.final_weight.is_none_or(weight)),
                "weights must not be below 0",
            ),
            (data.iter().all(|set| share(set.hold_out)), "hold_out must be between 0 and 1"),
            (
                data.iter().flat_map(|set| &set.stylised).all(|stylised| share(stylised.share)),
                "a stylised share must be between 0 and 1",
            ),
            (data.iter().all(|set| set.views != Some(0)), "views must be at least 1"),
            (
                data.iter().all(|set| set.labels.is_some() || set.role() == Role::Pictures),
                "a set without labels can only be used as \"pictures\"",
            ),
            (
                [teacher.threshold.into(), teacher.background.into(), teacher.memory]
                    .into_iter()
                    .all(share),
                "the teacher's threshold, background and memory must be between 0 and 1",
            ),
            (
                weight(teacher.weight.into()) && teacher.batch != Some(0),
                "the teacher's weight must not be below 0, nor its batch below 1",
            ),
        ];
        first_broken(rules)
    }

    /// Names the first thing that does not suit the run.
    pub(crate) fn check_for(&self, stage: Stage, means: &Means) -> Result<(), String> {
        let uses = |roles: &[Role]| self.data.iter().any(|set| roles.contains(&set.role()));
        first_broken([
            (
                stage == Stage::Keypoints
                    || !uses(&[Role::Joints, Role::Boxes, Role::Background, Role::Crops]),
                "the detector uses a set as \"labels\" or as \"pictures\"",
            ),
            (
                self.network.outlines || !uses(&[Role::Boxes, Role::Background]),
                "sets used as \"boxes\" or \"background\" need outlines = true in [network]",
            ),
            (
                means.teacher.is_none() || self.has_unlabelled(),
                "a teacher needs a set that is used as \"pictures\" or \"crops\"",
            ),
        ])
    }
}
