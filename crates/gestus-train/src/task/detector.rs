//! Training the detector: the patches near a figure's centre propose its box.

use burn::tensor::Tensor;
use gestus_pose::{
    Point, Rect,
    coco::{Annotation, Dataset},
};
use gestus_vision::{
    detector::{self, DISTANCE_UNIT},
    network::{Architecture, Matrix, Stage},
    sets,
    view::{Framing, Grid, PATCH, View},
};

use super::{Loss, Task, binary_cross_entropy, sets::Targets};
use crate::{
    augment, data,
    history::Tally,
    random::Random,
    recipe::{Augment, DataSet, Teacher},
    tensors::{constant, matrix},
};

/// Patches up to this far from a box's centre, where 1 is its edge, should fire.
const CORE: f32 = 0.5;

/// Patches between the core and this distance may fire or not.
const RING: f32 = 0.75;

/// Every figure weighs as much in the score's loss as this many background patches.
const FIGURE_WEIGHT: f32 = 6.0;

/// A figure with no side this long in the view is too small to ask for.
const MIN_SIDE: f32 = 12.0;

/// A figure of which the view shows less than this share may be found or not.
const MIN_SHOWN: f32 = 0.3;

pub struct Detecting;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boxes {
    pub figures: Vec<Rect>,
    /// Crowds and scraps of figures: neither figure nor background.
    pub ignored: Vec<Rect>,
    /// A patch is background only if the student gives that this chance: 0 for complete labels.
    pub background: f32,
}

/// What one patch should say.
#[derive(Clone, Copy, Debug, Default)]
struct Target {
    /// The box to propose, if the patch lies in one.
    bbox: Option<Rect>,
    fires: bool,
    score_weight: f32,
    box_weight: f32,
}

/// How far a point is from a box's centre, where 1 is the edge. A box counts as at least two
/// patches wide and high, so that the smallest has a patch in its core.
fn offset(bbox: &Rect, point: Point) -> f32 {
    let centre = bbox.centre();
    let along = |distance: f32, side: f32| distance.abs() / (side / 2.0).max(PATCH as f32);
    along(point.x - centre.x, bbox.width).max(along(point.y - centre.y, bbox.height))
}

/// A patch belongs to the smallest figure in whose core it lies, or else to the nearest.
fn owner(figures: &[Rect], point: Point) -> Option<(usize, f32)> {
    let near = figures
        .iter()
        .map(|bbox| offset(bbox, point))
        .enumerate()
        .filter(|&(_, offset)| offset <= 1.0);
    near.min_by(|&(a, offset_a), &(b, offset_b)| {
        offset_a
            .max(CORE)
            .total_cmp(&offset_b.max(CORE))
            .then(figures[a].area().total_cmp(&figures[b].area()))
    })
}

fn targets(boxes: &Boxes, grid: Grid) -> Vec<Target> {
    let owners: Vec<_> =
        grid.centres(PATCH as f32).map(|point| (point, owner(&boxes.figures, point))).collect();
    let mut core_sizes = vec![0.0_f32; boxes.figures.len()];
    for (figure, offset) in owners.iter().filter_map(|&(_, owner)| owner) {
        core_sizes[figure] += f32::from(offset <= CORE);
    }
    let target = |(point, owner): (Point, Option<(usize, f32)>)| {
        let background = f32::from(!boxes.ignored.iter().any(|bbox| offset(bbox, point) <= 1.0));
        let Some((figure, offset)) = owner else {
            return Target { score_weight: background, ..Target::default() };
        };
        let (bbox, share) = (boxes.figures[figure], 1.0 / core_sizes[figure].max(1.0));
        let (score_weight, box_weight) = match offset {
            ..=CORE => (FIGURE_WEIGHT * share, share),
            ..=RING => (0.0, 0.3 * share),
            _ => (background * (FIGURE_WEIGHT * share).min(1.0), 0.05 * share),
        };
        let fires = offset <= CORE;
        Target {
            bbox: (fires || bbox.contains(point)).then_some(bbox),
            fires,
            score_weight,
            box_weight,
        }
    };
    owners.into_iter().map(target).collect()
}

/// One minus the generalised IoU of two boxes, each given by a point's distances to its edges.
pub(super) fn giou_loss(found: Tensor<2>, wanted: Tensor<2>) -> Tensor<2> {
    let area = |edges: Tensor<2>| {
        let sides = (edges.clone().narrow(1, 0, 2) + edges.narrow(1, 2, 2)).clamp_min(0.0);
        sides.clone().narrow(1, 0, 1) * sides.narrow(1, 1, 1)
    };
    let shared = area(found.clone().min_pair(wanted.clone()));
    let hull = area(found.clone().max_pair(wanted.clone()));
    let union = area(found) + area(wanted) - shared.clone();
    2.0 - shared / union.clone() - union / hull
}

impl Task for Detecting {
    const STAGE: Stage = Stage::Detector;
    const ERASES: bool = true;
    type Labels = Boxes;

