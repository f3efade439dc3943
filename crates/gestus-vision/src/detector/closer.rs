//! Where a large picture deserves a closer look for small figures.

use gestus_pose::Rect;

use super::Detection;
use crate::view::{PATCH, View};

/// A part has this share of the picture's width and height.
const PART: f32 = 0.45;

/// The places of a part along each side of the picture.
const PLACES: u8 = 7;

/// A figure shorter than this many patches of the whole view is small.
const SMALL: f32 = 5.0;

/// A proposal with a lower score is no sign of a figure.
const MIN_HINT: f32 = 0.1;

/// A part is worth a look from this sum of its small proposals' scores.
const MIN_HINTS: f32 = 0.6;

/// A box this near to a part's edge, as a share of the part's length, may be cut off.
const BORDER: f32 = 0.01;

/// Whether a box is a small figure that `part` shows whole.
pub fn belongs_to(bbox: &Rect, part: &Rect, whole: &View) -> bool {
    let (bounds, border) = (whole.bounds, BORDER * part.length());
    let margins = |outer: &Rect, inner: &Rect| {
        let far = [outer.right() - inner.right(), outer.bottom() - inner.bottom()];
        [inner.x - outer.x, inner.y - outer.y, far[0], far[1]]
    };
    let mut sides = margins(part, bbox).into_iter().zip(margins(&bounds, part));
    whole.from_picture.apply_to_rect(bbox).length() < SMALL * PATCH as f32
        && sides.all(|(inside, beyond)| inside > border || beyond < border)
}

/// Up to `count` parts with signs of small figures, best first; none in a picture so small that
/// a closer look would only enlarge its pixels.
pub fn parts(proposals: &[Detection], whole: &View, count: usize) -> Vec<Rect> {
    if whole.from_picture.determinant().sqrt() > PART {
        return Vec::new();
    }
    let Rect { width, height, .. } = whole.bounds;
    let places =
        || (0..PLACES).map(|place| (1.0 - PART) * f32::from(place) / f32::from(PLACES - 1));
    let mut hints: Vec<_> = proposals.iter().filter(|hint| hint.score >= MIN_HINT).collect();
    let best = || {
        let parts = places().flat_map(|y| {
            places().map(move |x| Rect::new(x * width, y * height, PART * width, PART * height))
        });
        let worth = |part: Rect| {
            let shown = hints.iter().filter(|hint| belongs_to(&hint.bbox, &part, whole));
            (part, shown.map(|hint| hint.score).sum::<f32>())
        };
        let (part, worth) = parts.map(worth).max_by(|a, b| a.1.total_cmp(&b.1))?;
        hints.retain(|hint| !belongs_to(&hint.bbox, &part, whole));
        (worth >= MIN_HINTS).then_some(part)
    };
    std::iter::from_fn(best).take(count).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detector::view;

    #[test]
    fn only_small_figures_in_a_large_picture_get_a_closer_look() {
        let parts_of = |side: f32, boxes: &[[f32; 3]]| {
            let bounds = Rect::new(0.0, 0.0, side, side);
            let hint = |&[x, y, length]: &[f32; 3]| Detection {
                bbox: Rect::new(x * side, y * side, length * side / 2.0, length * side),
                score: 0.4,
            };
            parts(&boxes.iter().map(hint).collect::<Vec<_>>(), &view(&bounds, 400, bounds), 4)
        };
        let corner = [[0.9, 0.9, 0.1], [0.7, 0.8, 0.1]];
        let found = parts_of(2000.0, &corner);
        assert!(found.len() == 1 && found[0].x < 1400.0 && found[0].bottom() > 1999.0, "{found:?}");
        assert_eq!(parts_of(2000.0, &[corner, [[0.0, 0.1, 0.1]; 2]].concat()).len(), 2);
        assert_eq!(parts_of(500.0, &corner), []);
        assert_eq!(parts_of(2000.0, &[[0.3, 0.3, 0.4]; 2]), []);
        assert_eq!(parts_of(2000.0, &corner[..1]), []);
    }
}
