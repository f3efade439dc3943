//! The support poses as pictures.

use gestus_pose::{Affine, Joint, Part, Point, Pose, Rect};
use gestus_vision::overlay::Canvas;
use image::{Rgb, RgbImage};

use super::{Language, Support, name, part_of, support::implied};
use crate::body::Camera;

const COLUMNS: usize = 8;
const CELL: [f32; 2] = [300.0, 210.0];
/// Pixels per trunk length.
const SCALE: f32 = 38.0;
const PAPER: Rgb<u8> = Rgb([236, 231, 221]);
const INK: Rgb<u8> = Rgb([40, 36, 32]);

/// Each pose is shown from these sides.
const AZIMUTHS: [f32; 2] = [-20.0, -75.0];

impl Support {
    /// The first pose with this notation or one below it, from the side that shows its part best.
    pub fn pictogram(&self, notation: &str) -> Option<Pose> {
        let having = |is_it: &dyn Fn(&str) -> bool| {
            self.pose.iter().find(|entry| {
                entry.notations.iter().flat_map(|given| implied(given)).any(|given| is_it(&given))
            })
        };
        let entry = having(&|given| given == notation)
            .or_else(|| having(&|given| given.starts_with(notation)))?;
        let azimuth = if part_of(notation) == Part::Upper { -30.0 } else { -55.0 };
        Some(Camera::at(azimuth).project(&self.bodies(entry)[0]))
    }

    /// Each pose from two sides, above its notations and their names.
    pub fn sheet(&self, language: Language) -> RgbImage {
        let [width, height] = CELL;
        let rows = self.pose.len().div_ceil(COLUMNS).max(1);
        let paper =
            RgbImage::from_pixel(COLUMNS as u32 * width as u32, rows as u32 * height as u32, PAPER);
        let mut canvas = Canvas::new(&paper);
        for (index, entry) in self.pose.iter().enumerate() {
            let (left, top) = ((index % COLUMNS) as f32 * width, (index / COLUMNS) as f32 * height);
            let body = self.bodies(entry)[0];
            for (azimuth, across) in AZIMUTHS.into_iter().zip([0.26, 0.74]) {
                let pose = Camera::at(azimuth).project(&body);
                let middle = pose
                    .points()
                    .fold(Rect::default(), |rect, point| rect.including(point))
                    .centre();
                let to_cell = Affine::shift(-middle.x, -middle.y)
                    .then(Affine::scale(SCALE, SCALE))
                    .then(Affine::shift(left + across * width, top + 0.43 * height));
                let pose = pose.transformed(&to_cell);
                canvas.line(&[pose[Joint::Nose].point], 0.36 * SCALE, INK);
                canvas.skeleton(&pose, 2.5);
            }
            for (notation, line) in entry.notations.iter().zip([26.0, 10.0]) {
                let text = format!("{notation} {}", name(notation, language).unwrap_or_default());
                canvas.text(
                    &text,
                    Point::new(left + 8.0, top + height - line),
                    14.0,
                    width - 16.0,
                    INK,
                );
            }
        }
        canvas.into_image()
    }
}