    fn terms(_: &Architecture) -> &'static [&'static str] {
        &["score", "box"]
    }

    fn for_set(_: &DataSet, _: &Dataset) -> Self {
        Self
    }

    fn examples(&self, annotations: &[&Annotation], bounds: &Rect) -> Result<Vec<Boxes>, String> {
        let mut boxes = Boxes::default();
        for annotation in annotations {
            let list =
                if annotation.iscrowd == 0 { &mut boxes.figures } else { &mut boxes.ignored };
            list.extend(data::box_in(annotation, bounds)?);
        }
        Ok(vec![boxes])
    }

    fn unlabelled(region: Rect) -> Boxes {
        Boxes { ignored: vec![region], ..Boxes::default() }
    }

    fn background(_: Rect) -> Boxes {
        Boxes::default()
    }

    fn has_figure(boxes: &Boxes) -> bool {
        !boxes.figures.is_empty()
    }

    fn view(
        _: &Boxes,
        bounds: Rect,
        framing: Framing,
        augment: &Augment,
        random: &mut Random,
    ) -> View {
        // Inference never sees a margin around a picture, so a step back shows it whole.
        let region =
            augment::jitter(&bounds, augment, random).intersection(&bounds).unwrap_or(bounds);
        detector::view(&region, augment::framing(framing, augment, random), bounds)
    }

    fn pseudo_labels(_: &Boxes, outputs: &[Matrix], view: View, teacher: &Teacher) -> Boxes {
        let proposals = detector::proposals_in_picture(&outputs[0], &view);
        let found = detector::merge(proposals, teacher.threshold).into_iter();
        let figures = found.map(|found| found.bbox).collect();
        Boxes { figures, ignored: Vec::new(), background: teacher.background }
    }

    fn pseudo_set(_: &Boxes, output: &Matrix, view: View, teacher: &Teacher) -> Boxes {
        let found = sets::detections(output, &view, teacher.threshold).into_iter();
        Boxes {
            figures: found.map(|found| found.bbox).collect(),
            ignored: Vec::new(),
            background: teacher.background,
        }
    }

    fn targets(boxes: &Boxes, Rect { width, height, .. }: Rect) -> Targets {
        let item = |bbox: &Rect| {
            (
                0,
                vec![
                    bbox.centre().x / width,
                    bbox.centre().y / height,
                    bbox.width / width,
                    bbox.height / height,
                ],
            )
        };
        Targets {
            coordinates: 4,
            items: boxes.figures.iter().map(item).collect(),
            unknown: Vec::new(),
            background: boxes.background,
        }
    }

    fn labels_in(boxes: &Boxes, view: &View) -> Boxes {
        let in_view = |bbox| {
            let whole = view.from_picture.apply_to_oval(bbox);
            whole.intersection(&view.frame()).map(|shown| (shown, shown.area() / whole.area()))
        };
        let mut ignored: Vec<Rect> =
            boxes.ignored.iter().filter_map(in_view).map(|(shown, _)| shown).collect();
        let mut figures = Vec::new();
        for (shown, share) in boxes.figures.iter().filter_map(in_view) {
            let asked = share >= MIN_SHOWN && shown.length() >= MIN_SIDE;
            if asked { &mut figures } else { &mut ignored }.push(shown);
        }
        Boxes { figures, ignored, ..*boxes }
    }

    /// The score learns the overlap that its box reaches (quality focal loss), so that of two
    /// proposals the better placed one wins.
    fn loss(outputs: Vec<Tensor<2>>, boxes: &Boxes, grid: Grid) -> Loss {
        let (output, device) = (outputs[0].clone(), outputs[0].device());
        let mut tally = Tally::default();
        let values = matrix(output.clone());
        let (mut scores, mut score_weights, mut edges, mut box_weights) =
            (vec![], vec![], vec![], vec![]);
        let patches = grid.centres(PATCH as f32).zip(detector::proposals(&values, grid));
        for ((point, proposal), target) in patches.zip(targets(boxes, grid)) {
            let overlap = target.bbox.filter(|_| target.fires).map(|bbox| bbox.iou(&proposal.bbox));
            let score = overlap.map_or(0.0, |overlap| 0.2 + 0.8 * overlap);
            let negative = !target.fires
                && target.score_weight > 0.0
                && 1.0 - proposal.score >= boxes.background;
            tally += Tally { positives: target.fires.into(), negatives: negative.into() };
            let focus = if target.fires {
                score
            } else {
                f32::from(negative) * 0.75 * proposal.score.powi(2)
            };
            scores.push(score);
            score_weights.push(target.score_weight * focus / FIGURE_WEIGHT);
            let bbox = target.bbox.unwrap_or(Rect::around(point, DISTANCE_UNIT, DISTANCE_UNIT));
            edges.extend(
                [
                    point.x - bbox.x,
                    point.y - bbox.y,
                    bbox.right() - point.x,
                    bbox.bottom() - point.y,
                ]
                .map(|edge| edge / DISTANCE_UNIT),
            );
            box_weights.push(target.bbox.map_or(0.0, |_| target.box_weight));
        }
        // A crowded picture counts more than a portrait, but not in proportion.
        let scale = (boxes.figures.len().max(1) as f32).sqrt().recip();
        let column = |values| constant(Matrix { columns: 1, values }, &device);
        let score = binary_cross_entropy(output.clone().narrow(1, 0, 1), column(scores))
            * column(score_weights);
        let bbox = giou_loss(
            output.narrow(1, 1, 4).exp(),
            constant(Matrix { columns: 4, values: edges }, &device),
        ) * column(box_weights);
        Loss { terms: vec![score.sum() * scale, bbox.sum() * (1.5 * scale)], tally }
    }
}
