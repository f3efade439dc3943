//! From the proposals of many patches to one box per figure.

use gestus_pose::Rect;

use super::Detection;

/// A proposal that overlaps a better one by this much is the same figure.
const SAME_FIGURE: f32 = 0.5;

/// Proposals that overlap the best one by this much have a say in its box.
const VOTING_OVERLAP: f32 = 0.65;

/// A box inside a better one, or around it, is often a part of the same figure and sometimes a
/// child in arms. It loses this share of its score.
const NESTING_COST: f32 = 0.4;

/// Weaker proposals have no say.
const MIN_VOTE: f32 = 0.05;

/// The most figures in one picture, as in the COCO protocol.
const MAX_FIGURES: usize = 100;

/// The mean of the boxes that nearly agree with `best`, weighted by their scores.
fn vote(best: &Detection, sorted: &[Detection]) -> Rect {
    let voters = sorted.iter().take_while(|voter| voter.score >= MIN_VOTE.min(best.score));
    let (mut sum, mut total) = ([0.0; 4], 0.0);
    for voter in voters.filter(|voter| voter.bbox.iou(&best.bbox) > VOTING_OVERLAP) {
        let weight = voter.score.powi(2).max(f32::MIN_POSITIVE);
        sum.iter_mut()
            .zip(<[f32; 4]>::from(voter.bbox))
            .for_each(|(sum, value)| *sum += weight * value);
        total += weight;
    }
    sum.map(|sum| sum / total).into()
}

/// One detection per figure, best first. The threshold never changes one, only ends the list.
pub fn merge(mut proposals: Vec<Detection>, min_score: f32) -> Vec<Detection> {
    proposals.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut figures: Vec<Detection> = Vec::new();
    for best in proposals.iter().take_while(|proposal| proposal.score >= min_score) {
        if figures.iter().any(|figure| figure.bbox.iou(&best.bbox) > SAME_FIGURE) {
            continue;
        }
        let bbox = vote(best, &proposals);
        let nesting = |figure: &Detection| {
            Some(figure.bbox.intersection(&bbox)?.area() / figure.bbox.area().min(bbox.area()))
        };
        let nested = figures.iter().filter_map(nesting).fold(0.0, f32::max);
        figures
            .push(Detection { bbox, score: best.score * (1.0 - NESTING_COST * nested * nested) });
    }
    figures.retain(|figure| figure.score >= min_score);
    figures.sort_by(|a, b| b.score.total_cmp(&a.score));
    figures.truncate(MAX_FIGURES);
    figures
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, score: f32) -> Detection {
        Detection { bbox: Rect::new(x, 0.0, 100.0, 200.0), score }
    }

    #[test]
    fn overlapping_proposals_become_one_figure_whose_box_ignores_the_threshold() {
        let proposals = vec![at(10.0, 0.4), at(0.0, 0.8), at(300.0, 0.3)];
        let (strict, lenient) = (merge(proposals.clone(), 0.5), merge(proposals, 0.1));
        assert_eq!((strict.len(), lenient.len(), strict[0]), (1, 2, lenient[0]));
        assert!((strict[0].bbox.x - 2.0).abs() < 1e-3 && strict[0].score == 0.8, "{strict:?}");
    }

    #[test]
    fn a_box_inside_a_better_one_counts_less() {
        let child = Detection { bbox: Rect::new(20.0, 50.0, 40.0, 60.0), score: 0.7 };
        let figures = merge(vec![at(0.0, 0.8), child, at(300.0, 0.6)], 0.1);
        let scores: Vec<f32> =
            figures.iter().map(|figure| (figure.score * 100.0).round()).collect();
        assert_eq!(scores, [80.0, 60.0, 42.0]);
    }
}
